package summary

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"commprof/profile"
)

// TreeNode is a function in the calling-context tree, or at a leaf an MPI call. Its time comes from sampled stacks.
type TreeNode struct {
	Place               // File and Line are where its parent calls it; a leaf has only Function, the MPI call
	Seconds  float64    `json:"estimated_seconds"`  // in MPI at or below it, pruned branches too
	Children []TreeNode `json:"children,omitempty"` // heaviest first
}

// leastBranch is the share of the sampled time below which a branch is pruned.
const leastBranch = 0.01

// treeOf starts at main: the frames above it are the same in every program.
func treeOf(stacks []profile.Stack) []TreeNode {
	var root TreeNode
	for _, stack := range stacks {
		node, calledAt := &root, Place{}
		root.Seconds += stack.Time.Seconds()
		for _, frame := range slices.Backward(withoutRuntime(stack.Frames)) {
			place := PlaceOf(frame)
			node = node.child(Place{Function: place.Function, Module: place.Module, File: calledAt.File, Line: calledAt.Line})
			node.Seconds += stack.Time.Seconds()
			calledAt = place
		}
		node.child(Place{Function: stack.Call, File: calledAt.File, Line: calledAt.Line}).Seconds += stack.Time.Seconds()
	}
	root.prune(leastBranch * root.Seconds)
	return append([]TreeNode{}, root.Children...)
}

// withoutRuntime drops the outermost frames as far as the last one in the C library, which starts programs and threads.
func withoutRuntime(frames []profile.Site) []profile.Site {
	const outermost = 3
	for i := max(1, len(frames)-outermost); i < len(frames); i++ {
		if name := filepath.Base(frames[i].Module); strings.HasPrefix(name, "libc.so") || strings.HasPrefix(name, "libc-") {
			return frames[:i]
		}
	}
	return frames
}

func (n *TreeNode) child(place Place) *TreeNode {
	at := slices.IndexFunc(n.Children, func(child TreeNode) bool { return child.Place == place })
	if at < 0 {
		at, n.Children = len(n.Children), append(n.Children, TreeNode{Place: place})
	}
	return &n.Children[at]
}

func (n *TreeNode) prune(least float64) {
	n.Children = slices.DeleteFunc(n.Children, func(child TreeNode) bool { return child.Seconds < least })
	slices.SortStableFunc(n.Children, func(a, b TreeNode) int { return cmp.Compare(b.Seconds, a.Seconds) })
	for i := range n.Children {
		n.Children[i].prune(least)
	}
}
