package placement

import (
	"slices"
	"strconv"
)

// plainOption is a value of srun's --distribution. Each deals ranks to the nodes in turn, so many at a time.
type plainOption struct {
	name string
	turn int
}

// plainOptions has only the planes that divide every node evenly: others make srun change the nodes' counts.
func plainOptions(sizes []int) []plainOption {
	largest := slices.Max(sizes)
	options := []plainOption{{"block", largest}, {"cyclic", 1}}
	for plane := 2; plane < largest && largest == slices.Min(sizes); plane++ {
		if largest%plane == 0 {
			options = append(options, plainOption{"plane=" + strconv.Itoa(plane), plane})
		}
	}
	return options
}

// dealt passes over a node once it is full, as Slurm does.
func dealt(sizes []int, turn int) []int {
	var nodeOfRank []int
	for done, largest := 0, slices.Max(sizes); done < largest; done += turn {
		for node, size := range sizes {
			for range min(turn, size-done) {
				nodeOfRank = append(nodeOfRank, node)
			}
		}
	}
	return nodeOfRank
}
