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
		cmp.Compare(a.Module.Path, b.Module.Path), compareFlags(a.Inlined, b.Inlined), compareFlags(a.Parallel, b.Parallel))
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
	for _, fold := range []func([]Frame) []Frame{hotSpotFrames, innermostFunction, func([]Frame) []Frame { return nil }} {
		if len(stacks) <= most {
			break
		}
		kept, stacks, most = append(kept, stacks[:most/2]...), stacks[most/2:], most-most/2
		var light Tally
		for _, stack := range stacks {
			frames := fold(stack.frames)
			stack.Cut, stack.Inferred = CutFolded, min(stack.Inferred, max(0, len(frames)-1))
			if len(frames) == 0 {
				stack.Worker, stack.InKernel = false, false
			}
			light.AddStack(stack.StackKind, frames, stack.seconds)
		}
		stacks = light.sortedStacks()
	}
	return append(kept, stacks...)
}

// hotSpotFrames keeps the innermost frame, and the user's that asked for it with the call that it made.
func hotSpotFrames(frames []Frame) []Frame {
	if own := OwnFrame(frames); own > 1 {
		return []Frame{frames[0], frames[own-1], frames[own]}
	} else if own == 1 {
		return frames[:2]
	}
	return frames[:min(len(frames), 1)]
}

func innermostFunction(frames []Frame) []Frame {
	if len(frames) == 0 {
		return nil
	}
	return []Frame{frames[0].Whole()}
}
