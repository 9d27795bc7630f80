package node

import (
	"math/bits"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// stepSocket is the name that every slurmstepd listens under: NODE_JOB.STEP, and perhaps a component.
var stepSocket = regexp.MustCompile(`^.+_(\d+)\.\d+(\.\d+)?$`)

// hasOtherJob sees jobs that are not profiled too, and asks nothing of Slurm.
func hasOtherJob(roots Roots, ownJob uint32) bool {
	root, err := procfs.NewFS(roots.Proc)
	if err != nil {
		return false
	}
	sockets, err := root.NetUNIX()
	if err != nil {
		return false
	}
	for _, socket := range sockets.Rows {
		if !filepath.IsAbs(socket.Path) {
			continue
		}
		match := stepSocket.FindStringSubmatch(filepath.Base(socket.Path))
		if match != nil && match[1] != strconv.FormatUint(uint64(ownJob), 10) {
			return true
		}
	}
	return false
}

// threadsPerCore counts the bits in the first CPU's mask of siblings. It is 0 if the kernel does not say.
func threadsPerCore(roots Roots) int {
	mask := []byte(attribute(roots.Sys, "devices/system/cpu/cpu0/topology/thread_siblings"))
	threads := 0
	for _, digit := range mask {
		threads += bits.OnesCount(uint(max(0, strings.IndexByte("0123456789abcdef", digit))))
	}
	return threads
}
