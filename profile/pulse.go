package profile

import (
	"errors"
	"time"
)

// Pulse is what one node's ranks of one world are doing now. It is small enough to send every few seconds.
type Pulse struct {
	Key      string       `json:"key"`
	Size     int          `json:"size"`
	Program  string       `json:"program"`
	Start    time.Time    `json:"start"`
	Ranks    []RankPulse  `json:"ranks"`
	Places   []Place      `json:"places,omitempty"`
	Timeline RankTimeline `json:"timeline,omitzero"` // the mean of the ranks'
	Calls    []CallTotal  `json:"calls,omitempty"`   // summed over Counted of the ranks, which take turns
	Counted  int          `json:"counted,omitempty"`
}

func (p *Pulse) validate() error {
	if p.Size > MaxWorldSize || len(p.Ranks) == 0 {
		return errors.New("a pulse has no ranks, or too many")
	}
	return checkStep(p.Timeline.Step, len(p.Timeline.InMPI))
}

// Activity is what a rank is doing.
type Activity string

// The activities.
const (
	Computing Activity = "computing" // or anything else outside MPI
	InCall    Activity = "in_call"
	Polling   Activity = "polling" // it has done little but ask whether something has arrived
	Stopped   Activity = "stopped" // by a signal or a frozen cgroup
	Finished  Activity = "finished"
	Died      Activity = "died" // before MPI_Finalize
)

// RankPulse is one rank's part of a pulse. Times are in milliseconds, which keeps it short.
type RankPulse struct {
	Rank     int      `json:"r"`
	Activity Activity `json:"a"`
	Place    int      `json:"p,omitempty"` // index into Places, from 1
	For      int64    `json:"f,omitempty"` // since the activity began
	Run      int64    `json:"t"`           // since MPI_Init's return
	MPI      int64    `json:"m"`           // within Run
	Lately   uint8    `json:"l"`           // the percentage in MPI since the pulse before
}

// Place is a call, and where it was made.
type Place struct {
	Call string `json:"call"`
	Site Site   `json:"site,omitzero"`
}

// Hang is a world of a running job whose living ranks have all waited in MPI for long.
type Hang struct {
	Program string         `json:"program"`
	Ranks   int            `json:"ranks"`
	Seconds float64        `json:"seconds"`
	Waiting map[string]int `json:"waiting"` // ranks, by call; the rest have ended
}
