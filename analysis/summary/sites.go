package summary

import (
	"slices"
	"strings"

	"commprof/analysis/ledger"
	"commprof/profile"
)

// maxStacks bounds the JSON. The profile keeps them all.
const maxStacks = 100

// Place is a position in a program. File and Line need debug data.
type Place struct {
	Function string `json:"function"` // "module+0xoffset" without symbols, "mpi4py" for all of that, "other" for folded calls
	File     string `json:"file,omitempty"`
	Line     int    `json:"line,omitempty"`
	Module   string `json:"module,omitempty"`
}

// Site sums the calls to one MPI function from one place.
type Site struct {
	Call string `json:"call"`
	Place
	Cost
}

// IsInMPI4Py reports whether it only passes on a Python program's calls, and so tells nothing of that program.
func (p Place) IsInMPI4Py() bool { return strings.Contains(p.Module, "/mpi4py/") }

// Caller is a place in the user's own code that reaches MPI through a library. Its time comes from samples.
type Caller struct {
	Place
	Through string  `json:"through"` // the function that it called
	Seconds float64 `json:"estimated_seconds"`
}

// Stack is a sampled call stack, innermost frame first.
type Stack struct {
	Call    string  `json:"call"`
	Frames  []Place `json:"frames"`
	Samples uint64  `json:"samples"`
	Seconds float64 `json:"estimated_seconds"`
}

// PlaceOf names a site as the report does.
func PlaceOf(site profile.Site) Place {
	place := Place{Function: site.Function, File: site.File, Line: site.Line, Module: site.Module}
	switch {
	case place.IsInMPI4Py():
		return Place{Function: "mpi4py", Module: site.Module}
	case site.Function != "":
	case site.Module != "":
		place.Function = profile.Nameless(site.Module, site.Offset)
	default:
		place.Function = "other"
	}
	return place
}

func sitesOf(cells []ledger.Cell) []Site {
	var sites tally[Site, Site]
	for _, cell := range cells {
		key := Site{Call: cell.Call, Place: PlaceOf(cell.Site)}
		sites.at(key, key).add(cell)
	}
	return sites.descending(func(site Site) float64 { return site.Seconds })
}

// callersOf takes the user's own code to be the innermost frame in a script or in the executable.
func callersOf(world *profile.World) []Caller {
	var callers tally[Caller, Caller]
	for _, stack := range world.Stacks {
		own := slices.IndexFunc(stack.Frames, func(frame profile.Site) bool {
			return isScript(frame) || frame.Module == world.Executable
		})
		var key Caller
		switch {
		case own > 0:
			key = Caller{Place: PlaceOf(stack.Frames[own]), Through: PlaceOf(stack.Frames[own-1]).Function}
		case own == 0 && isScript(stack.Frames[0]):
			key = Caller{Place: PlaceOf(stack.Frames[0]), Through: stack.Call}
		default:
			continue // the exact sites tell this already
		}
		// A program that lives wholly in a library shows only the C runtime's entry point.
		if own < len(stack.Frames)-1 || isScript(stack.Frames[own]) {
			callers.at(key, key).Seconds += stack.Time.Seconds()
		}
	}
	return callers.descending(func(caller Caller) float64 { return caller.Seconds })
}

func isScript(frame profile.Site) bool { return frame.Module == "" && frame.File != "" }

func stacksOf(sampled []profile.Stack) []Stack {
	var stacks tally[int, Stack]
	for i, stack := range sampled {
		entry := stacks.at(i, Stack{Call: stack.Call, Samples: stack.Samples, Seconds: stack.Time.Seconds()})
		for _, frame := range stack.Frames {
			entry.Frames = append(entry.Frames, PlaceOf(frame))
		}
	}
	return stacks.descending(func(stack Stack) float64 { return stack.Seconds })[:min(len(sampled), maxStacks)]
}
