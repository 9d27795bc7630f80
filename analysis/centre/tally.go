package centre

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"time"

	"commprof/analysis/ledger"
)

// Tally sums records as they stream by. Its memory grows with the names in them, not with their number.
type Tally struct {
	query                          Query
	total                          totals
	time                           ledger.Time
	mpiCoreSeconds                 float64
	groups, findings               table[string, totals]
	days                           table[int64, totals]
	functions, libraries, bindings table[string, useSums]
	nodes                          table[string, nodeSums]
	allJobs, fabricSeen            bool
}

// table makes each entry when it is first asked for.
type table[Key comparable, Entry any] map[Key]*Entry

func (t *table[Key, Entry]) at(key Key) *Entry {
	entry := (*t)[key]
	if entry == nil {
		if entry = new(Entry); *t == nil {
			*t = table[Key, Entry]{}
		}
		(*t)[key] = entry
	}
	return entry
}

// NewTally starts a summary of all jobs, or else of one user's, which says nothing about nodes.
func NewTally(query Query, allJobs bool) *Tally { return &Tally{query: query, allJobs: allJobs} }

// Add counts one job.
func (t *Tally) Add(r *Record) {
	day := DayOf(time.Unix(r.End, 0)).Unix()
	spent := r.Time()
	job := totals{r.Sums, bucketSumsOf(spent)}
	t.total.add(&job)
	t.time.Add(spent)
	t.days.at(day).add(&job)
	if t.query.By != ByFinding {
		t.groups.at(r.nameBy(t.query.By)).add(&job)
	}
	for _, loss := range r.Details.Losses {
		alone := job
		alone.LostCoreSeconds = loss.CoreSeconds
		t.findings.at(loss.Finding).add(&alone)
	}
	if len(r.Details.Losses) == 0 {
		t.findings.at(r.TopFinding).add(&job)
	}
	if r.MPIJobs > 0 {
		t.addToCensus(r)
	}
	if t.allJobs {
		t.addToNodes(r, day)
	}
}

func (r *Record) nameBy(by Dimension) string {
	switch by {
	case ByUser:
		return cmp.Or(r.User, strconv.FormatUint(uint64(r.UID), 10))
	case ByAccount:
		return r.Account
	case ByPartition:
		return r.Partition
	case ByLibrary:
		return r.Library
	case ByPattern:
		return r.Pattern
	default:
		return r.Application
	}
}

// Summary divides the sums and ranks them.
func (t *Tally) Summary() *Summary {
	s := &Summary{
		Schema: Schema, Query: t.query, AllJobs: t.allJobs, Total: t.total.figures(), Time: t.time,
		Groups: ranked(t.groups), Findings: ranked(t.findings), Days: []DayFigures{}, NotMeasured: []Note{},
		Functions: t.functionUses(), Libraries: t.uses(t.libraries), Bindings: t.uses(t.bindings),
	}
	if t.query.By == ByFinding {
		s.Groups = s.Findings
	}
	for _, day := range slices.Sorted(maps.Keys(t.days)) {
		s.Days = append(s.Days, DayFigures{time.Unix(day, 0).UTC(), t.days[day].figures()})
	}
	if s.AllJobs {
		s.Health = t.health()
	}
	return s
}

func ranked(sums table[string, totals]) []Group {
	groups := make([]Group, 0, len(sums))
	for _, name := range slices.SortedFunc(maps.Keys(sums), func(a, b string) int {
		return cmp.Or(cmp.Compare(sums[b].LostCoreSeconds, sums[a].LostCoreSeconds),
			cmp.Compare(sums[b].CoreSeconds, sums[a].CoreSeconds), cmp.Compare(a, b))
	}) {
		groups = append(groups, Group{name, sums[name].figures()})
	}
	return groups
}
