// Package live says what a running job is doing, from its nodes' pulses. Its types are the JSON of `commprof top`.
package live

import (
	"cmp"
	"slices"
	"time"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/profile"
)

// Phase is how far a job has come.
type Phase string

// The phases.
const (
	Pending Phase = "pending"
	NoWord  Phase = "no_word" // it has just started, and the server knows nothing of it
	NoMPI   Phase = "no_mpi"  // it runs, and no MPI program is known to
	Running Phase = "running"
	Ended   Phase = "ended"
	Off     Phase = "off" // the site has no live view
)

// View is a job at one moment.
type View struct {
	JobID      string   `json:"job_id"`
	Name       string   `json:"name"`
	Phase      Phase    `json:"phase"`
	State      string   `json:"state"`            // Slurm's
	Reason     string   `json:"reason,omitempty"` // why it is pending
	Seconds    float64  `json:"seconds"`          // since its start
	AgeSeconds float64  `json:"age_seconds"`      // of the oldest data, but for silent nodes'
	Hung       bool     `json:"hung"`             // some world probably is
	Silent     []Silent `json:"silent_nodes"`
	Worlds     []World  `json:"worlds"` // hung ones first, then the largest
	MoreWorlds int      `json:"more_worlds"`

	Time           *ledger.Time      `json:"time"` // from the job's start; null until a node has sent samples
	TimeAgeSeconds float64           `json:"time_age_seconds"`
	Hotspots       []samples.Hotspot `json:"hotspots"`
}

// Hangs gives the hung worlds as a running job's profile holds them.
func (v *View) Hangs() (hangs []profile.Hang) {
	for _, world := range v.Worlds {
		if !world.Hung {
			continue
		}
		hang := profile.Hang{Program: world.Program, Ranks: world.Ranks, Seconds: world.HungSeconds, Waiting: map[string]int{}}
		for _, group := range world.Now {
			if group.Activity == profile.InCall || group.Activity == profile.Polling {
				hang.Waiting[group.Call] += group.Count
			}
		}
		hangs = append(hangs, hang)
	}
	return hangs
}

// Silent is a node whose pulse is overdue.
type Silent struct {
	Node    string   `json:"node"`
	Seconds *float64 `json:"seconds"` // since its last; null if it has sent none
}

// Settings say what counts as late, and as hung.
type Settings struct {
	Interval, HungAfter time.Duration
}

func (s Settings) silence() time.Duration { return s.Interval*3/2 + 5*time.Second }

// share is one node's part of a world.
type share struct {
	profile.Pulse
	node   string
	silent bool
	age    time.Duration
	end    time.Time // zero, unless its ranks have all ended
}

// Blank returns a view with no programs.
func Blank(job profile.Job, phase Phase) *View {
	return &View{
		JobID: job.DisplayID, Name: job.Name, Phase: phase, State: job.State, Silent: []Silent{}, Worlds: []World{},
		Hotspots: []samples.Hotspot{},
	}
}

// sharesOf takes each node's newest pulses, but for those of ranks that have ended since.
func sharesOf(pulses []profile.Snapshot, departed []Departed, settings Settings) (shares []share, heard map[string]bool) {
	byNode := map[string][]Departed{}
	for _, d := range departed {
		byNode[d.node] = append(byNode[d.node], d)
	}
	heard = map[string]bool{}
	for _, snapshot := range pulses {
		if heard[snapshot.Node] {
			continue // an earlier collector's
		}
		heard[snapshot.Node] = true
		for _, pulse := range snapshot.Content.Pulses {
			if !slices.ContainsFunc(byNode[snapshot.Node], func(d Departed) bool { return d.outdates(pulse) }) {
				shares = append(shares,
					share{Pulse: pulse, node: snapshot.Node, silent: snapshot.Age > settings.silence(), age: snapshot.Age})
			}
		}
	}
	return shares, heard
}

// Of takes the job's hosts, their pulses with the newest first, and the departed ranks that bear on its Doubts.
func Of(job profile.Job, hosts []string, pulses []profile.Snapshot, departed []Departed, settings Settings, now time.Time) *View {
	const mostWorlds = 200
	view := Blank(job, NoMPI)
	view.Seconds = max(0, now.Sub(job.Start).Seconds())
	shares, heard := sharesOf(pulses, departed, settings)
	for i, s := range shares {
		if !s.silent {
			view.AgeSeconds = max(view.AgeSeconds, s.age.Seconds())
		} else if i == 0 || shares[i-1].node != s.node {
			view.Silent = append(view.Silent, Silent{s.node, new(s.age.Seconds())})
		}
	}
	for _, d := range departed {
		shares = append(shares, d.share(now))
	}

	overdue := false
	for _, members := range byWorld(shares) {
		if !slices.ContainsFunc(members, func(s share) bool { return s.end.IsZero() }) {
			continue
		}
		for _, s := range members {
			heard[s.node] = true
		}
		world := worldOf(members, settings.HungAfter, job.State == "SUSPENDED" || job.State == "STOPPED")
		overdue = overdue || world.SeenRanks < world.Ranks && world.Seconds > settings.silence().Seconds()
		view.Worlds, view.Phase, view.Hung = append(view.Worlds, world), Running, view.Hung || world.Hung
	}
	for _, host := range hosts {
		if overdue && !heard[host] {
			view.Silent = append(view.Silent, Silent{Node: host})
		}
	}
	slices.SortFunc(view.Silent, func(a, b Silent) int { return cmp.Compare(a.Node, b.Node) })
	slices.SortStableFunc(view.Worlds, func(a, b World) int {
		return cmp.Or(cmp.Compare(b.HungSeconds, a.HungSeconds), cmp.Compare(b.Ranks, a.Ranks))
	})
	view.addAccount(job, pulses, settings, now)
	view.MoreWorlds = max(0, len(view.Worlds)-mostWorlds)
	view.Worlds = view.Worlds[:len(view.Worlds)-view.MoreWorlds]
	return view
}

// byWorld joins shares by the launcher's key, the latest to start first. Where a key is reused, a rank's number
// comes twice, and starts another world. So do ranks that had ended before the world began.
func byWorld(shares []share) [][]share {
	type name struct {
		key, program string
		size         int
	}
	type open struct {
		index int
		ranks map[int]bool
		start time.Time
	}
	slices.SortStableFunc(shares, func(a, b share) int { return b.Start.Compare(a.Start) })
	var worlds [][]share
	latest := map[name]open{}
	for _, s := range shares {
		if len(s.Ranks) == 0 {
			continue
		}
		key := name{key: s.Key, size: s.Size}
		if s.Key == "" {
			key.program = s.Program
		}
		world, found := latest[key]
		// A key that names a step is never reused, so there the nodes' clocks need not agree.
		earlier := !s.end.IsZero() && s.end.Before(world.start) && stepOf(s.Key) == ""
		if !found || earlier || slices.ContainsFunc(s.Ranks, func(rank profile.RankPulse) bool { return world.ranks[rank.Rank] }) {
			world, worlds = open{len(worlds), map[int]bool{}, s.Start}, append(worlds, nil)
			latest[key] = world
		}
		for _, rank := range s.Ranks {
			world.ranks[rank.Rank] = true
		}
		worlds[world.index] = append(worlds[world.index], s)
	}
	return worlds
}
