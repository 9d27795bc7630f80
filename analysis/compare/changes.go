package compare

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"commprof/internal/words"
)

// Change is something other than time that differs: what was run, with what, or where.
type Change struct {
	Kind Kind   `json:"kind"`
	What string `json:"what"`
	Pair[string]
}

// Kind is the sort of a change.
type Kind string

// The kinds.
const (
	OfRanks      Kind = "ranks"
	OfProgram    Kind = "program"
	OfArguments  Kind = "arguments"
	OfBuild      Kind = "build"
	OfLibrary    Kind = "library"
	OfSetting    Kind = "setting"
	OfModules    Kind = "modules"
	OfNodes      Kind = "nodes"
	OfCPUs       Kind = "cpus"
	OfContention Kind = "contention"
)

type changes []Change

func (c *changes) note(kind Kind, what string, values Pair[string]) {
	if values.A != values.B {
		*c = append(*c, Change{kind, what, values})
	}
}

// noteKnown takes an empty value for one that was not measured.
func (c *changes) noteKnown(kind Kind, what string, values Pair[string]) {
	if values.A != "" && values.B != "" {
		c.note(kind, what, values)
	}
}

func changesOf(runs Pair[run]) []Change {
	c := changes{}
	c.note(OfRanks, "ranks", both(runs, func(r run) string { return strconv.Itoa(r.Ranks) }))
	c.note(OfProgram, "program", both(runs, func(r run) string { return cmp.Or(r.measured.Executable, r.Program) }))
	c.note(OfArguments, "arguments", both(runs, func(r run) string {
		_, arguments, _ := strings.Cut(r.Command, " ")
		return cmp.Or(arguments, "none")
	}))
	c.noteBuilds(runs)
	c.noteKnown(OfLibrary, "MPI library", both(runs, func(r run) string { return r.Library }))
	c.noteKnown(OfLibrary, "transport", both(runs, func(r run) string { return r.Settings.Transport }))
	c.noteSettings(runs)
	c.note(OfSetting, "commprof's trace", both(runs, func(r run) string { // it adds to each call's time
		if r.Trace == nil {
			return "off"
		}
		return "on"
	}))
	c.note(OfModules, "modules", apart(both(runs, func(r run) []string { return r.Settings.Modules }), math.MaxInt))
	c.noteNodes(runs)
	c.noteUsage(runs)
	return c
}

// noteBuilds sees the files that call MPI.
func (c *changes) noteBuilds(runs Pair[run]) {
	const shown = 10
	builds := both(runs, func(r run) map[string]string {
		ids := map[string]string{}
		for _, site := range r.measured.Sites() {
			name := filepath.Base(site.Module)
			if site.Module == r.measured.Executable {
				name = "the program"
			}
			ids[name] = max(ids[name], site.BuildID[:min(shown, len(site.BuildID))])
		}
		return ids
	})
	for _, name := range slices.Sorted(maps.Keys(builds.A)) {
		c.noteKnown(OfBuild, "build of "+name, Pair[string]{builds.A[name], builds.B[name]})
	}
}

func (c *changes) noteSettings(runs Pair[run]) {
	// A library's variables can be held only against the same library's, and only if MPI_T was read in both runs.
	read := both(runs, func(r run) bool { return len(r.measured.Settings.EagerLimits)+len(r.measured.Settings.Control) > 0 })
	families := both(runs, func(r run) string { return strings.TrimRight(r.Library, "0123456789.") })
	alike := read.A && read.B && families.A == families.B
	tables := both(runs, func(r run) map[string]string {
		table := map[string]string{}
		if alike {
			maps.Copy(table, r.Settings.Forced)
			maps.Copy(table, r.Settings.Control)
			maps.Copy(table, r.Settings.EagerLimits)
		}
		return table
	})
	// A default that only one run shows belongs to a transport that only it has.
	for name := range tables.A {
		if _, found := tables.B[name]; !found && runs.A.Settings.Forced[name] == "" {
			delete(tables.A, name)
		}
	}
	for name := range tables.B {
		if _, found := tables.A[name]; !found && runs.B.Settings.Forced[name] == "" {
			delete(tables.B, name)
		}
	}
	before := len(*c)
	c.noteTable(tables, func(string) bool { return false })
	shown := slices.Clone((*c)[before:])
	c.noteTable(both(runs, func(r run) map[string]string { return r.Settings.Environment }), func(name string) bool {
		return slices.ContainsFunc(shown, func(change Change) bool { return change.What == strings.TrimPrefix(name, "OMPI_MCA_") })
	})
}

