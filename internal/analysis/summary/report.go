// Package summary reduces a profile to the figures of a report. Its types are the report's JSON.
package summary

import (
	"cmp"
	"slices"
	"time"

	"commprof/internal/profile"
)

// Schema is raised only if a key changes its meaning. New keys do not raise it.
const Schema = 1

// Report is everything that is said about a job.
type Report struct {
	Schema      int           `json:"schema"`
	Complete    bool          `json:"complete"`
	Job         Job           `json:"job"`
	Worlds      []World       `json:"worlds"`
	Findings    []Finding     `json:"findings"`
	NotMeasured []NotMeasured `json:"not_measured"`
}

// Job identifies the run. Without Slurm it has no ID.
type Job struct {
	ID        uint32    `json:"id,omitempty"`
	DisplayID string    `json:"display_id,omitempty"`
	Cluster   string    `json:"cluster,omitempty"`
	Name      string    `json:"name"`
	User      string    `json:"user"`
	Account   string    `json:"account,omitempty"`
	Partition string    `json:"partition,omitempty"`
	State     string    `json:"state"`
	ExitCode  string    `json:"exit_code"`
	Nodes     string    `json:"nodes"`
	CPUs      int       `json:"cpus,omitempty"`
	Start     time.Time `json:"start"`
	End       time.Time `json:"end"`
}

// World is one MPI_COMM_WORLD. Sums cover the ranks that were measured.
type World struct {
	Program       string `json:"program"`
	Command       string `json:"command"`
	Library       string `json:"library"`
	Ranks         int    `json:"ranks"`
	MeasuredRanks int    `json:"measured_ranks"`
	KilledRanks   int    `json:"killed_ranks"`
	Nodes         int    `json:"nodes"`

	Seconds         float64    `json:"seconds"`      // of the longest rank
	RankSeconds     float64    `json:"rank_seconds"` // summed over ranks
	MPISeconds      float64    `json:"mpi_seconds"`  // within RankSeconds
	InitSeconds     float64    `json:"init_seconds"` // of the slowest rank, as is the next
	FinalizeSeconds float64    `json:"finalize_seconds"`
	Efficiency      Efficiency `json:"efficiency"`

	Calls         []Call         `json:"calls"`
	Sizes         []Size         `json:"sizes"`
	Matrix        []Edge         `json:"matrix"`
	OffMatrix     OffMatrix      `json:"off_matrix"`
	Communicators []Communicator `json:"communicators"`
	Sites         []Site         `json:"sites"`
	Callers       []Caller       `json:"callers"`
	Stacks        []Stack        `json:"stacks"`
	MPIT          map[string]any `json:"mpit"`
	PAPI          map[string]any `json:"papi"`
}

// Finding is a diagnosed loss.
type Finding struct {
	ID            string  `json:"id"`
	LostCoreHours float64 `json:"lost_core_hours"`
	Text          string  `json:"text"`
	Action        string  `json:"action"`
}

// NotMeasured names a blind spot and its reason.
type NotMeasured struct {
	What string `json:"what"`
	Why  string `json:"why"`
}

// Of summarises a profile.
func Of(p *profile.Profile) *Report {
	job := p.Job
	report := &Report{
		Schema: Schema, Complete: true, Worlds: []World{}, Findings: []Finding{},
		Job: Job{
			ID: job.ID, DisplayID: job.DisplayID, Cluster: job.Cluster, Name: job.Name, User: job.User,
			Account: job.Account, Partition: job.Partition, State: job.State, ExitCode: job.ExitCode,
			Nodes: job.Nodes, CPUs: job.CPUs, Start: job.Start, End: job.End,
		},
	}
	for _, world := range p.Worlds {
		report.Worlds = append(report.Worlds, worldOf(world))
	}
	for _, gap := range gapsOf(p) {
		report.Complete = report.Complete && !gap.LostRanks
		report.NotMeasured = append(report.NotMeasured, NotMeasured{gap.What, gap.Why})
	}
	return report
}

// tally sums items under keys, and keeps the order in which the keys first came.
type tally[Key comparable, Item any] struct {
	index map[Key]int
	items []Item
}

// at returns the item for a key, which starts as `fresh`. The pointer holds until the next call.
func (t *tally[Key, Item]) at(key Key, fresh Item) *Item {
	at, found := t.index[key]
	if !found {
		if t.index == nil {
			t.index = map[Key]int{}
		}
		at, t.index[key], t.items = len(t.items), len(t.items), append(t.items, fresh)
	}
	return &t.items[at]
}

// descending never returns nil, so that JSON gets a list.
func (t *tally[Key, Item]) descending(weight func(Item) float64) []Item {
	items := append([]Item{}, t.items...)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(weight(b), weight(a)) })
	return items
}
