package profile

import (
	"cmp"
	"slices"
	"time"
)

// Snapshot is what a node said of its ranks while they ran.
type Snapshot struct {
	Node    string
	Taken   time.Time
	Age     time.Duration // when it was fetched, by one clock
	Content *Profile
}

// Partial names a node whose figures are from a snapshot.
type Partial struct {
	Node  string    `json:"node"`
	Taken time.Time `json:"taken"`
}

// WithSnapshots adds the ranks and the samples that a profile lacks, from snapshots that come newest first. It changes neither.
func (p *Profile) WithSnapshots(snapshots []Snapshot) *Profile {
	// The probe refines its clock's rate as it runs, so a rank's Begin differs by microseconds from one reading to the next.
	const grain = time.Millisecond
	type process struct {
		node, key string
		rank      int
		begin     int64 // in grains
	}
	known := map[process]bool{}
	// A node sends its share of a world as a whole, so one known rank speaks for the rest.
	note := func(world *World) (isNew bool) {
		isNew = true
		for _, rank := range world.Ranks {
			at := func(begin time.Time) process {
				return process{rank.Node, world.Key, rank.Rank, begin.UnixNano() / int64(grain)}
			}
			isNew = isNew && !known[at(rank.Begin.Add(-grain))] && !known[at(rank.Begin)] && !known[at(rank.Begin.Add(grain))]
			known[at(rank.Begin)] = true
		}
		return isNew
	}
	for _, world := range p.Worlds {
		note(world)
	}

	own, _ := Find[Samples](p)
	watched := watchEnds{}
	watched.areBefore(own)

	added, named := &Profile{}, map[string]bool{}
	for _, snapshot := range snapshots {
		before := len(added.Worlds)
		for _, world := range snapshot.Content.Worlds {
			if note(world) {
				added.Worlds = append(added.Worlds, ongoing(*world))
			}
		}
		isNew := len(added.Worlds) > before
		if samples, found := Find[Samples](snapshot.Content); found && watched.areBefore(samples) {
			added.More, isNew = append(added.More, samples), true
		}
		if isNew && !named[snapshot.Node] {
			named[snapshot.Node] = true
			added.Partial = append(added.Partial, Partial{snapshot.Node, snapshot.Taken})
			added.Gaps = append(added.Gaps, snapshot.Content.Gaps...)
		}
	}
	if len(added.Partial) == 0 {
		return p
	}
	slices.SortFunc(added.Partial, func(a, b Partial) int { return cmp.Compare(a.Node, b.Node) })
	return Merge(p, added)
}

func ongoing(world World) *World {
	world.Ranks = slices.Clone(world.Ranks)
	for i := range world.Ranks {
		world.Ranks[i].Ongoing = !world.Ranks[i].Finished
	}
	return &world
}

// PartialNodes lists the nodes whose figures are from snapshots.
func (p *Profile) PartialNodes() (nodes []string) {
	for _, partial := range p.Partial {
		nodes = append(nodes, partial.Node)
	}
	return nodes
}

// Killed reports whether the rank is known to have ended without MPI_Finalize.
func (r Rank) Killed() bool { return !r.Finished && !r.Ongoing }
