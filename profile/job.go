package profile

import (
	"strconv"
	"strings"
	"time"
)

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
	CPUs      int             `json:"cpus,omitempty"` // the most that it held at once
	Start     time.Time       `json:"start,omitzero"`
	End       time.Time       `json:"end,omitzero"`
	Steps     []AccountedStep `json:"steps,omitempty"`

	NodeMemory uint64 `json:"node_memory,omitempty"` // bytes that it held on a node, on average; 0 if Slurm does not count memory

	Components []Component `json:"components,omitempty"` // of a heterogeneous job, whose other fields are its leader's or sums

	Allocations []Allocation  `json:"allocations,omitempty"`  // none without Slurm, or in a profile from before they were kept
	Suspended   time.Duration `json:"suspended_ns,omitempty"` // between Start and End
	Estimated   bool          `json:"estimated,omitempty"`    // Slurm has lost its end, so its times are from what its nodes saw

	Submission Submission `json:"-"` // never stored, as an owner may pass a profile on
	ScriptEnd  ScriptEnd  `json:"-"` // only while accounting lacks the job's own
}

// ScriptEnd is how a job's batch step ended.
type ScriptEnd struct {
	At              time.Time
	State, ExitCode string
}

// UnknownState is that of a job whose end Slurm has lost.
const UnknownState = "UNKNOWN"

// Submission is what the plugin noted in a job's record when it was submitted.
type Submission struct {
	AwaitsMail bool   // its owner asked for a profile, and not for silence
	MailUser   string // unchecked
}

// Component is a part of a heterogeneous job. Slurm gives each a job id, and nodes report under that.
type Component struct {
	ID        uint32 `json:"id"`
	DisplayID string `json:"display_id"` // "123+1"
}

// IDs returns every raw id of the job, its own first.
func (j Job) IDs() []uint32 {
	ids := []uint32{j.ID}
	for _, component := range j.Components {
		if component.ID != j.ID {
			ids = append(ids, component.ID)
		}
	}
	return ids
}

// AccountedStep is a step as accounting knows it, whether or not it was profiled.
type AccountedStep struct {
	ID        string    `json:"id"` // "batch", "0", …
	Nodes     string    `json:"nodes"`
	NodeCount int       `json:"node_count"`
	Start     time.Time `json:"start,omitzero"`
	Unflagged bool      `json:"unflagged,omitempty"` // see MarkUnflagged

	OutOfMemory bool `json:"out_of_memory,omitempty"`
}

// ArrayOf returns the 123 of "123_4", and 0 for a job that is no array's task.
func ArrayOf(displayID string) uint32 {
	before, _, found := strings.Cut(displayID, "_")
	if id, err := strconv.ParseUint(before, 10, 32); found && err == nil {
		return uint32(id)
	}
	return 0
}

// IsArrayTask reports whether a text has the form "123_4".
func IsArrayTask(text string) bool {
	_, task, _ := strings.Cut(text, "_")
	_, err := strconv.ParseUint(task, 10, 32)
	return err == nil && ArrayOf(text) != 0 && len(text) <= len("4294967295_4294967295")
}
