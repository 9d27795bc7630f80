package compare_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/compare"
	"commprof/profile"
	"commprof/profile/withhold"
)

// shape is a run whose ranks compute, exchange messages, and then wait for each other in a reduction.
type shape struct {
	work           []float64 // seconds, by rank
	messages, size uint64
	perMessage     float64
	function       string // that exchanges
	build          string
	offset         uint64
	edit           func(*profile.World)
}

func usual() shape {
	return shape{
		work: []float64{10, 10, 10, 10}, messages: 1000, size: 100, perMessage: 0.002, function: "exchange", build: "aa", offset: 16,
	}
}

func with(change func(*shape)) shape {
	s := usual()
	change(&s)
	return s
}

func duration(seconds float64) time.Duration { return time.Duration(seconds * 1e9) }

func (s shape) world() *profile.World {
	w := &profile.World{Size: len(s.work), Program: "app", Executable: "/app", Command: "app", Library: "Open MPI v4.1.4"}
	cell := func(call, family, function string, offset uint64) profile.Cell {
		site := profile.Site{Module: "/app", BuildID: s.build, Offset: offset, Function: function}
		return profile.Cell{CellKey: profile.CellKey{Call: call, Family: family, Site: site, SizeClass: 5}, Fastest: time.Microsecond}
	}
	sends, sums := cell("MPI_Sendrecv", profile.FamilySend, s.function, s.offset),
		cell("MPI_Allreduce", profile.FamilyCollective, "residual", s.offset+8)
	sending, most := duration(float64(s.messages)*s.perMessage), slices.Max(s.work)
	for rank, work := range s.work {
		waiting := duration(most - work + 0.1)
		w.Ranks = append(w.Ranks, profile.Rank{
			Rank: rank, Node: fmt.Sprint("n", rank/2), Finished: true, Run: duration(work) + sending + waiting, MPI: sending + waiting,
			Calls: []profile.CallTotal{{Call: sums.Call, Count: 10, Time: waiting}, {Call: sends.Call, Count: s.messages, Time: sending}},
			Peers: []profile.Peer{{To: (rank + 1) % w.Size, Messages: s.messages, Bytes: s.messages * s.size}},
		})
		sends.Count, sends.Bytes, sends.Time = sends.Count+s.messages, sends.Bytes+s.messages*s.size, sends.Time+sending
		sums.Count, sums.Bytes, sums.Time = sums.Count+10, sums.Bytes+80, sums.Time+waiting
	}
	if w.Cells = []profile.Cell{sends, sums}; s.edit != nil {
		s.edit(w)
	}
	return w
}

func input(shapes ...shape) compare.Input {
	p := &profile.Profile{}
	for _, s := range shapes {
		p.Worlds = append(p.Worlds, s.world())
	}
	return compare.Input{Name: "job", Profile: p}
}

func compared(a, b compare.Input) *compare.Comparison {
	return compare.Of(compare.Pair[compare.Input]{A: a, B: b}, compare.ToleranceOf(nil, nil))
}

func brief(c *compare.Comparison) string {
	parts := []string{string(c.Verdict)}
	for _, part := range c.Parts {
		if math.Abs(part.Seconds) > 0.005 {
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("%s %+.2f %s", part.Cause, part.Seconds, part.Call)))
		}
	}
	return strings.Join(parts, "; ")
}

func works(seconds ...float64) shape { return with(func(s *shape) { s.work = seconds }) }

func killed(s shape) shape {
	s.edit = func(w *profile.World) { w.Ranks[0].Finished = false }
	return s
}

func named(program string, s shape) shape {
	s.edit = func(w *profile.World) { w.Program = program }
	return s
}

