package comparison

import (
	"errors"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/compare"
	"commprof/analysis/summary"
	"commprof/test/wordingtest"
)

func change(subject compare.Subject, name string, a, b any) compare.Change {
	return compare.Change{Subject: subject, Name: name, Pair: compare.Pair[any]{A: a, B: b}}
}

func TestEachChangeIsWorded(t *testing.T) {
	many, one := compare.Names{Own: strings.Fields("a b c d e f")}, compare.Names{Own: []string{"n7"}, Common: 1}
	for want, change := range map[string]compare.Change{
		"arguments (A: none, B: -v)":                        change(compare.OfArguments, "", "", "-v"),
		"the changed arguments":                             change(compare.OfArguments, "", "", strings.Repeat("-v ", 20)),
		"a new build of the program":                        change(compare.OfBuild, "", "aa", "bb"),
		"a new build of libm.so":                            change(compare.OfBuild, "libm.so", "aa", "bb"),
		"UCX_TLS (A: not set, B: tcp)":                      change(compare.OfSetting, "UCX_TLS", "", "tcp"),
		"commprof's trace (A: off, B: on)":                  change(compare.OfTrace, "", false, true),
		"nodes (A: a, b, c, d, 2 more, B: none)":            change(compare.OfNodes, "", many, compare.Names{}),
		"modules (A: a, b, c, d, e, f, B: n7, 1 in common)": change(compare.OfModules, "", many, one),
		"ranks on rank 0's node (A: 0-2, B: 0, 2)":          change(compare.OfNeighbours, "", []int{0, 1, 2}, []int{0, 2}),
		"threads of a rank (A: 1, B: 4)":                    change(compare.OfThreads, "", 1.0, 4.0),
		"time waiting for a CPU (A: 0%, B: 50%)":            change(compare.OfContention, "", 0.0, 0.5),
	} {
		if got := asSuspect(change); got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestEachKindOfEvidenceIsWorded(t *testing.T) {
	went, place := compare.Pair[float64]{A: 1, B: 2}, &summary.Place{Function: "f", File: "/src/a.c", Line: 7}
	for want, part := range map[string]compare.Part{
		"Late ranks. In B, ranks 2-3 on n1 spent 2.00 s outside MPI, and the median rank 1.00 s: load imbalance. " +
			"The others waited in MPI_Barrier at a.c:7 in f. A did not run on n1.": {
			Cause: compare.Imbalance, Ranks: []int{2, 3}, Call: "MPI_Barrier", Place: place,
			Evidence: compare.Lateness{Most: 2, Median: 1, Node: "n1", NewNode: true},
		},
		"Slower calls. MPI_Send: the same number of calls, and the time of each went from 1.00 s to 2.00 s. " +
			"The change looks like waiting, as for ranks that take turns to be late, or a busy network.": {
			Cause: compare.CallSpeed, Call: "MPI_Send",
			Evidence: compare.CallChange{Measure: compare.SecondsOfCall, Went: went, Waiting: true},
		},
		"Uneven ends. Ranks were killed, and the wait for the last rank to end went from 1.00 s to 2.00 s.": {
			Cause: compare.CallSpeed, Evidence: compare.CallChange{Measure: compare.SecondsToEnd, Went: went, Killed: true},
		},
		"More messages. MPI_Send at several places: a rank's calls went from 1 to 2.": {
			Cause: compare.CallCount, Call: "MPI_Send", Several: true,
			Evidence: compare.CallChange{Measure: compare.CallsOfRank, Went: went, PointToPoint: true},
		},
		"More computation. The mean rank's time outside MPI went from 1.00 s to 2.00 s. Most of the change is in the region solve.": {
			Cause: compare.Computation, Evidence: compare.Work{Outside: went, Region: "solve"},
		},
		"Longer pauses. The time for which MPI_Pcontrol had switched profiling off went from 1.00 s to 2.00 s.": {
			Cause: compare.Paused, Evidence: went,
		},
		"Only in A. Only A has 2 runs of pre on 1 rank.": {
			Cause: compare.Runs, Seconds: -1, Program: "pre", Evidence: compare.RunCounts{Pair: compare.Pair[int]{A: 2}, Ranks: 1},
		},
		"More runs. The number of runs went from 1 to 2.": {
			Cause: compare.Runs, Evidence: compare.RunCounts{Pair: compare.Pair[int]{A: 1, B: 2}},
		},
	} {
		if got := partOf(part); got.Title+". "+got.Text != want {
			t.Errorf("got %q and %q, want %q", got.Title, got.Text, want)
		}
	}
}

func TestWhatAJobLacksIsSaid(t *testing.T) {
	sides := compare.Pair[compare.Side]{A: compare.Side{KilledRanks: 1, CutShort: true}, B: compare.Side{MissingRanks: 2}}
	got := JSONOf(&compare.Comparison{Pair: sides, Programs: []compare.Program{{}}}).Cautions
	if !slices.Equal(got, []string{
		"A was cut short: 1 rank never reached MPI_Finalize. Its figures cover only the work that it did.",
		"B lacks the figures of 2 ranks, which may be where the cause lies.",
	}) {
		t.Errorf("%q", got)
	}
}

// anyComparison has a part of each cause, and chooses all else by lot.
func anyComparison(lots *rand.Rand) *compare.Comparison {
	coin, few := func() bool { return lots.IntN(2) == 0 }, func() float64 { return float64(lots.IntN(3)) }
	pair := func() compare.Pair[float64] { return compare.Pair[float64]{A: few(), B: few()} }
	name := func() string { return []string{"", "x"}[lots.IntN(2)] }
	side := func() compare.Side {
		s := compare.Side{Seconds: 1 + few(), Runs: lots.IntN(3), Running: coin(), Complete: coin(), Job: summary.Job{State: "TIMEOUT"}}
		s.KilledRanks, s.MissingRanks = lots.IntN(2), lots.IntN(2)
		s.CutShort = s.KilledRanks > 0 || s.Running || coin()
		return s
	}
	call := func(measures ...compare.Measure) any {
		return compare.CallChange{
			Measure: measures[lots.IntN(len(measures))], Went: pair(), Calls: pair(), PointToPoint: coin(), Waiting: coin(), Killed: coin(),
		}
	}
	c := &compare.Comparison{
		Verdict: []compare.Verdict{compare.Slower, compare.Faster, compare.Same, compare.Unknown}[lots.IntN(4)],
		Pair:    compare.Pair[compare.Side]{A: side(), B: side()},
		Noise:   compare.Noise{Tolerance: compare.Tolerance{Exact: coin()}, Floor: few(), Queued: few(), Drift: few(), Unplaced: few()},
	}
	work := compare.Work{Outside: pair(), InProportion: coin(), Region: name(), Asleep: coin()}
	if c.WholeJobs = coin(); coin() {
		c.Uncounted, work.Summed = new(pair()), &work.Outside
		c.Programs = []compare.Program{{Name: compare.Pair[string]{A: "x", B: name()}}}
	}
	c.Parts = []compare.Part{
		{Cause: compare.WithinNoise},
		{Cause: compare.Others},
		{Cause: compare.Computation, Evidence: work},
		{Cause: compare.Imbalance, Evidence: compare.Lateness{Most: 2, Node: name(), NewNode: coin()}, Call: name()},
		{Cause: compare.CallCount, Evidence: call(compare.CallsOfRank, compare.MessagesOfRank)},
		{Cause: compare.MessageSize, Evidence: call(compare.BytesOfCall, compare.BytesOfMessage)},
		{Cause: compare.CallSpeed, Evidence: call(compare.SecondsOfCall, compare.SecondsOfRank, compare.SecondsToEnd)},
		{Cause: compare.Paused, Evidence: pair()},
		{Cause: compare.Runs, Evidence: compare.RunCounts{Pair: compare.Pair[int]{B: 2}, Ranks: lots.IntN(2)}},
	}[:1+8*lots.IntN(2)]
	for i := range c.Parts {
		c.Parts[i].Seconds, c.Parts[i].Ranks = few()-1, []int{1, 2}[:1+lots.IntN(2)]
	}
	return c
}

func TestAllWordsCanBeSaid(t *testing.T) {
	wordingtest.Watch(t, &book)
	lots := rand.New(rand.NewPCG(1, 2))
	for range 200 {
		c := anyComparison(lots)
		_, err := book.Say("comparison", c)
		for _, part := range c.Parts {
			_, failure := book.Say(string(part.Cause), part)
			err = errors.Join(err, failure)
		}
		if err != nil {
			t.Fatal(err)
		}
	}
}
