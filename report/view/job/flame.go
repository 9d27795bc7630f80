package job

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// branch is a node of the sampled call tree, in words.
type branch struct {
	name     string
	place    samples.Place
	seconds  float64
	states   profile.Seconds
	inferred bool
	children []branch
}

func branchOf(node samples.Node) branch {
	b := branch{place: node.Place, seconds: node.Seconds, inferred: node.Inferred, children: document.Each(node.Children, branchOf)}
	b.name = cmp.Or(document.Name(node.Name), map[samples.Missing]string{
		samples.MissingCallers: "(callers not known)", samples.MissingSample: "(not sampled)",
	}[node.Missing], programName(""))
	if b.states = (profile.Seconds{node.State: node.Seconds}); node.State == "" {
		// The tree gives each other state a branch of its own, so what the children leave is computing, or too slight to show.
		b.states = profile.Seconds{profile.StateCompute: node.Seconds}
		for _, child := range b.children {
			for state, seconds := range child.states {
				b.states[state] += seconds
			}
			b.states[profile.StateCompute] -= child.seconds
		}
	}
	return b
}

// role is that of the state which has nearly all its time.
func (b branch) role() document.Role {
	for state, role := range map[profile.State]document.Role{
		profile.StateCompute: document.Outside, profile.StateMPI: document.InMPI, profile.StateMPIStartup: document.Startup,
		profile.StateThreadWait: document.ThreadWait, profile.StateIO: document.FileIO, profile.StateAsleep: document.Asleep,
	} {
		if b.states[state] >= 0.95*b.seconds {
			return role
		}
	}
	return document.Mixed
}

// simplified drops light branches, and folds the middle of each unbranched path that has more than `longest` functions.
func simplified(branches []branch, least float64, longest int) (kept []branch) {
	heavy := func(all []branch) []branch {
		return slices.DeleteFunc(slices.Clone(all), func(b branch) bool { return b.seconds < least })
	}
	for _, b := range heavy(branches) {
		path := []branch{b}
		for next := heavy(b.children); len(next) == 1 && next[0].seconds >= 0.9*b.seconds; next = heavy(next[0].children) {
			path = append(path, next[0])
		}
		below := simplified(path[len(path)-1].children, least, longest)
		if hidden := len(path) - longest + 1; hidden > 1 {
			from := longest / 2
			fold := branch{name: fmt.Sprintf("(%d more functions)", hidden), seconds: path[from].seconds, states: path[from].states}
			path = slices.Replace(path, from, from+hidden, fold)
		}
		for _, link := range slices.Backward(path) {
			link.children = below
			below = []branch{link}
		}
		kept = append(kept, below...)
	}
	return kept
}

// walk visits callers first. The start is in seconds from the left.
func walk(branches []branch, depth int, start float64, visit func(b branch, depth int, start float64)) {
	for _, b := range branches {
		visit(b, depth, start)
		walk(b.children, depth+1, start, visit)
		start += b.seconds
	}
}

// fitted simplifies a tree until it has few enough branches and levels. It returns the least seconds that it then shows.
func fitted(roots []branch, least float64, mostBranches, mostLevels int) ([]branch, float64) {
	for longest := mostLevels; ; {
		tree, count, levels := simplified(roots, least, longest), 0, 0
		walk(tree, 0, 0, func(_ branch, depth int, _ float64) { count, levels = count+1, max(levels, depth+1) })
		switch {
		case count <= mostBranches && levels <= mostLevels:
			return tree, least
		case levels > mostLevels && longest > 4:
			longest = max(4, longest*2/3)
		default:
			least *= 1.5
		}
	}
}

// Below the last branch that is more than a sliver, a few rows will do. More would leave the picture mostly blank.
const sliver, rowsOfSlivers = 0.02, 4

func deepestWide(branches []branch, all float64) (deepest int) {
	walk(branches, 0, 0, func(b branch, depth int, _ float64) {
		if b.seconds >= sliver*all {
			deepest = max(deepest, depth)
		}
	})
	return deepest
}