func TestEachCauseGetsItsTime(t *testing.T) {
	for name, c := range map[string]struct {
		a, b compare.Input
		want string
	}{
		"nothing":         {input(usual()), input(usual()), "same"},
		"jitter":          {input(usual()), input(works(10.2, 9.9, 10.4, 10)), "same; noise +0.40"},
		"all compute":     {input(usual()), input(works(13, 13, 13, 13)), "slower; computation +3.00"},
		"one rank":        {input(usual()), input(works(10, 10, 13, 10)), "slower; imbalance +3.00 MPI_Allreduce"},
		"one rank of two": {input(works(10, 10)), input(works(10, 13)), "slower; imbalance +3.00 MPI_Allreduce"},
		"work moved":      {input(usual()), input(works(9, 9, 9, 13)), "slower; imbalance +3.00 MPI_Allreduce"},
		"uneven, doubled": {input(works(5, 5, 5, 10)), input(works(10, 10, 10, 20)), "slower; computation +10.00"},
		"uneven, all add": {input(works(5, 5, 5, 10)), input(works(8, 8, 8, 13)), "slower; computation +3.00"},
		"slack is used":   {input(works(5, 5, 5, 10)), input(works(5, 8, 5, 10)), "same"},
		"balanced":        {input(works(10, 10, 13, 10)), input(usual()), "faster; imbalance -3.00 MPI_Allreduce"},
		"more messages": {input(usual()), input(with(func(s *shape) { s.messages = 2500 })),
			"slower; call-count +3.00 MPI_Sendrecv"},
		"larger messages": {input(usual()), input(with(func(s *shape) {
			s.size, s.perMessage = 1e6,
				0.005
		})), "slower; message-size +3.00 MPI_Sendrecv"},
		"slower messages": {input(usual()), input(with(func(s *shape) { s.perMessage = 0.005 })),
			"slower; call-speed +3.00 MPI_Sendrecv"},
		"the machine drifts": {input(usual()), input(with(func(s *shape) { s.perMessage = 0.0035 })), "same; noise +1.50"},
		"as much after a build": {input(usual()), input(with(func(s *shape) {
			s.perMessage, s.build = 0.0035,
				"bb"
		})), "slower; call-speed +1.50 MPI_Sendrecv"},
		"a drift the other way": {input(usual()), input(with(func(s *shape) {
			s.work, s.perMessage = []float64{12, 12, 12, 12},
				0.001
		})), "slower; computation +2.00; call-speed -1.00 MPI_Sendrecv"},
		"few more and slower": {input(usual()), input(with(func(s *shape) {
			s.messages, s.perMessage = 1010,
				0.005
		})), "slower; call-speed +3.05 MPI_Sendrecv"},
		"three at once": {
			input(usual()), input(with(func(s *shape) { s.work, s.messages = []float64{11, 11, 13, 11}, 2500 })),
			"slower; call-count +3.00 MPI_Sendrecv; imbalance +2.00 MPI_Allreduce; computation +1.00",
		},
		"cancelling": {
			input(usual()), input(with(func(s *shape) { s.work, s.messages = []float64{7, 7, 7, 7}, 2600 })),
			"same; call-count +3.20 MPI_Sendrecv; computation -3.00",
		},
		"cancelled by small parts": {
			input(usual()), input(named("post", with(func(s *shape) {
				s.work, s.messages = []float64{2.1},
					0
			})), with(func(s *shape) { s.work, s.messages = []float64{8.8, 8.8, 8.8, 8.8}, 500 })),
			"same; runs +2.20; computation -1.20; others -1.00",
		},
		"twice the ranks": {input(works(10, 10)), input(works(5, 5, 5, 5)), "faster; computation -5.00"},
		"another run":     {input(usual()), input(usual(), usual()), "slower; runs +12.10"},
		"another program": {input(usual()), input(named("post", works(1)), usual()), "slower; runs +3.10"},
		"another order": {input(named("pre", works(1)), usual()),
			input(works(13, 13, 13, 13), named("pre", works(1))), "slower; computation +3.00"},
		"renamed":         {input(usual()), input(named("app2", works(13, 13, 13, 13))), "slower; computation +3.00"},
		"killed early":    {input(usual()), input(killed(works(5, 5, 5, 5))), "unknown; computation -5.00"},
		"killed late":     {input(usual()), input(killed(works(13, 13, 13, 13))), "slower; computation +3.00"},
		"killed baseline": {input(killed(usual())), input(works(13, 13, 13, 13)), "unknown; computation +3.00"},
	} {
		if got := brief(compared(c.a, c.b)); got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}

func TestLateRanksAreNamed(t *testing.T) {
	part := compared(input(usual()), input(works(10, 10, 14, 14.1))).Parts[0]
	if !slices.Equal(part.Ranks, []int{2, 3}) || part.Evidence.(compare.Lateness).Node != "n1" || part.Function != "residual" {
		t.Errorf("%+v", part)
	}
}

func TestWaitingIsToldFromSlowerTransfer(t *testing.T) {
	waits := func(fastest time.Duration) bool {
		run := func(perMessage float64, fastest time.Duration) compare.Input {
			return input(with(func(s *shape) {
				s.perMessage, s.edit = perMessage, func(w *profile.World) { w.Cells[0].Floor, w.Cells[0].SizeClass = 4000*fastest, 25 }
			}))
		}
		return compared(run(0.002, 2*time.Millisecond), run(0.005, fastest)).Parts[0].Evidence.(compare.CallChange).Waiting
	}
	if some, all := waits(2*time.Millisecond), waits(5*time.Millisecond); !some || all {
		t.Errorf("it looks like waiting if some calls are slower: %v; if all are: %v", some, all)
	}
}

func TestAKilledRankIsNotSaidToWaitInFinalize(t *testing.T) {
	b := with(func(s *shape) {
		s.edit = func(w *profile.World) {
			w.Ranks[0].Finished, w.Ranks[1].Run, w.Ranks[1].MPI = false, w.Ranks[1].Run+time.Minute, w.Ranks[1].MPI+time.Minute
		}
	})
	if part := compared(input(usual()), input(b)).Parts[0]; part.Call != "" || !part.Evidence.(compare.CallChange).Killed {
		t.Errorf("%+v", part)
	}
}

// The last part is what is left, so it would hide any time that the others lose.
func TestPartsAddUpWithNothingLeft(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	job := func() compare.Input {
		s := with(func(s *shape) {
			s.work, s.messages, s.perMessage = make([]float64, 1+random.IntN(6)), random.Uint64N(3000), random.Float64()/100
		})
		for rank := range s.work {
			s.work[rank] = 20 * random.Float64()
		}
		s.edit = func(w *profile.World) {
			for i := range w.Ranks {
				w.Ranks[i].Run += duration(random.Float64())
				w.Ranks[i].Paused = duration(float64(s.messages % 2))
			}
			w.Cells[0].Time *= time.Duration(1 + random.IntN(2)) // as with threads
		}
		return input(slices.Repeat([]shape{s}, 1+random.IntN(3))...)
	}
	for range 500 {
		a, b := job(), job()
		c := compared(a, b)
		var sum float64
		for _, part := range compare.EveryPart(a, b) {
			sum += part.Seconds
		}
		if math.Abs(sum-c.Difference) > 1e-6 {
			t.Fatalf("the parts add up to %v, and the difference is %v", sum, c.Difference)
		}
	}
}

func TestSitesSurviveARebuild(t *testing.T) {
	strip := func(w *profile.World) { w.Cells[0].Site.Function, w.Cells[1].Site.Function = "", "" }
	stripped := with(func(s *shape) { s.edit = strip })
	inPython := with(func(s *shape) {
		s.edit = func(w *profile.World) {
			w.Cells[0].Site.Module, w.Cells[1].Site.Module = "/mpi4py/MPI.so", "/mpi4py/MPI.so"
		}
	})
	for name, c := range map[string]struct {
		a, b shape
		want string
	}{
		"in mpi4py":         {inPython, inPython, "mpi4py"},
		"moved":             {usual(), with(func(s *shape) { s.build, s.offset = "bb", 800 }), "exchange"},
		"cloned":            {usual(), with(func(s *shape) { s.build, s.function = "bb", "exchange.constprop.0.isra.0" }), "exchange"},
		"inlined":           {usual(), with(func(s *shape) { s.build, s.function = "bb", "main" }), "main exchange"},
		"stripped":          {usual(), stripped, "exchange"},
		"both stripped":     {stripped, stripped, "app+0x10"},
		"stripped, rebuilt": {stripped, with(func(s *shape) { s.build, s.offset, s.edit = "bb", 32, strip }), "app+0x20 app+0x10"},
	} {
		c.b.perMessage = 0.005
		result := compared(input(c.a), input(c.b))
		sites := result.Programs[0].Sites
		if got := strings.TrimSpace(sites[0].Function + " " + sites[0].Former); len(sites) != 2 ||
			got != c.want || brief(result) != "slower; call-speed +3.00 MPI_Sendrecv" {
			t.Errorf("%s: %d sites, the first %q; %s", name, len(sites), got, brief(result))
		}
	}
}

func TestChangesAreListedAndSuspected(t *testing.T) {
	settings := func(limit string, environment map[string]string) profile.Settings {
		return profile.Settings{EagerLimits: map[string]string{"btl_tcp_eager_limit": limit}, Environment: environment}
	}
	a := with(func(s *shape) { s.edit = func(w *profile.World) { w.Settings = settings("65536", nil) } })
	b := with(func(s *shape) {
		s.perMessage, s.build = 0.005, "bb"
		s.edit = func(w *profile.World) {
			w.Settings = settings("64", map[string]string{"OMPI_MCA_btl_tcp_eager_limit": "64", "UCX_TLS": "tcp"})
			w.Library, w.Command, w.Ranks[2].Node, w.Ranks[3].Node = "Open MPI v4.1.6", "app -v", "n7", "n7"
			w.Ranks[0].Trace = &profile.Trace{End: profile.TraceWhole}
		}
	})
	listed := func(c *compare.Comparison) (list []string) {
		for _, change := range c.Programs[0].Changes {
			list = append(list, fmt.Sprintf("%s %s: %v > %v", change.Subject, change.Name, change.A, change.B))
		}
		return list
	}
	result := compared(input(a), input(b))
	if difference := cmp.Diff([]string{
		"arguments :  > -v", "build : aa > bb", "library : Open MPI v4.1.4 > Open MPI v4.1.6",
		"setting btl_tcp_eager_limit: 65536 > 64", "setting UCX_TLS:  > tcp", "setting/trace : false > true", "nodes : {[n1] 1} > {[n7] 1}",
	}, listed(result)); difference != "" {
		t.Error(difference)
	}
	if suspects := result.Parts[0].Suspects; len(suspects) != 3 || suspects[1].Name != "btl_tcp_eager_limit" {
		t.Errorf("suspects: %v", suspects)
	}
	if unread := listed(compared(input(a), input(usual()))); unread != nil {
		t.Errorf("settings that were not read count as changed: %q", unread)
	}
}

func TestMatrixHoldsOnlyWhatIsKnownToDiffer(t *testing.T) {
	b := with(func(s *shape) {
		s.edit = func(w *profile.World) {
			w.Ranks[0].Peers[0].To, w.Ranks[1].Peers[0].To, w.Ranks = 2, profile.PeerOther, w.Ranks[:3]
		}
	})
	var got []string
	for _, edge := range compared(input(usual()), input(b)).Programs[0].Matrix {
		got = append(got, fmt.Sprint(edge.From, edge.To, edge.MoreBytes()))
	}
	if !slices.Equal(got, []string{"0 1 -100000", "0 2 100000"}) {
		t.Errorf("%q", got)
	}
	if matrix := compared(input(usual()), input(works(1, 1))).Programs[0].Matrix; matrix != nil {
		t.Errorf("ranks were paired across sizes: %v", matrix)
	}
}

func TestTimelinesGetOneStep(t *testing.T) {
	timed := func(step time.Duration) compare.Input {
		return input(with(func(s *shape) {
			s.edit = func(w *profile.World) {
				w.Ranks[0].Timeline = profile.RankTimeline{Step: step, InMPI: []byte{0, 250, 250, 250}}
			}
		}))
	}
	both := compared(timed(profile.FinestStep), timed(2*profile.FinestStep)).Programs[0].Timeline
	if both.A.StepSeconds != 0.2 || both.B.StepSeconds != 0.2 || len(both.A.InMPI) != 2 ||
		*both.A.Rows[0].InMPI[0] != 0.5 || len(both.B.InMPI) != 4 {
		t.Errorf("%+v and %+v", both.A, both.B)
	}
}

func TestWaitingForACPUWidensTheNoiseOnlySoFar(t *testing.T) {
	disturbed := func(extra float64) string {
		s := works(10+extra, 10+extra, 10+extra, 10+extra)
		s.edit = func(w *profile.World) {
			w.Ranks[0].Usage = profile.Usage{Span: time.Minute, MainQueued: duration(extra)}
		}
		return string(compared(input(usual()), input(s)).Verdict)
	}
	if slightly, badly := disturbed(1.5), disturbed(5); slightly != "same" || badly != "slower" {
		t.Errorf("%s and %s", slightly, badly)
	}
}

func TestWithheldValuesDifferOnlyWhereThatIsKnown(t *testing.T) {
	run := func(key, password string, isThere bool) compare.Input {
		return input(with(func(s *shape) {
			s.edit = func(w *profile.World) {
				w.Launch = &profile.Launch{Words: []string{"app", "out.dat", password}, Directory: "/run1"}
				w.Settings.Environment = map[string]string{"UCX_PASS": password}
				*w = *withhold.New(func() []byte { return []byte(key) }, nil).World(w, map[string]bool{"/run1/out.dat": isThere})
			}
		}))
	}
	for what, c := range map[string]struct {
		other    compare.Input
		changes  int
		withheld bool
	}{
		"the same":            {run("ours", "a", true), 0, false},
		"a file that is gone": {run("ours", "a", false), 0, false},
		"another value":       {run("ours", "b", true), 2, false},
		"another key":         {run("theirs", "a", false), 0, true},
	} {
		if got := compared(run("ours", "a", true), c.other).Programs[0]; len(got.Changes) != c.changes || got.Withheld != c.withheld {
			t.Errorf("%s: %v, %v", what, got.Changes, got.Withheld)
		}
	}
}

func TestASuspensionThatNoOneSawIsNoSlowdown(t *testing.T) {
	paused := input(works(40, 40, 40, 40))
	paused.Profile.Job.Suspended = 30 * time.Second
	if c := compared(input(usual()), paused); c.Verdict != compare.Same {
		t.Error(brief(c))
	}
}
