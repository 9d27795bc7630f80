package samples

import (
	"cmp"

	"commprof/profile"
)

// Place is a position in a program. File and Line need debug data.
type Place struct {
	Function string `json:"function"` // "module+0xoffset" without a name
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Module   string `json:"module,omitempty"`
}

func placeOf(frame profile.Frame) Place {
	place := Place{Function: frame.Function, File: frame.File, Line: frame.Line, Module: frame.Module.Path}
	if place.Function == "" && place.Module != "" {
		place.Function = profile.Nameless(place.Module, frame.Offset)
	}
	place.Function = cmp.Or(place.Function, "other")
	return place
}

// stack is a sampled stack with its frames at hand, the innermost first.
type stack struct {
	profile.StackKind
	profile.Roles
	frames  []profile.Frame
	seconds float64
}

func stacksOf(s profile.Samples) []stack {
	var stacks []stack
	for _, sampled := range s.Stacks {
		if frames := s.FramesOf(sampled); sampled.Seconds > 0 {
			stacks = append(stacks, stack{sampled.StackKind, profile.RolesOf(frames), frames, sampled.Seconds})
		}
	}
	return stacks
}

// place is empty for a role that no frame has.
func (s stack) place(role int) Place {
	if role < 0 {
		return Place{}
	}
	return placeOf(s.frames[role])
}

func (s stack) isInferred(role int) bool { return role >= len(s.frames)-s.Inferred }

// line is the frame of the user's own line on which the time was spent, or -1.
func (s stack) line() int { return max(s.Asker, s.Own) }

// secondsIf is for sums of a part of the time.
func (s stack) secondsIf(counts bool) float64 {
	if counts {
		return s.seconds
	}
	return 0
}