// flameSection is empty if no sample has a frame, as the table of programs then says as much.
func flameSection(tree []samples.Node) document.Section {
	const mostBoxes, mostLevels = 800, 40 // so that it suits a mail, and a page of the PDF
	roots, all, hasFrames := document.Each(tree, branchOf), 0.0, false
	for _, root := range tree {
		all += root.Seconds
		hasFrames = hasFrames || slices.ContainsFunc(root.Children, func(n samples.Node) bool { return n.Missing != samples.MissingSample })
	}
	if !hasFrames || all <= 0 {
		return document.Section{}
	}
	labels := map[document.Role]string{document.Mixed: "Several of these"}
	for _, part := range PartsOf(ledger.Time{Sampled: true}) {
		labels[part.Role] = part.Label
	}
	shown, least := fitted(roots, samples.LeastBranch*all, mostBoxes, mostLevels)
	flame := document.Flame{
		Name:    "The " + words.Time(all) + " of all threads, without branches under " + words.Percent(least/all),
		Outline: outlineOf(roots, all, labels),
	}
	used, anyInferred, deepest, isCut := map[document.Role]bool{}, false, deepestWide(shown, all), false
	walk(shown, 0, 0, func(b branch, depth int, start float64) {
		if depth > deepest+rowsOfSlivers {
			isCut = true
			return
		}
		role := b.role()
		flame.Boxes = append(flame.Boxes, document.FlameBox{
			Slice: slice(role, b.seconds, all), Start: start / all, Depth: depth, Inferred: b.inferred,
			Label: document.OnlyIf(b.inferred, "~") + bareName(b), Detail: b.detail(all, labels),
		})
		used[role], anyInferred = true, anyInferred || b.inferred
	})
	flame.Name += document.OnlyIf(isCut, " or the deepest levels of those under "+words.Percent(sliver))
	for role := range document.Mixed + 1 {
		if used[role] {
			flame.Key = append(flame.Key, document.Key{Role: role, Label: labels[role]})
		}
	}
	return document.Section{
		Heading: "Call paths",
		About: "Each program is at the top, and each function stands under the one that called it, with all the time spent in it and " +
			"in what it calls. Further threads start right under their program. The order is by size, not by time. Estimated from samples.",
		Blocks: append([]document.Block{flame}, noted("Unused cores and waiting for a CPU have no call path.",
			document.OnlyIf(anyInferred, "~ marks a caller that could not be read, and was taken from a neighbouring sample."))...),
	}
}

func (b branch) line() string {
	return document.OnlyIf(b.place.Line > 0, lineOf(b.place))
}

func (b branch) detail(all float64, labels map[document.Role]string) string {
	where := document.OnlyIf(b.place.Module != "", "in "+short(filepath.Base(b.place.Module)))
	if b.line() != "" {
		where = "chiefly at " + b.line()
	}
	return document.Joined(" ",
		document.Joined(", ", b.name, where)+": "+percentOf(b.seconds, all)+" of the time, "+words.Time(b.seconds)+".",
		document.OnlyIf(b.role() != document.Mixed, labels[b.role()]+"."),
		document.OnlyIf(b.inferred, "Inferred from a neighbouring sample."))
}

// bareName leaves a function's name without its parameters, its template's arguments and all but its nearest scope.
func bareName(b branch) string {
	if b.place.Function == "" || !strings.Contains(b.name, "::") || strings.Contains(b.name, "operator") {
		return short(b.name)
	}
	nesting := 0
	bare := strings.Map(func(r rune) rune {
		switch {
		case r == '<' || r == '(':
			nesting++
		case r == '>' || r == ')':
			nesting--
		case nesting <= 0:
			return r
		}
		return -1
	}, strings.TrimSuffix(b.place.Function, " const"))
	scopes := slices.DeleteFunc(strings.Split(bare, "::"), func(scope string) bool { return scope == "" })
	return cmp.Or(short(strings.Join(scopes[max(0, len(scopes)-2):], "::")), short(b.name))
}

func outlineOf(roots []branch, all float64, labels map[document.Role]string) document.Table {
	shown, least := fitted(roots, 0.01*all, document.MostRows, document.MaxDepth+1)
	table := document.Table{
		Columns: document.Headings(3, "Branches from "+words.Percent(least/all), "Chiefly at", "Doing", "Of "+words.Time(all)),
	}
	walk(shown, 0, 0, func(b branch, depth int, _ float64) {
		const roomForLine = 18 // the function's name matters more than the start of its file's
		line := []rune(b.line())
		if len(line) > roomForLine {
			line = append([]rune("..."), line[len(line)-roomForLine+3:]...)
		}
		table.AddText(document.OnlyIf(b.inferred, "~")+bareName(b), string(line),
			document.OnlyIf(b.role() != document.Mixed, labels[b.role()]), percentOf(b.seconds, all)).Depth = depth
	})
	return table.Trimmed()
}

// showsMPI reports whether the tree has the callers of nearly all the time in MPI, so that the probe's own tree would add nothing.
func showsMPI(b samples.Breakdown) bool {
	var shown func(nodes []samples.Node) float64
	shown = func(nodes []samples.Node) (seconds float64) {
		for _, node := range nodes {
			if node.Missing == "" && node.State == profile.StateMPI && len(node.Children) == 0 {
				seconds += node.Seconds
			} else if node.Missing == "" {
				seconds += shown(node.Children)
			}
		}
		return seconds
	}
	return shown(b.Tree) > 0.9*b.ThreadSeconds[profile.StateMPI]
}
