// Package cpus reads the kernel's lists of CPUs.
package cpus

import (
	"strconv"
	"strings"
)

// Parse spells out a list such as "0-3,8".
func Parse(list string) (cpus []int) {
	const mostCPUs = 8192 // the kernel's own limit
	for part := range strings.SplitSeq(list, ",") {
		from, to, isRange := strings.Cut(part, "-")
		first, err := strconv.Atoi(from)
		last := first
		if isRange {
			last, _ = strconv.Atoi(to)
		}
		for cpu := first; err == nil && cpu <= last && len(cpus) < mostCPUs; cpu++ {
			cpus = append(cpus, cpu)
		}
	}
	return cpus
}
