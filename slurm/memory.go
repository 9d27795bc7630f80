package slurm

import (
	"math"
	"strconv"
	"strings"
)

// ranOutOfMemory reads a step's row. Slurm names the cause only where a cgroup did the killing. Where
// it polls instead (OverMemoryKill), it cancels the step, and only the figures tell why.
func ranOutOfMemory(row []string) bool {
	if row[columnState] == "OUT_OF_MEMORY" {
		return true
	}
	allocated := memoryOf(row[columnAllocated])
	nodes, _ := strconv.ParseFloat(row[columnNodeCount], 64)
	return strings.HasPrefix(row[columnState], "CANCELLED") && row[columnExitCode] == "0:9" && allocated > 0 &&
		max(memoryOf(row[columnLargestUse])*nodes, memoryOf(row[columnTotalUse])) > allocated
}

// memoryOf returns the bytes in a list such as "cpu=4,mem=1.50G,node=2", or 0.
func memoryOf(resources string) float64 {
	for resource := range strings.SplitSeq(resources, ",") {
		if amount, is := strings.CutPrefix(resource, "mem="); is {
			number := strings.TrimRight(amount, "KMGTP")
			value, _ := strconv.ParseFloat(number, 64)
			return value * math.Pow(1024, float64(1+strings.IndexAny("KMGTP", amount[len(number):])))
		}
	}
	return 0
}
