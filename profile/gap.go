package profile

import (
	"errors"
	"io/fs"
	"slices"

	"commprof/profile/reason"
)

// Gap is something that was not measured: a reason, and those arguments that profile/reason lists for it. Equal gaps merge.
type Gap struct {
	reason.Reason

	Name   string `json:"name,omitempty"` // mostly a program's
	Node   string `json:"node,omitempty"`
	Step   string `json:"step,omitempty"`
	Call   string `json:"call,omitempty"`
	Ranks  string `json:"ranks,omitempty"`  // such as "0-3, 8"
	Detail string `json:"detail,omitempty"` // an error's text
	More   int    `json:"more,omitempty"`   // how many a list leaves out
	Count  int    `json:"count,omitempty"`
	Total  int    `json:"total,omitempty"`
	Bytes  uint64 `json:"bytes,omitempty"`

	At      float64 `json:"at,omitempty"` // in seconds, as are the next two
	Ago     float64 `json:"ago,omitempty"`
	Elapsed float64 `json:"elapsed,omitempty"`

	Failure *ReplayFailure `json:"-"`

	What string `json:"what,omitempty"` // only of a gap without a code, as is the next: see gap_stored.go
	Why  string `json:"why,omitempty"`
}

// About returns the gap with a subject.
func (g Gap) About(subject reason.Subject) Gap {
	g.Subject = subject
	return g
}

// DetailOf gives an error's text without the path that failed, so that the same fault in many files is one gap.
func DetailOf(err error) string {
	if pathError, ok := errors.AsType[*fs.PathError](err); ok {
		err = pathError.Err
	}
	return err.Error()
}

// HasGapAbout reports whether some gap has the subject.
func (p *Profile) HasGapAbout(subject reason.Subject) bool {
	return slices.ContainsFunc(p.Gaps, func(gap Gap) bool { return gap.Subject == subject })
}

// WasSwitchedOff reports whether steps may have run without telling anyone, through no fault.
func (p *Profile) WasSwitchedOff() bool { return p.HasGapAbout(reason.LateSteps) }
