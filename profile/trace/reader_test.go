package trace_test

import (
	"bytes"
	"errors"
	"io"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/profile"
	"commprof/profile/trace"
	"commprof/test/synthetic"
)

func readAll(source *trace.Source) (events []trace.Event, err error) {
	for {
		var event trace.Event
		if err := source.Next(&event); errors.Is(err, io.EOF) {
			return events, nil
		} else if err != nil {
			return events, err
		}
		events = append(events, event)
	}
}

func at(call, family string, offset uint64) *trace.Place {
	return &trace.Place{
		Call: call, Family: family,
		Site: profile.Site{Module: "/bin/app", BuildID: "ab", Offset: offset, Function: "solve", Line: int(offset)},
	}
}

// varied has more distinct steps than there are slots, if it is long.
func varied(rounds int) (events []trace.Event) {
	random := rand.New(rand.NewPCG(1, 2))
	add := func(place *trace.Place, polls uint64, actions ...trace.Action) {
		events = append(events, trace.Event{
			Place: place, Compute: time.Duration(random.Int64N(1 << random.IntN(34))),
			Time: time.Duration(random.Int64N(5000)), Polls: polls, Actions: actions,
		})
	}
	for range rounds {
		add(at("MPI_Startall", "request", 1), 0,
			trace.Action{Kind: trace.Receive, Request: 1, Peer: 1, Tag: random.Int32N(3), Comm: 1 << 63},
			trace.Action{Kind: trace.Send, Mode: trace.Synchronous, Request: 700, Tag: 1<<31 - 1, Comm: 1, Sent: random.Uint64N(3000)})
		add(at("MPI_Test", "poll", 2), 1+random.Uint64N(1e6))
		events[len(events)-1].Between = events[len(events)-1].Compute / 2
		add(at("MPI_Waitall", "wait", 3), 0, trace.Action{Kind: trace.Complete, Request: 1},
			trace.Action{Kind: trace.Release, Request: 700})
		add(at("MPI_Gather", "collective", 4), 0, trace.Action{
			Kind: trace.Collective, Operation: 8, Inter: true, Peer: trace.NoPeer, CommSize: 2, Comm: 1, Sent: 8, Received: 1 << 40,
		})
		add(at("MPI_Put", "one-sided", 5), 0)
	}
	return append(events, synthetic.Finalize(time.Second))
}

func TestEventsComeBackAsTheyWere(t *testing.T) {
	want := varied(5000)
	sources, err := trace.Sources(synthetic.Traced(want, nil))
	if err != nil {
		t.Fatal(err)
	}
	got, err := readAll(sources[0])
	if err != nil || !reflect.DeepEqual(got, want) {
		t.Fatalf("%d events of %d, which differ; error: %v", len(got), len(want), err)
	}
	if got[0].Place != got[len(got)-6].Place {
		t.Error("events from one place do not share it")
	}
	if got, err := readAll(sources[1]); len(got) != 0 || err != nil {
		t.Errorf("an empty trace gave %v, %v", got, err)
	}
}