func (c *changes) noteTable(tables Pair[map[string]string], told func(name string) bool) {
	names := slices.AppendSeq(slices.Collect(maps.Keys(tables.A)), maps.Keys(tables.B))
	for _, name := range slices.Compact(slices.Sorted(slices.Values(names))) {
		if !told(name) {
			c.note(OfSetting, name, both(tables, func(table map[string]string) string { return cmp.Or(table[name], "not set") }))
		}
	}
}

func (r run) nodes() []string {
	names := make([]string, len(r.PerRank))
	for i, rank := range r.PerRank {
		names[i] = rank.Node
	}
	return names
}

func (c *changes) noteNodes(runs Pair[run]) {
	if runs.A.MeasuredRanks < runs.A.Ranks || runs.B.MeasuredRanks < runs.B.Ranks {
		return
	}
	nodes := both(runs, run.nodes)
	c.note(OfNodes, "number of nodes", both(runs, func(r run) string { return strconv.Itoa(r.Nodes) }))
	c.note(OfNodes, "nodes", apart(nodes, 4))
	if runs.A.Ranks == runs.B.Ranks && runs.A.Nodes == runs.B.Nodes {
		c.note(OfNodes, "ranks on rank 0's node", both(nodes, func(names []string) string {
			var beside []int
			for rank, name := range names {
				if name == names[0] {
					beside = append(beside, rank)
				}
			}
			return rankList(beside)
		}))
	}
}

// apart lists the names that only one side has. Both are empty if there is none.
func apart(names Pair[[]string], most int) Pair[string] {
	sorted := both(names, func(list []string) []string { return slices.Compact(slices.Sorted(slices.Values(list))) })
	if slices.Equal(sorted.A, sorted.B) {
		return Pair[string]{}
	}
	only := func(own, other []string) string {
		rest := slices.DeleteFunc(slices.Clone(own), func(name string) bool { _, found := slices.BinarySearch(other, name); return found })
		list := slices.Clone(rest[:min(len(rest), most)])
		if len(rest) > most {
			list = append(list, fmt.Sprintf("%d more", len(rest)-most))
		}
		if common := len(own) - len(rest); common > 0 {
			list = append(list, fmt.Sprintf("%d in common", common))
		}
		return cmp.Or(strings.Join(list, ", "), "none")
	}
	return Pair[string]{only(sorted.A, sorted.B), only(sorted.B, sorted.A)}
}

// rankList gives "0-3, 8", cut short after a few spans.
func rankList(ranks []int) string {
	const most = 4
	var spans []string
	for i := 0; i < len(ranks); i++ {
		if len(spans) == most {
			return fmt.Sprintf("%s and %d more", strings.Join(spans, ", "), len(ranks)-i)
		}
		span, first := strconv.Itoa(ranks[i]), i
		for i+1 < len(ranks) && ranks[i+1] == ranks[i]+1 {
			i++
		}
		if i > first {
			span += "-" + strconv.Itoa(ranks[i])
		}
		spans = append(spans, span)
	}
	return strings.Join(spans, ", ")
}

func (c *changes) noteUsage(runs Pair[run]) {
	const leastQueued, leastSeconds = 0.25, 0.1
	if runs.A.Usage == nil || runs.B.Usage == nil {
		return
	}
	c.note(OfCPUs, "CPUs allowed to a rank", both(runs, func(r run) string { return fmt.Sprint(r.Usage.AllowedCPUs.Max) }))
	if runs.A.Uses.OpenMP || runs.B.Uses.OpenMP {
		c.note(OfCPUs, "threads of a rank", both(runs, func(r run) string { return fmt.Sprint(r.Usage.Threads.Max) }))
	}
	queued := both(runs, func(r run) float64 { return words.ShareOf(r.Usage.QueuedSeconds.Mean, r.Seconds) })
	if math.Abs(Growth(queued)) > leastQueued && min(runs.A.Seconds, runs.B.Seconds) > leastSeconds {
		c.note(OfContention, "time waiting for a CPU", both(queued, words.Percent))
	}
}

// suspects names a few changes of some kinds, in the order of the kinds. They came with a difference, which is no proof.
func suspects(all []Change, kinds ...Kind) (names []string) {
	const most, longest = 3, 48
	for _, kind := range kinds {
		for _, change := range all {
			switch {
			case change.Kind != kind || len(names) == most:
			case kind == OfBuild:
				names = append(names, "a new "+change.What)
			case len(change.A)+len(change.B) > longest:
				names = append(names, "the changed "+change.What)
			default:
				names = append(names, fmt.Sprintf("%s (A: %s, B: %s)", change.What, change.A, change.B))
			}
		}
	}
	return names
}
