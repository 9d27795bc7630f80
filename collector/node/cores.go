package node

import (
	"math/bits"
	"os"
	"path/filepath"
	"strings"
)

// threadsPerCore counts the bits in the first CPU's mask of siblings. It is 0 if the kernel does not say.
func threadsPerCore(roots Roots) int {
	mask, _ := os.ReadFile(filepath.Join(roots.Sys, "devices/system/cpu/cpu0/topology/thread_siblings"))
	threads := 0
	for _, digit := range mask {
		threads += bits.OnesCount(uint(max(0, strings.IndexByte("0123456789abcdef", digit))))
	}
	return threads
}
