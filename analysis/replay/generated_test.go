package replay

import (
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"
	"time"

	"commprof/analysis/machine"
	"commprof/internal/units"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/test/synthetic"
)

// execution makes up a run as a real library might make it. It knows the true times, and follows the ideal ones by their definition.
type execution struct {
	*rand.Rand
	quirks     bool // with what leaves the ideal time open: large eager sends, collectives that some leave early, spinning
	ranks      []executed
	later      []func() // the second halves of what was started
	serial     int
	lateSender time.Duration
}

type executed struct {
	events   events
	start    time.Duration
	now      stamp
	compute  time.Duration // of the call that was entered
	requests int
}

type stamp struct{ real, ideal time.Duration }

func (e *execution) upTo(most time.Duration) time.Duration {
	return 1 + time.Duration(e.Int64N(int64(most)))
}

func (e *execution) enter(rank int) stamp {
	r := &e.ranks[rank]
	r.compute = e.upTo(us << e.IntN(10))
	r.now = stamp{r.now.real + r.compute, r.now.ideal + r.compute}
	return r.now
}

func (e *execution) leave(rank int, name string, needs []stamp, actions ...trace.Action) {
	r := &e.ranks[rank]
	entry := r.now
	for _, need := range needs {
		r.now = stamp{max(r.now.real, need.real+e.upTo(5*us)), max(r.now.ideal, need.ideal)}
	}
	r.now.real += e.upTo(us)
	event := lasting(r.now.real-entry.real, call(name, r.compute, actions...))
	event.Place.Site = profile.Site{Function: "f", Line: 1 + e.IntN(4)}
	if name == "Recv" {
		e.lateSender += max(0, needs[0].real-entry.real)
	}
	if len(actions) == 0 {
		r.now.ideal += event.Time
	}
	if name == "Wait" && e.quirks && e.IntN(2) == 0 {
		polls := trace.Event{Place: call("Test", 0).Place, Polls: 1 + uint64(event.Time), Between: event.Time / 4, Time: event.Time / 2}
		polls.Compute, event.Compute, event.Time = event.Compute+polls.Between, 0, event.Time-polls.Between-polls.Time
		r.events = append(r.events, polls)
	}
	r.events = append(r.events, event)
}

// start returns the wait for the request.
func (e *execution) start(rank int, action trace.Action) (entry stamp, wait func(needs ...stamp)) {
	e.ranks[rank].requests++
	request := e.ranks[rank].requests
	entry = e.enter(rank)
	e.leave(rank, "Start", nil, as(request, action))
	return entry, func(needs ...stamp) {
		e.enter(rank)
		e.leave(rank, "Wait", needs, complete(request))
	}
}

func (e *execution) message() {
	e.serial++
	a, b := e.IntN(len(e.ranks)), e.IntN(len(e.ranks))
	out, in := tagged(e.serial, to(b, e.Uint64N(1000))), tagged(e.serial, from(a))
	switch kind := e.IntN(5); {
	case kind == 0 && a != b:
		out.Sent += 1 << 20
		both := []stamp{e.enter(a), e.enter(b)}
		e.leave(a, "Send", both, out)
		e.leave(b, "Recv", both, in)
	case kind == 1:
		out.Mode = trace.Synchronous
		posted, received := e.start(b, in)
		sent, delivered := e.start(a, out)
		e.later = append(e.later, func() { delivered(posted) }, func() { received(sent) })
	case kind == 2:
		_, _ = e.start(a, out)
		e.enter(a)
		e.leave(a, "Request_free", nil, as(e.ranks[a].requests, trace.Action{Kind: trace.Release})) // and never received
	default:
		if e.quirks {
			out.Sent <<= e.IntN(12)
		}
		sent := e.enter(a)
		e.leave(a, "Send", nil, out)
		e.later = append(e.later, func() {
			e.enter(b)
			e.leave(b, "Recv", []stamp{sent}, in)
		})
	}
}

