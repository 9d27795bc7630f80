// Package profile is the one data model: what was measured in a job, how parts
// of it merge, and how it is stored.
package profile

import (
	"time"
)

// Profile is a job, or any part of one: a node's share has the same shape as the whole.
type Profile struct {
	Job    Job      `json:"job"`
	Steps  []Step   `json:"steps,omitempty"`
	Worlds []*World `json:"worlds,omitempty"`
	Gaps   []Gap    `json:"gaps,omitempty"`
}

// Job is what Slurm's accounting says of one run of a job. Without Slurm, ID is 0.
type Job struct {
	Cluster   string          `json:"cluster,omitempty"`
	ID        uint32          `json:"id,omitempty"`
	DisplayID string          `json:"display_id,omitempty"` // "123_4" for an array task
	UID       uint32          `json:"uid"`
	User      string          `json:"user,omitempty"`
	Name      string          `json:"name,omitempty"`
	Account   string          `json:"account,omitempty"`
	Partition string          `json:"partition,omitempty"`
	State     string          `json:"state,omitempty"`
	ExitCode  string          `json:"exit_code,omitempty"` // "status:signal"
	Nodes     string          `json:"nodes,omitempty"`
	CPUs      int             `json:"cpus,omitempty"`
	Start     time.Time       `json:"start,omitzero"`
	End       time.Time       `json:"end,omitzero"`
	Steps     []AccountedStep `json:"steps,omitempty"`
}

// AccountedStep is a step as accounting knows it, whether or not it was profiled.
type AccountedStep struct {
	ID        string    `json:"id"` // "batch", "0", …
	Nodes     string    `json:"nodes"`
	NodeCount int       `json:"node_count"`
	Start     time.Time `json:"start,omitzero"`
	Unflagged bool      `json:"unflagged,omitempty"` // see MarkUnflagged
}

// Step is one node's record of a step that had the option.
type Step struct {
	ID        string    `json:"id"`
	Node      string    `json:"node"`
	Start     time.Time `json:"start"`
	Ended     bool      `json:"ended,omitempty"`     // and all its ranks on the node have been sent
	SeenEnded time.Time `json:"seen_ended,omitzero"` // by the collector, which has by then announced every earlier step
	Options   string    `json:"options,omitempty"`
	WholeJob  bool      `json:"whole_job,omitempty"` // sbatch or salloc had the option, so every step should report
	Command   []string  `json:"command,omitempty"`
}

// Gap names something that was not measured, and why.
type Gap struct {
	What      string `json:"what"`
	Why       string `json:"why"`
	LostRanks bool   `json:"lost_ranks,omitempty"` // makes the profile incomplete
}

// World is one MPI_COMM_WORLD, or some of its ranks.
type World struct {
	Key        string    `json:"key"` // from the launcher; may be reused or empty
	Size       int       `json:"size"`
	Ambiguous  bool      `json:"ambiguous,omitempty"` // could belong to more than one world, so is joined to none
	Program    string    `json:"program"`             // of the lowest rank, as are the next three
	Executable string    `json:"executable"`
	Command    string    `json:"command"`
	Library    string    `json:"library"`
	Start      time.Time `json:"start"` // by the nodes' wall clocks: for identity and order, never for durations
	End        time.Time `json:"end"`
	Ranks      []Rank    `json:"ranks"` // ascending
	Cells      []Cell    `json:"cells"`
	Stacks     []Stack   `json:"stacks,omitempty"`
}

// Rank holds what is kept for each process. Finer detail is summed over ranks, in cells.
type Rank struct {
	Rank     int           `json:"rank"`
	Node     string        `json:"node"`
	Finished bool          `json:"finished"`            // reached MPI_Finalize
	LastCall string        `json:"last_call,omitempty"` // the call that an unfinished rank died in
	Run      time.Duration `json:"run_ns"`              // from MPI_Init's return to MPI_Finalize's entry, or death
	MPI      time.Duration `json:"mpi_ns"`              // within Run; the busiest thread's, if threads may overlap
	Calls    []CallTotal   `json:"calls"`
	Peers    []Peer        `json:"peers,omitempty"` // ascending
}

// CallTotal is one rank's use of one MPI function, over all its threads.
type CallTotal struct {
	Call  string        `json:"call"`
	Count uint64        `json:"count"`
	Bytes uint64        `json:"bytes,omitempty"`
	Time  time.Duration `json:"ns"`
}

// Values of Peer.To that are not ranks.
const (
	PeerOther   = -1 // found no room in the probe's table
	PeerOutside = -2 // in another world
)

// Peer is a rank's point-to-point traffic to one world rank.
type Peer struct {
	To       int    `json:"to"`
	Messages uint64 `json:"messages"`
	Bytes    uint64 `json:"bytes"`
}

// Families that analyses treat apart. The probe's table names the rest.
const (
	FamilyLifecycle  = "lifecycle"
	FamilyCollective = "collective"
)

// CellKey is the finest distinction that a profile keeps between calls.
type CellKey struct {
	Call      string    `json:"call"`
	Family    string    `json:"family"`
	Site      Site      `json:"site,omitzero"` // zero for calls folded into "other"
	Comm      Comm      `json:"comm,omitzero"` // collectives only
	SizeClass SizeClass `json:"size_class,omitempty"`
}

// Cell sums like calls over ranks and threads.
type Cell struct {
	CellKey
	Count   uint64        `json:"count"`
	Started uint64        `json:"started,omitempty"` // requests that MPI_Startall started; not calls
	Untimed uint64        `json:"untimed,omitempty"` // polls within Count whose time is estimated
	Bytes   uint64        `json:"bytes,omitempty"`
	Time    time.Duration `json:"ns"`
	Fastest time.Duration `json:"fastest_ns,omitempty"` // on any rank
	Floor   time.Duration `json:"floor_ns,omitempty"`   // Time if each thread's calls had all been as fast as its fastest
}

// Comm identifies a communicator in the same way on all its members.
type Comm struct {
	ID   uint64 `json:"id,string"`
	Size int    `json:"size"`
}

// WorldCommID is the ID of MPI_COMM_WORLD.
const WorldCommID = 1

// SizeClass is 0 for a call with no payload, else 1 + the bit length of its size in bytes.
type SizeClass uint8

// Range returns the least and greatest size in a class other than 0.
func (c SizeClass) Range() (least, greatest uint64) {
	if c <= 1 {
		return 0, 0
	}
	return 1 << (c - 2), 1<<(c-1) - 1
}

// Site is a place in a program. The names are empty where its file does not give them.
type Site struct {
	Module   string `json:"module,omitempty"`
	BuildID  string `json:"build_id,omitempty"`
	Offset   uint64 `json:"offset,omitempty"` // of the return address, in the module's own addresses
	Function string `json:"function,omitempty"`
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
}

// Stack is a sampled call stack and an estimate of the MPI time under it.
type Stack struct {
	Call    string        `json:"call"`
	Frames  []Site        `json:"frames"` // innermost first
	Samples uint64        `json:"samples"`
	Time    time.Duration `json:"ns"`
}

// Sites returns every site of the world, for naming them in place.
func (w *World) Sites() []*Site {
	var sites []*Site
	for i := range w.Cells {
		sites = append(sites, &w.Cells[i].Site)
	}
	for _, stack := range w.Stacks {
		for i := range stack.Frames {
			sites = append(sites, &stack.Frames[i])
		}
	}
	return sites
}
