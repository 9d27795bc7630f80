package samples

import (
	"slices"

	"commprof/profile"
)

// Node is a function in the call tree, with MPI's calls in place. A root is a program. What its children leave of its seconds is its own
// time and that of pruned branches.
type Node struct {
	Name     string        // of the function or the program; empty with Missing, and for programs that have no name
	Place    Place         // with the function's heaviest line on this path; empty for a root and with Missing
	Missing  Missing       // what it stands in for, if it is no function
	State    profile.State // of all the time at and below it; empty if that is in several
	Seconds  float64       // of threads, at and below it
	Inferred bool          // for most of that time, the frame is from a neighbouring sample
	Children []Node        // heaviest first
}

// Missing is a part of the tree that is not known.
type Missing string

// The parts that can be missing. Each is a child of a root.
const (
	MissingCallers Missing = "callers" // its children are the outermost frames of stacks that end early
	MissingSample  Missing = "sample"  // time that no sample fell in
)

// LeastBranch is the share of all the time below which a branch is pruned.
const LeastBranch = 0.002

func treeOf(stacks []stack) []Node {
	least := LeastBranch * secondsOf(stacks, anyStack)
	var roots []Node
	for _, program := range groupBy(stacks, func(s stack) (string, bool) { return s.Program, true }) {
		if program.seconds < least {
			break
		}
		for i, s := range program.stacks {
			program.stacks[i] = withoutNameless(withoutStart(s))
		}
		root := Node{Name: program.key, State: stateOf(program.stacks), Seconds: program.seconds}
		for _, part := range groupBy(program.stacks, func(s stack) (Missing, bool) { return missingOf(s), true }) {
			if branches := branchesOf(part.stacks, 0, least); part.key == "" {
				root.Children = append(root.Children, branches...)
			} else if part.seconds >= least {
				root.Children = append(root.Children,
					Node{Missing: part.key, State: stateOf(part.stacks), Seconds: part.seconds, Children: branches})
			}
		}
		heaviestFirst(root.Children, func(n Node) float64 { return n.Seconds })
		roots = append(roots, root)
	}
	return roots
}

// withoutStart drops the frames that start every program and thread.
func withoutStart(s stack) stack {
	for len(s.frames) > 1 {
		last, called := s.frames[len(s.frames)-1], s.frames[len(s.frames)-2]
		isEntry := last.Function == "_start" ||
			last.Function == "" && last.Module.Kind == profile.ModuleProgram && called.Module.Kind == profile.ModuleSystem && s.Cut == ""
		if !isEntry && last.Module.Kind != profile.ModuleSystem || s.Cut != "" && s.Inferred == 0 && s.Own < 0 {
			break
		}
		s.frames, s.Inferred = s.frames[:len(s.frames)-1], max(0, s.Inferred-1)
	}
	return s
}

// withoutNameless makes one frame, named after their module, of the callers in a row that have no names.
func withoutNameless(s stack) stack {
	all, firstInferred := s.frames, len(s.frames)-s.Inferred
	s.frames, s.Inferred = nil, 0
	for i, frame := range all {
		if i > 0 && frame.Function == "" {
			frame = profile.Frame{Function: nameOf(frame.Module), Module: frame.Module}
			if frame == s.frames[len(s.frames)-1] {
				continue
			}
		}
		if s.frames = append(s.frames, frame); i >= firstInferred {
			s.Inferred++
		}
	}
	s.Roles = profile.RolesOf(s.frames)
	return s
}

func missingOf(s stack) Missing {
	switch {
	case len(s.frames) == 0:
		return MissingSample
	case s.LacksCallers(s.frames):
		return MissingCallers
	}
	return ""
}

// branchesOf groups stacks by their frame at a depth from the outermost. Beneath the user's line, each state has branches of its own.
func branchesOf(stacks []stack, depth int, least float64) (nodes []Node) {
	type key struct {
		function profile.Frame
		state    profile.State
	}
	at := func(s stack) int { return len(s.frames) - 1 - depth }
	for _, branch := range groupBy(stacks, func(s stack) (k key, has bool) {
		if at(s) < 0 {
			return k, false
		}
		if k.function = s.frames[at(s)].Whole(); at(s) < s.line() || at(s) == 0 && s.State != profile.StateCompute {
			k.state = s.State
		}
		return k, true
	}) {
		if branch.seconds < least {
			break
		}
		place := heaviest(branch.stacks, func(s stack) (Place, bool) { return s.place(at(s)), true })
		nodes = append(nodes, Node{
			Name: place.Function, Place: place, State: stateOf(branch.stacks), Seconds: branch.seconds,
			Inferred: secondsOf(branch.stacks, func(s stack) bool { return s.isInferred(at(s)) }) > branch.seconds/2,
			Children: branchesOf(branch.stacks, depth+1, least),
		})
	}
	return nodes
}

func stateOf(stacks []stack) profile.State {
	if slices.ContainsFunc(stacks, func(s stack) bool { return s.State != stacks[0].State }) {
		return ""
	}
	return stacks[0].State
}
