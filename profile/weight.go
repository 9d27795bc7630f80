package profile

import "unsafe"

// Weight estimates the bytes that a profile's lists take in memory.
func (p *Profile) Weight() int64 {
	const site = int64(unsafe.Sizeof(Site{}))
	weight := weigh(p.Steps) + weigh(p.Nodes) + weigh(p.Gaps)
	for _, step := range p.Steps {
		for _, word := range step.Command {
			weight += int64(len(word))
		}
	}
	for _, node := range p.Nodes {
		for _, series := range node.Timeline.Series {
			weight += weigh(series)
		}
	}
	for _, world := range p.Worlds {
		weight += int64(unsafe.Sizeof(*world)) + weigh(world.Ranks) + weigh(world.Cells) + weigh(world.Stacks) + weigh(world.Variables) + weigh(world.RegionEvents)
		for _, rank := range world.Ranks {
			weight += weigh(rank.Calls) + weigh(rank.Peers) + weigh(rank.Visits) + weigh(rank.Timeline.InMPI)
			for _, visit := range rank.Visits {
				weight += weigh(visit.Peers)
			}
		}
		for _, stack := range world.Stacks {
			weight += site * int64(len(stack.Frames))
		}
		for _, place := range world.Sites() {
			weight += int64(len(place.Module) + len(place.BuildID) + len(place.Function) + len(place.File))
		}
	}
	return weight
}

func weigh[Item any](items []Item) int64 { return int64(len(items)) * int64(unsafe.Sizeof(items[0])) }