func TestSourcesSayWhatIsMissing(t *testing.T) {
	for want, spoil := range map[string]func(*profile.World){
		"never-traced":        func(w *profile.World) { w.Ranks[0].Trace, w.Ranks[1].Trace = nil, nil },
		"Count:1 Of:2":        func(w *profile.World) { w.Ranks[1].Trace = nil },
		"Count:2 Of:3":        func(w *profile.World) { w.Size = 3 },
		"not-kept":            func(w *profile.World) { w.Ranks[1].Trace.Data = nil },
		"rank 0 has format 2": func(w *profile.World) { w.Ranks[0].Trace.Format = 2 },
	} {
		world := synthetic.Traced(varied(1), varied(1))
		spoil(world)
		if _, err := trace.Sources(world); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestImpossibleEventsAreNamed(t *testing.T) {
	post := trace.Action{Kind: trace.Receive, Request: 3}
	for want, actions := range map[string][]trace.Action{
		"a world of 2 has no rank 2":          {{Kind: trace.Send, Peer: 2}},
		"no collective of 3 ranks":            {{Kind: trace.Collective, CommSize: 3}},
		"request 3 is started twice":          {post, post},
		"request 4 ends, but was not started": {post, {Kind: trace.Complete, Request: 4}},
		"out of range":                        {{Kind: trace.Collective, CommSize: 2, Operation: 99}},
	} {
		world := synthetic.Traced(nil, append(varied(1)[:5], trace.Event{Place: at("MPI_Startall", "request", 1), Actions: actions}))
		source, _ := trace.Opener(world)(&world.Ranks[1])
		if _, err := readAll(source); err == nil || !strings.Contains(err.Error(), "rank 1 at event 6") ||
			!strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func bytesOf(events []trace.Event) []byte {
	data, _ := io.ReadAll(synthetic.Traced(events).Ranks[0].Trace.Reader())
	return data
}

func readBytes(data []byte, promised int) ([]trace.Event, error) {
	rank := profile.Rank{
		Trace: &profile.Trace{
			Format: trace.Format, Events: uint64(promised), Data: io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))),
		},
	}
	source, err := trace.Opener(&profile.World{Size: 2})(&rank)
	if err != nil {
		return nil, err
	}
	return readAll(source)
}

func TestATraceCutAnywhereIsAnError(t *testing.T) {
	events := varied(3)
	data := bytesOf(events)
	for length := range len(data) + 1 {
		if _, err := readBytes(data[:length], len(events)); (err == nil) != (length == len(data)) {
			t.Errorf("%d bytes of %d: %v", length, len(data), err)
		}
	}
}

func TestRoundingDoesNotAddUp(t *testing.T) {
	const count = 100000
	place := &trace.Place{Call: "MPI_Put", Family: "one-sided"}
	data := bytesOf(slices.Repeat([]trace.Event{{Place: place, Compute: 2, Time: 1}}, count))
	inNanoseconds, inThirds := (&trace.Prologue{Unit: 1}).Bytes(), (&trace.Prologue{Unit: 4. / 3}).Bytes()
	copy(data, inThirds[:len(inNanoseconds)-2])
	events, err := readBytes(data, count)
	var total time.Duration
	for _, event := range events {
		total += event.Compute + event.Time
	}
	if err != nil || (total-4*count).Abs() > 1 {
		t.Errorf("the events last %d ns, and not %d: %v", total, 4*count, err)
	}
}

func FuzzReader(f *testing.F) {
	f.Add(bytesOf(varied(3)))
	f.Add(bytesOf([]trace.Event{
		{Place: at("MPI_Irecv", "receive", 1), Actions: []trace.Action{{Kind: trace.Receive, Peer: trace.Wildcard, Tag: trace.Wildcard}}},
	}))
	f.Fuzz(func(t *testing.T, data []byte) {
		events, _ := readBytes(data, 0)
		actions := 0
		for _, event := range events {
			if actions += len(event.Actions); event.Place == nil || event.Compute < 0 || event.Time < 0 {
				t.Fatalf("event %+v", event)
			}
			for _, action := range event.Actions {
				if action.Peer < trace.NoPeer || action.Peer > 1 || action.Request < 0 || int(action.Operation) >= len(trace.Operations()) {
					t.Fatalf("action %+v", action)
				}
			}
		}
		if 2*len(events) > len(data) || actions > 2*len(data) {
			t.Fatalf("%d bytes gave %d events and %d actions", len(data), len(events), actions)
		}
	})
}

func BenchmarkReader(b *testing.B) {
	world := synthetic.Traced(slices.Repeat(varied(20)[:100], 10000), nil)
	for b.Loop() {
		source, _ := trace.Opener(world)(&world.Ranks[0])
		for event, err := new(trace.Event), error(nil); err == nil; {
			err = source.Next(event)
		}
	}
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/1e6, "ns/event")
}
