package compare

import (
	"cmp"
	"maps"
	"math"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"commprof/profile/withhold"
)

// Change is something other than time that differs: what was run, with what, or where.
// Its values are strings, empty for what is not set, unless its subject says otherwise.
type Change struct {
	Subject Subject
	Name    string // of a setting, or of a rebuilt file other than the program
	Pair[any]
}

// Subject is what changed. One with a slash is a particular sort of the one before the slash.
type Subject string

// The subjects.
const (
	OfRanks      Subject = "ranks" // int
	OfProgram    Subject = "program"
	OfArguments  Subject = "arguments"
	OfBuild      Subject = "build"
	OfLibrary    Subject = "library"
	OfTransport  Subject = "library/transport"
	OfSetting    Subject = "setting"
	OfTrace      Subject = "setting/trace" // bool; a trace adds to each call's time
	OfModules    Subject = "modules"       // Names
	OfNodes      Subject = "nodes"         // Names
	OfNodeCount  Subject = "nodes/count"   // int
	OfNeighbours Subject = "nodes/ranks"   // []int: the ranks on rank 0's node
	OfCPUs       Subject = "cpus"          // float64
	OfThreads    Subject = "cpus/threads"  // float64
	OfContention Subject = "contention"    // float64: the share of the time spent waiting for a CPU
)

// Kind is the subject without its particular sort.
func (s Subject) Kind() Subject {
	kind, _, _ := strings.Cut(string(s), "/")
	return Subject(kind)
}

// Names is one side's list, held against the other's.
type Names struct {
	Own    []string
	Common int
}

// changeList gathers the changes between two runs.
type changeList struct {
	all      []Change
	shareKey bool // so the hashes of withheld values can be compared
	unsure   bool // some could not be
}

func (c *changeList) note(subject Subject, name string, a, b any) {
	if !reflect.DeepEqual(a, b) {
		c.all = append(c.all, Change{subject, name, Pair[any]{a, b}})
	}
}

// noteFiltered is for texts that may have withheld values. It reports whether they differ.
func (c *changeList) noteFiltered(subject Subject, name, a, b string) bool {
	if likeness := withhold.Compare(a, b); !c.shareKey && likeness != withhold.Different {
		c.unsure = c.unsure || likeness == withhold.Unknown
		return false
	}
	c.note(subject, name, a, b)
	return a != b
}

// noteKnown takes an empty value for one that was not measured.
func (c *changeList) noteKnown(subject Subject, name, a, b string) {
	if a != "" && b != "" {
		c.note(subject, name, a, b)
	}
}

func (c *changeList) noteNames(subject Subject, a, b []string) {
	a, b = distinct(a), distinct(b)
	only := func(own, other []string) Names {
		rest := slices.DeleteFunc(slices.Clone(own), func(name string) bool {
			_, found := slices.BinarySearch(other, name)
			return found
		})
		return Names{rest, len(own) - len(rest)}
	}
	if !slices.Equal(a, b) {
		c.note(subject, "", only(a, b), only(b, a))
	}
}

func distinct(names []string) []string { return slices.Compact(slices.Sorted(slices.Values(names))) }

// keysOf lists the names that either side has.
func keysOf[Value any](a, b map[string]Value) []string {
	return distinct(slices.AppendSeq(slices.Collect(maps.Keys(a)), maps.Keys(b)))
}

