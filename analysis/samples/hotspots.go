package samples

import (
	"cmp"
	"path/filepath"

	"commprof/internal/stats"
	"commprof/profile"
)

// Hotspot is the compute time of one program in one function, without what that calls. An inlined function counts as itself.
type Hotspot struct {
	Place               // with its heaviest line
	Entry       string  `json:"entered_through,omitempty"` // for a function without a name, the nearest caller in a library that has one
	Library     string  `json:"library,omitempty"`
	Program     string  `json:"program"`
	Seconds     float64 `json:"seconds"`
	Share       float64 `json:"share"`        // of all compute, as are the next and the lines' and the asker's
	KernelShare float64 `json:"kernel_share"` // within Share
	Lines       []Line  `json:"lines"`        // its heaviest
	AskedBy     *Line   `json:"asked_by"`     // the heaviest; null for the user's own code, and if no stack reached that
	Spread      *Spread `json:"spread"`       // null unless the program had processes side by side, and it is among the heaviest of one
}

// Line is some compute time on a line, or in a function that has no line numbers.
type Line struct {
	Place
	Share    float64 `json:"share"`
	Call     string  `json:"call,omitempty"`     // the heaviest that it made into a library, if those took most of the time
	Inferred bool    `json:"inferred,omitempty"` // for most of the time, the line is from a neighbouring sample
}

// Library is the compute time that profile.RolesOf charges to one.
type Library struct {
	Name    string  `json:"name"` // its usual name, or else its file's
	Module  string  `json:"module,omitempty"`
	IsBLAS  bool    `json:"blas,omitempty"`
	Seconds float64 `json:"seconds"`
	Share   float64 `json:"share"`
	AskedBy []Line  `json:"asked_by"`
}

type programsFunction struct {
	program  string
	function profile.Frame
}

func functionOf(s stack) (programsFunction, bool) {
	if len(s.frames) == 0 {
		return programsFunction{}, false
	}
	return programsFunction{s.Program, s.frames[0].Whole()}, true
}

func hotspotsOf(all compute, teams []*team) []Hotspot {
	return listOf(groupBy(all.stacks, functionOf), mostListed, func(g group[programsFunction]) Hotspot {
		spot := hotspotOf(g, all.seconds)
		if t := teamOf(teams, spot.Program); t != nil {
			spot.Spread = t.spreadOf(g.key.function)
		}
		return spot
	})
}

func hotspotOf(g group[programsFunction], whole float64) Hotspot {
	lines := groupBy(g.stacks, func(s stack) (Place, bool) { return s.place(0), s.frames[0].Line > 0 })
	spot := Hotspot{
		Place: placeOf(g.key.function), Program: g.key.program, Seconds: g.seconds, Share: stats.ShareOf(g.seconds, whole),
		KernelShare: stats.ShareOf(secondsOf(g.stacks, func(s stack) bool { return s.InKernel }), whole),
		Entry:       heaviest(g.stacks, func(s stack) (string, bool) { return s.place(s.Entry).Function, s.Entry >= 0 }),
		Lines: listOf(lines, mostWithin, func(line group[Place]) Line {
			return Line{Place: line.key, Share: stats.ShareOf(line.seconds, whole)}
		}),
	}
	if len(lines) > 0 {
		spot.Place = lines[0].key
	}
	if askers := askersOf(g.stacks, whole); len(askers) > 0 {
		spot.AskedBy = &askers[0]
	}
	if module := g.key.function.Module; module.Kind != profile.ModuleProgram && (spot.AskedBy != nil || !g.key.function.MayBeOwn()) {
		spot.Library = nameOf(module)
	}
	return spot
}

func nameOf(module profile.Module) string {
	if module.Path == "" {
		return module.Library
	}
	return cmp.Or(module.Library, filepath.Base(module.Path))
}

// linesOf charges each stack to the user's own line, whether that did the work or asked for it.
func linesOf(stacks []stack, whole float64) []Line { return linesBy(stacks, whole, stack.line) }

func askersOf(stacks []stack, whole float64) []Line {
	return linesBy(stacks, whole, func(s stack) int { return s.Asker })
}

func linesBy(stacks []stack, whole float64, role func(stack) int) []Line {
	lines := groupBy(stacks, func(s stack) (Place, bool) { return s.place(role(s)), role(s) >= 0 })
	return listOf(lines, mostListed, func(g group[Place]) Line {
		line := Line{
			Place: g.key, Share: stats.ShareOf(g.seconds, whole),
			Inferred: secondsOf(g.stacks, func(s stack) bool { return s.isInferred(role(s)) }) > g.seconds/2,
		}
		if secondsOf(g.stacks, func(s stack) bool { return s.Call >= 0 }) > g.seconds/2 {
			line.Call = heaviest(g.stacks, func(s stack) (string, bool) { return s.place(s.Call).Function, s.Call >= 0 })
		}
		return line
	})
}

func librariesOf(all compute) []Library {
	libraries := groupBy(all.stacks, func(s stack) (string, bool) {
		if s.Library < 0 {
			return "", false
		}
		name := nameOf(s.frames[s.Library].Module)
		return name, name != ""
	})
	return listOf(libraries, mostListed, func(g group[string]) Library {
		module := heaviest(g.stacks, func(s stack) (profile.Module, bool) { return s.frames[s.Library].Module, true })
		return Library{
			Name: g.key, Module: module.Path, IsBLAS: module.Kind == profile.ModuleBLAS, Seconds: g.seconds,
			Share: stats.ShareOf(g.seconds, all.seconds), AskedBy: listOf(askersOf(g.stacks, all.seconds), mostWithin, itself),
		}
	})
}
