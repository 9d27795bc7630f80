package document

import (
	"fmt"

	"commprof/analysis/summary"
	"commprof/internal/words"
)

// callerTable is telling when a fair part of the MPI time is reached through a library, and from more than main alone.
func callerTable(world *summary.World, heading string, most int) (table Table, telling bool) {
	all := callSeconds(world)
	table = Table{Columns: Headings(2, heading, "Through", "Of MPI time"), Sortable: true}
	covered, hasLines := 0.0, false
	for _, caller := range first(world.Callers, most) {
		share := words.ShareOf(caller.Seconds, all)
		table.add(Value{Text: where(caller.Place)}, nameValue(caller.Through), shareValue(share).estimated()).Bar = []Slice{{share, Amount}}
		covered, hasLines = covered+share, hasLines || caller.File != ""
	}
	return table, covered >= 0.1 && (hasLines || words.ShareOf(world.Callers[0].Seconds, all) <= 0.9*covered)
}

func callerSection(world *summary.World) Section {
	table, telling := callerTable(world, "Your code", leastRows)
	if !telling {
		return Section{}
	}
	return Section{Heading: "Who asked", About: "MPI time inside libraries, traced to your own code. Estimated from sampled stacks.", Blocks: []Block{table}}
}

func treeSection(world *summary.World) Section {
	all := 0.0
	for _, root := range world.CallTree {
		all += root.Seconds
	}
	if all <= 0 {
		return Section{}
	}
	for least := 0.01; ; least *= 1.5 {
		tree := callTree{Table{Columns: Headings(2, "Function", "Called at", "Of MPI time")}, all, least}
		tree.addBranches(world.CallTree, 0)
		if len(tree.Rows) == 0 {
			return Section{}
		}
		if len(tree.Rows) <= mostRows {
			return Section{Heading: "Call tree", Blocks: []Block{tree.Trimmed()}, About: fmt.Sprintf(
				"The paths by which the program reaches MPI. Each function calls those indented under it. "+
					"Estimated from sampled stacks; branches under %s are left out.", words.Percent(least))}
		}
	}
}

type callTree struct {
	Table
	all, least float64
}

func (t *callTree) heavy(nodes []summary.TreeNode) (kept []summary.TreeNode) {
	for _, node := range nodes {
		if node.Seconds >= t.least*t.all {
			kept = append(kept, node)
		}
	}
	return kept
}

func (t *callTree) addBranches(nodes []summary.TreeNode, depth int) {
	const longestChain = 5
	for _, node := range t.heavy(nodes) {
		chain := []summary.TreeNode{node}
		for next := t.heavy(node.Children); len(next) == 1; next = t.heavy(next[0].Children) {
			chain = append(chain, next[0])
		}
		// The middle of a long unbranched path tells little, and would push the rest off the page.
		if hidden := len(chain) - longestChain + 1; hidden > 1 {
			fold := summary.TreeNode{Place: summary.Place{Function: fmt.Sprintf("(%d more functions)", hidden)}, Seconds: chain[1].Seconds}
			chain = append([]summary.TreeNode{node, fold}, chain[1+hidden:]...)
		}
		for i, link := range chain {
			t.addNode(link, depth+i)
		}
		t.addBranches(chain[len(chain)-1].Children, depth+len(chain))
	}
}

func (t *callTree) addNode(node summary.TreeNode, depth int) {
	line, share := Value{}, words.ShareOf(node.Seconds, t.all)
	if node.File != "" {
		line = nameValue(fileAndLine(node.Place))
	}
	row := t.add(nameValue(node.Function), line, shareValue(share).estimated())
	row.Depth, row.Bar = min(depth, MaxDepth), []Slice{{share, Amount}}
}