func (e *execution) collective() {
	stride := 1 + e.IntN(3)
	var members []int
	for rank := e.IntN(min(stride, len(e.ranks))); rank < len(e.ranks); rank += stride {
		members = append(members, rank)
	}
	operations, bytes := []string{"barrier", "allreduce", "bcast", "reduce"}, uint64(8)
	if e.quirks {
		operations, bytes = append(operations, "scan", "alltoallv", "create"), []uint64{0, 8, 1 << 20}[e.IntN(3)]
	}
	operation, root, blocking := operations[e.IntN(len(operations))], e.IntN(len(members)), e.IntN(3) > 0
	action := together(operation, len(members), trace.NoPeer, bytes, bytes)
	if action.Comm = uint64(10*stride + members[0]); operation == "bcast" || operation == "reduce" {
		action.Peer = int32(members[root])
	}
	entries, waits := make([]stamp, len(members)), make([]func(...stamp), len(members))
	for i, rank := range members {
		if blocking {
			entries[i] = e.enter(rank)
		} else {
			entries[i], waits[i] = e.start(rank, action)
		}
	}
	for i, rank := range members {
		needs := needed(operation, bytes, entries, i, root)
		if blocking {
			e.leave(rank, "Collective", needs, action)
		} else {
			e.later = append(e.later, func() { waits[i](needs...) })
		}
	}
}

func needed(operation string, bytes uint64, entries []stamp, member, root int) []stamp {
	switch {
	case operation == "barrier":
	case bytes == 0, operation == "reduce" && member != root:
		return nil
	case operation == "bcast":
		return entries[root : root+1]
	case operation == "scan":
		return entries[:member]
	case operation == "alltoallv":
		return entries[member/2 : member]
	}
	return entries
}

func execute(seed uint64, steps int, quirks bool) *execution {
	e := &execution{Rand: rand.New(rand.NewPCG(seed, 0)), quirks: quirks}
	e.ranks = make([]executed, 2+e.IntN(8))
	for i := range e.ranks {
		start := e.upTo(2 * ms)
		e.ranks[i].start, e.ranks[i].now = start, stamp{start, start}
	}
	for step := 0; step < steps || len(e.later) > 0; step++ {
		switch choice := e.IntN(10); {
		case len(e.later) > 0 && (choice < 5 || step >= steps):
			at := e.IntN(len(e.later))
			e.later[at]()
			e.later = slices.Delete(e.later, at, at+1)
		case choice < 8:
			e.message()
		case choice == 8:
			e.collective()
		default:
			rank := e.IntN(len(e.ranks))
			e.enter(rank)
			e.leave(rank, "Put", nil)
		}
	}
	for i := range e.ranks {
		e.ranks[i].events = append(e.ranks[i].events, synthetic.Finalize(0))
	}
	return e
}

// mostSpun is the most time that any rank had between its polls, which is useful and yet may be dropped.
func (e *execution) mostSpun() (most time.Duration) {
	for _, rank := range e.ranks {
		var spun time.Duration
		for _, event := range rank.events {
			spun += event.Between
		}
		most = max(most, spun)
	}
	return most
}

// world puts the ranks on so many nodes, whose clocks are hours apart.
func (e *execution) world(nodes int) *profile.World {
	var ranks []events
	for _, rank := range e.ranks {
		ranks = append(ranks, rank.events)
	}
	world := synthetic.Traced(ranks...)
	for i, rank := range e.ranks {
		world.Ranks[i].Node, world.Ranks[i].Begin = fmt.Sprint(i%nodes), world.Start.Add(rank.start+times(i%nodes, time.Hour))
	}
	return world
}

func (e *execution) machine() *machine.Model {
	model := machine.Uniform(e.upTo(100*us), units.Rate(e.upTo(1e10)))
	model.Placement = machine.Placement{RanksPerNode: 1 + e.IntN(4), NodesPerCluster: e.IntN(3)}
	for _, level := range model.Levels() {
		level.EagerLimit, level.Links, level.Buses = []uint64{0, 1, 4096}[e.IntN(3)], e.IntN(3), e.IntN(3)
		level.Ranges[0].Send.Fixed, level.Ranges[0].Receive.Rate = e.upTo(us), units.Rate(e.upTo(1e10))
	}
	return model
}

// unbounded is the ideal time before a result keeps it between the useful and the measured.
func unbounded(t *testing.T, world *profile.World) time.Duration {
	t.Helper()
	return run(t, world, machine.Ideal()).Simulated
}

