package profile

import (
	"cmp"
	"slices"
)

// fullStack is a SampledStack with its frames at hand.
type fullStack struct {
	StackKind
	frames  []Frame
	seconds float64
}

func (t *Tally) sortedStacks() []fullStack {
	table := Samples{Frames: t.frames}
	stacks := make([]fullStack, 0, len(t.stacks))
	for key, seconds := range t.stacks {
		stacks = append(stacks, fullStack{key.StackKind, table.FramesOf(SampledStack{Frames: FrameList(key.frames)}), seconds})
	}
	slices.SortFunc(stacks, func(a, b fullStack) int {
		if a.seconds != b.seconds {
			return cmp.Compare(b.seconds, a.seconds)
		}
		return cmp.Or(cmp.Compare(a.Program, b.Program), cmp.Compare(a.State, b.State), compareFlags(a.Worker, b.Worker),
			compareFlags(a.InKernel, b.InKernel), a.Inferred-b.Inferred, cmp.Compare(a.Cut, b.Cut),
			slices.CompareFunc(a.frames, b.frames, compareFrames))
	})
	return stacks
}

func compareFrames(a, b Frame) int {
	return cmp.Or(cmp.Compare(a.Function, b.Function), cmp.Compare(a.Offset, b.Offset), a.Line-b.Line, cmp.Compare(a.File, b.File),
		cmp.Compare(a.Module.Path, b.Module.Path), cmp.Compare(a.Module.Kind, b.Module.Kind),
		cmp.Compare(a.Module.Library, b.Module.Library), compareFlags(a.Inlined, b.Inlined), compareFlags(a.Parallel, b.Parallel),
		a.Begins-b.Begins)
}

func compareFlags(a, b bool) int {
	switch {
	case a == b:
		return 0
	case a:
		return 1
	}
	return -1
}

// foldStacks takes stacks that are sorted. It keeps the heaviest whole, and makes the lighter ones ever more alike until few enough
// are left: first they lose the frames that no hot spot needs, then all but the innermost function, and last that too.
func foldStacks(stacks []fullStack, most int) []fullStack {
	var kept []fullStack
	for _, fold := range []func(fullStack) fullStack{withRolesOnly, withInnermostFunction, withNoFrames} {
		if len(stacks) <= most {
			break
		}
		kept, stacks, most = append(kept, stacks[:most/2]...), stacks[most/2:], most-most/2
		var light Tally
		for _, stack := range stacks {
			stack = fold(stack)
			stack.Cut = CutFolded
			light.AddStack(stack.StackKind, stack.frames, stack.seconds)
		}
		stacks = light.sortedStacks()
	}
	return append(kept, stacks...)
}

// withRolesOnly keeps the innermost frame and those that have a role, which they then still have.
func withRolesOnly(stack fullStack) fullStack {
	r, all, firstInferred := RolesOf(stack.frames), stack.frames, len(stack.frames)-stack.Inferred
	needed := []int{0, r.Entry, r.Library, r.Call, r.Asker, r.Own, r.Body, r.Runtime, r.Pragma}
	stack.frames, stack.Inferred = nil, 0
	for i, frame := range all {
		if slices.Contains(needed, i) {
			stack.frames = append(stack.frames, frame)
			if i >= firstInferred {
				stack.Inferred++
			}
		}
	}
	return stack
}

func withInnermostFunction(stack fullStack) fullStack {
	if stack.Inferred = 0; len(stack.frames) > 0 {
		stack.frames = []Frame{stack.frames[0].Whole()}
	}
	return stack
}

func withNoFrames(stack fullStack) fullStack {
	return fullStack{StackKind: StackKind{Program: stack.Program, State: stack.State}, seconds: stack.seconds}
}