func changesOf(runs Pair[run]) changeList {
	a, b := runs.A, runs.B
	c := changeList{shareKey: withhold.ShareKey(a.measured.Filtered, b.measured.Filtered)}
	c.note(OfRanks, "", a.Ranks, b.Ranks)
	c.note(OfProgram, "", cmp.Or(a.measured.Executable, a.Program), cmp.Or(b.measured.Executable, b.Program))
	_, argumentsA, _ := strings.Cut(a.Command, " ")
	_, argumentsB, _ := strings.Cut(b.Command, " ")
	// Equal arguments are shown differently if a file was there in only one run.
	if !c.shareKey || a.measured.Filtered.Arguments != b.measured.Filtered.Arguments {
		c.noteFiltered(OfArguments, "", argumentsA, argumentsB)
	}
	builds := Both(runs, run.builds)
	for _, name := range keysOf(builds.A, builds.B) {
		c.noteKnown(OfBuild, name, builds.A[name], builds.B[name])
	}
	c.noteKnown(OfLibrary, "", a.Library, b.Library)
	c.noteKnown(OfTransport, "", a.Settings.Transport, b.Settings.Transport)
	c.noteSettings(runs)
	c.note(OfTrace, "", a.Trace != nil, b.Trace != nil)
	c.noteNames(OfModules, a.Settings.Modules, b.Settings.Modules)
	if a.MeasuredRanks >= a.Ranks && b.MeasuredRanks >= b.Ranks {
		c.note(OfNodeCount, "", a.Nodes, b.Nodes)
		c.noteNames(OfNodes, a.nodes(), b.nodes())
		if a.Ranks == b.Ranks && a.Nodes == b.Nodes {
			c.note(OfNeighbours, "", a.neighbours(), b.neighbours())
		}
	}
	if a.Usage != nil && b.Usage != nil {
		c.noteUsage(runs)
	}
	return c
}

// builds has the start of the build id of each file that calls MPI. The program's has no name.
func (r run) builds() map[string]string {
	const shown = 10
	ids := map[string]string{}
	for _, site := range r.measured.Sites() {
		name := filepath.Base(site.Module)
		if site.Module == r.measured.Executable {
			name = ""
		}
		ids[name] = max(ids[name], site.BuildID[:min(shown, len(site.BuildID))])
	}
	return ids
}

func (c *changeList) noteSettings(runs Pair[run]) {
	a, b := runs.A.Settings, runs.B.Settings
	tables := Both(runs, func(r run) map[string]string {
		table := map[string]string{}
		maps.Copy(table, r.Settings.Forced)
		maps.Copy(table, r.Settings.Control)
		maps.Copy(table, r.Settings.EagerLimits)
		return table
	})
	// A library's variables can be held only against the same library's, and only if MPI_T was read in both runs.
	read := Both(runs, func(r run) bool { return len(r.measured.Settings.EagerLimits)+len(r.measured.Settings.Control) > 0 })
	families := Both(runs, func(r run) string { return strings.TrimRight(r.Library, "0123456789.") })
	told := map[string]bool{}
	for _, name := range keysOf(tables.A, tables.B) {
		valueA, inA := tables.A[name]
		valueB, inB := tables.B[name]
		// A default that only one run shows belongs to a transport that only it has.
		if read.A && read.B && families.A == families.B && (inA && inB || a.Forced[name]+b.Forced[name] != "") {
			told[name] = c.noteFiltered(OfSetting, name, valueA, valueB)
		}
	}
	for _, name := range keysOf(a.Environment, b.Environment) {
		if !told[strings.TrimPrefix(name, "OMPI_MCA_")] {
			c.noteFiltered(OfSetting, name, a.Environment[name], b.Environment[name])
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

func (r run) neighbours() (ranks []int) {
	for _, rank := range r.PerRank {
		if rank.Node == r.PerRank[0].Node {
			ranks = append(ranks, rank.Rank)
		}
	}
	return ranks
}

func (c *changeList) noteUsage(runs Pair[run]) {
	const leastQueued, leastSeconds = 0.25, 0.1
	a, b := runs.A, runs.B
	c.note(OfCPUs, "", a.Usage.AllowedCPUs.Max, b.Usage.AllowedCPUs.Max)
	if a.Uses.OpenMP || b.Uses.OpenMP {
		c.note(OfThreads, "", a.Usage.Threads.Max, b.Usage.Threads.Max)
	}
	queued := Both(runs, func(r run) float64 { return r.Usage.QueuedShare })
	if math.Abs(Growth(queued)) > leastQueued && min(a.Seconds, b.Seconds) > leastSeconds {
		c.note(OfContention, "", queued.A, queued.B)
	}
}

// suspects are a few changes of some kinds, in the order of the kinds.
func (m match) suspects(kinds ...Subject) (found []Change) {
	const most = 3
	for _, kind := range kinds {
		for _, change := range m.changes.all {
			if change.Subject.Kind() == kind && len(found) < most {
				found = append(found, change)
			}
		}
	}
	return found
}
