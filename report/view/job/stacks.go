package job

import (
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
)

// callerTable has no rows unless a fair part of the MPI time is reached through a library, and from more than main alone.
func callerTable(world *summary.World, heading string, most int) document.Table {
	all := world.RunCalls().Seconds
	table := document.Table{Columns: document.Headings(2, heading, "Through", "Of MPI time"), Sortable: true}
	covered, hasLines := 0.0, false
	for _, caller := range document.First(world.Callers, most) {
		share := stats.ShareOf(caller.Seconds, all)
		table.Add(document.Value{Text: Where(caller.Place)}, document.NameValue(caller.Through),
			document.ShareValue(share).Estimated()).Bar = document.Bar(document.Amount, share, 1)
		covered, hasLines = covered+share, hasLines || caller.File != ""
	}
	if covered < 0.1 || !hasLines && stats.ShareOf(world.Callers[0].Seconds, all) > 0.9*covered {
		return document.Table{}
	}
	return table
}

func callerSection(world *summary.World) document.Section {
	return tabled("Who asked", "MPI time inside libraries, traced to your own code. Estimated from sampled stacks.",
		callerTable(world, "Your code", leastRows), 0)
}

func treeSection(world *summary.World, e edition) document.Section {
	all := 0.0
	for _, root := range world.CallTree {
		all += root.Seconds
	}
	if all <= 0 || e.mpiInFlame {
		return document.Section{}
	}
	for least := 0.01; ; least *= 1.5 {
		tree := callTree{document.Table{Columns: document.Headings(2, "Function", "Called at", "Of MPI time")}, all, least}
		tree.addBranches(world.CallTree, 0)
		if len(tree.Rows) <= document.MostRows {
			return tabled("Call tree", "The paths by which the program reaches MPI. Each function calls those indented under it. "+
				"Estimated from sampled stacks; branches under "+words.Percent(least)+" are left out.", tree.Table, 0)
		}
	}
}

type callTree struct {
	document.Table
	all, least float64
}

func (t *callTree) heavy(nodes []summary.TreeNode) []summary.TreeNode {
	return slices.DeleteFunc(slices.Clone(nodes), func(node summary.TreeNode) bool { return node.Seconds < t.least*t.all })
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
	line, share := document.Value{}, stats.ShareOf(node.Seconds, t.all)
	if node.File != "" {
		line = document.NameValue(FileAndLine(node.Place))
	}
	row := t.Add(document.NameValue(node.Function), line, document.ShareValue(share).Estimated())
	row.Depth, row.Bar = min(depth, document.MaxDepth), document.Bar(document.Amount, share, 1)
}
