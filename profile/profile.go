// Package profile is the one data model: what was measured in a job, how parts
// of it merge, and how it is stored.
package profile

import (
	"cmp"
	"slices"
	"time"
)

// Profile is a job, or any part of one: a node's share has the same shape as the whole.
type Profile struct {
	Job    Job      `json:"job"`
	Steps  []Step   `json:"steps,omitempty"`
	Worlds []*World `json:"worlds,omitempty"`
	Nodes  []Node   `json:"nodes,omitempty"`
	More   Sections `json:"sections,omitempty"` // see Add and Find
	Gaps   []Gap    `json:"gaps,omitempty"`

	Partial []Partial `json:"partial,omitempty"` // see WithSnapshots; never in a stored profile, nor are the next
	AsOf    time.Time `json:"as_of,omitzero"`    // when the profile of a running job was made
	Hangs   []Hang    `json:"hangs,omitempty"`   // at that time, the longest first
	Pulses  []Pulse   `json:"pulses,omitempty"`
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
	ByPolicy  bool      `json:"by_policy,omitempty"` // the site turned profiling on, and the user did not ask
	Inherited bool      `json:"inherited,omitempty"` // the option came only from the job that submitted this one
	Command   []string  `json:"command,omitempty"`
	JobName   string    `json:"job_name,omitempty"` // from the step that leads the job, or if it is not ASCII; see RestoreName

	// These are for when Slurm has lost the job.
	ArrayTask   string    `json:"array_task,omitempty"`  // "123_4", from the batch step
	SeenRunning time.Time `json:"seen_running,omitzero"` // last, by the collector

	Filtered        *Filtered `json:"filtered,omitempty"`         // nil while Command may hold a secret
	ReplacesPreload bool      `json:"replaces_preload,omitempty"` // its command does, as the filter saw
}

// Merge joins parts of one job. It takes the first part's Job and leaves the parts unchanged.
func Merge(parts ...*Profile) *Profile {
	merged := &Profile{}
	var sections []Section
	seen := map[Gap]bool{}
	for i, part := range parts {
		if i == 0 {
			merged.Job, merged.AsOf, merged.Hangs = part.Job, part.AsOf, part.Hangs
		}
		merged.Steps = append(merged.Steps, part.Steps...)
		merged.Partial = append(merged.Partial, part.Partial...)
		sections = append(sections, part.sections()...)
		for _, gap := range part.Gaps {
			if !seen[gap] {
				seen[gap] = true
				merged.Gaps = append(merged.Gaps, gap)
			}
		}
	}
	merged.Steps = latestSteps(merged.Steps)
	merged.setSections(sections)
	return merged
}

// latestSteps keeps one record for each step and node: the one that ended, if there is one.
func latestSteps(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Node, b.Node))
	})
	var kept []Step
	for _, step := range steps {
		last := len(kept) - 1
		if last >= 0 && kept[last].ID == step.ID && kept[last].Node == step.Node && kept[last].Start.Equal(step.Start) {
			if step.Ended {
				kept[last] = step
			}
		} else {
			kept = append(kept, step)
		}
	}
	return kept
}