func TestTheIdealTimeAndTheWaitsAreExact(t *testing.T) {
	for seed := range uint64(60) {
		e := execute(seed, 300, false)
		var want, first, last time.Duration = 0, time.Hour, 0
		for _, rank := range e.ranks {
			want, first, last = max(want, rank.now.ideal-rank.start), min(first, rank.start), max(last, rank.now.real)
		}
		world := e.world(1)
		shown := analysed(t, world)
		if got := unbounded(t, world); got != want || shown.Ideal != want || want < shown.MostUseful || want > shown.Measured {
			t.Fatalf("seed %d: the ideal time is %v, and should be %v; %+v", seed, got, want, shown)
		}
		if length := pathLength(shown); length > last-first || length < last-first-2*ms {
			t.Fatalf("seed %d: the critical path has %v of %v", seed, length, last-first)
		}
		s, err := simulate(t.Context(), world, machine.Ideal(), newPaths())
		var lateSender time.Duration
		for _, site := range s.sites.all {
			if site.Call == "MPI_Recv" {
				lateSender += duration(site.waits[0].time)
			}
		}
		if err != nil || lateSender != e.lateSender || len(shown.Waits) > mostListed+3 || len(shown.Path) > mostListed+1 {
			t.Fatalf("seed %d: receives waited %v, and truly %v; %v", seed, lateSender, e.lateSender, err)
		}
	}
}

func TestWhatRanReplaysWithinItsBounds(t *testing.T) {
	for seed := range uint64(120) {
		e := execute(seed, 300, true)
		if seed%3 == 0 {
			for i := range e.ranks[:1+e.IntN(len(e.ranks))] {
				e.ranks[i].events = e.ranks[i].events[:e.IntN(len(e.ranks[i].events))]
			}
		}
		nodes := 1 + int(seed%2)*e.IntN(4)
		world := e.world(nodes)
		shown, ideal := analysed(t, world), unbounded(t, world)
		slack := times(nodes-1, 20*us) // of nodes aligned by their messages
		if ideal > shown.Measured+slack || ideal < shown.MostUseful-e.mostSpun() || shown.Prefix != (seed%3 == 0) {
			t.Fatalf("seed %d: the ideal time is %v; %+v", seed, ideal, shown)
		}
		if result := run(t, world, machine.Ideal()); nodes == 1 && (result.Predicted != shown.Ideal || result.Measured != shown.Measured) {
			t.Fatalf("seed %d: Run gives %+v, and Annotate %+v", seed, result, shown)
		}
		if slower := run(t, world, machine.Uniform(e.upTo(us), 1e9)); !shown.Prefix && slower.Simulated+slack < ideal {
			t.Fatalf("seed %d: a real network takes %v, and the ideal %v", seed, slower.Simulated, ideal)
		}
		model := e.machine()
		if first, again := run(t, world, model), run(t, world, model); first.Predicted != again.Predicted ||
			!shown.Prefix && first.Events != shown.Events {
			t.Fatalf("seed %d: %+v, and then %+v", seed, first, again)
		}
	}
}

func TestSpoiltTracesEndInAResultOrANamedEvent(t *testing.T) {
	named, failures := regexp.MustCompile(`rank \d+(,| at) event \d+`), 0
	for seed := range uint64(300) {
		e := execute(seed, 60, true)
		for range 3 {
			spoilt := e.ranks[e.IntN(len(e.ranks))].events
			a, b := e.IntN(len(spoilt)), e.IntN(len(spoilt))
			switch actions := spoilt[a].Actions; e.IntN(4) {
			case 0:
				spoilt[a], spoilt[b] = spoilt[b], spoilt[a]
			case 1:
				spoilt[a].Actions = nil
			default:
				for i := range actions {
					actions[i].Peer, actions[i].CommSize, actions[i].Comm = int32(e.IntN(len(e.ranks))),
						int32(1+e.IntN(len(e.ranks))), uint64(10+e.IntN(2))
				}
			}
		}
		world := e.world(1 + e.IntN(2))
		_, analysis := analyse(t.Context(), world)
		_, replay := Run(t.Context(), world, e.machine())
		for _, err := range []error{analysis, replay} {
			if err != nil && !named.MatchString(worded(err)) {
				t.Errorf("seed %d: %v", seed, err)
			}
		}
		if replay != nil {
			failures++
		}
	}
	if failures < 150 {
		t.Errorf("only %d of 300 spoilt traces were refused", failures)
	}
}
