package centre

import (
	"cmp"
	"maps"
	"slices"
	"time"
)

// repeatedly is in how many jobs a node must be slow to be listed. Once may be the job's own doing.
const repeatedly = 2

// Health is what the jobs saw of their nodes.
type Health struct {
	NodesSeen  int          `json:"nodes_seen"`
	FabricSeen bool         `json:"fabric_seen"`     // false if no node had a port whose errors could be counted
	SlowOnce   int          `json:"nodes_slow_once"` // and so not listed
	Nodes      []NodeHealth `json:"nodes"`           // repeatedly slow or with fabric errors; the most jobs in trouble first
}

// NodeHealth is one node over the period.
type NodeHealth struct {
	Name string `json:"name"`
	NodeCounts
	Users       int       `json:"users"` // whose jobs had trouble there
	LastTrouble time.Time `json:"last_trouble"`
	Days        []NodeDay `json:"days"` // those on which one of its jobs ended
}

// NodeDay is one node on one day.
type NodeDay struct {
	Day time.Time `json:"day"`
	NodeCounts
}

// NodeCounts count a node's jobs.
type NodeCounts struct {
	Jobs         uint64 `json:"jobs"`
	TroubledJobs uint64 `json:"troubled_jobs"` // slow, with errors, or both
	SlowJobs     uint64 `json:"slow_jobs"`
	ErrorJobs    uint64 `json:"fabric_error_jobs"`
	FabricErrors uint64 `json:"fabric_errors"` // jobs that share a node each count its errors
}

// Add sums another day's counts in.
func (c *NodeCounts) Add(other NodeCounts) {
	c.Jobs, c.TroubledJobs, c.SlowJobs = c.Jobs+other.Jobs, c.TroubledJobs+other.TroubledJobs, c.SlowJobs+other.SlowJobs
	c.ErrorJobs, c.FabricErrors = c.ErrorJobs+other.ErrorJobs, c.FabricErrors+other.FabricErrors
}

// nodeSums keeps little of a node without trouble, as there may be a year of days for each of thousands.
type nodeSums struct {
	jobs     map[int32]uint32 // by days since 1970, as is the next
	troubles table[int32, NodeCounts]
	users    table[uint32, struct{}]
}

const secondsPerDay = int64(Day / time.Second)

func (t *Tally) addToNodes(r *Record, midnight int64) {
	day := int32(midnight / secondsPerDay)
	t.fabricSeen = t.fabricSeen || r.Details.Fabric
	for _, name := range r.Details.Nodes {
		node := t.nodes.at(name)
		if node.jobs == nil {
			node.jobs = map[int32]uint32{}
		}
		node.jobs[day]++
	}
	for _, trouble := range r.Details.Troubles {
		node := t.nodes.at(trouble.Node)
		counts := NodeCounts{TroubledJobs: 1, ErrorJobs: min(1, trouble.FabricErrors), FabricErrors: trouble.FabricErrors}
		if trouble.Slow {
			counts.SlowJobs = 1
		}
		node.troubles.at(day).Add(counts)
		node.users.at(r.UID)
	}
}

func (t *Tally) health() *Health {
	health := &Health{NodesSeen: len(t.nodes), FabricSeen: t.fabricSeen, Nodes: []NodeHealth{}}
	for name, sums := range t.nodes {
		if sums.troubles == nil {
			continue
		}
		if node := sums.health(name); node.SlowJobs >= repeatedly || node.ErrorJobs > 0 {
			health.Nodes = append(health.Nodes, node)
		} else {
			health.SlowOnce++
		}
	}
	slices.SortFunc(health.Nodes, func(a, b NodeHealth) int {
		return cmp.Or(cmp.Compare(b.TroubledJobs, a.TroubledJobs), cmp.Compare(a.Jobs, b.Jobs), cmp.Compare(a.Name, b.Name))
	})
	return health
}

func (n *nodeSums) health(name string) NodeHealth {
	node := NodeHealth{Name: name, Users: len(n.users)}
	for _, number := range slices.Sorted(maps.Keys(n.jobs)) {
		day := NodeDay{Day: time.Unix(int64(number)*secondsPerDay, 0).UTC()}
		if trouble := n.troubles[number]; trouble != nil {
			day.NodeCounts, node.LastTrouble = *trouble, day.Day
		}
		day.Jobs = uint64(n.jobs[number])
		node.Add(day.NodeCounts)
		node.Days = append(node.Days, day)
	}
	return node
}
