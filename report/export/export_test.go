package export_test

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"io"
	"iter"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	pprof "github.com/google/pprof/profile"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/report/export"
	"commprof/test/synthetic"
)

const us = time.Microsecond

func call(name string, compute, inside time.Duration, actions ...trace.Action) trace.Event {
	place := &trace.Place{Call: name, Family: profile.FamilySend, Site: profile.Site{Function: "solve\"\x1b"}}
	return trace.Event{Place: place, Compute: compute, Time: inside, Actions: actions}
}

func send(to, tag int32) trace.Action {
	return trace.Action{Kind: trace.Send, Peer: to, Tag: tag, Sent: 8}
}

func receive(from, tag, request int32) trace.Action {
	return trace.Action{Kind: trace.Receive, Peer: from, Tag: tag, Request: request}
}

func complete(request int32) trace.Action {
	return trace.Action{Kind: trace.Complete, Request: request}
}

// drawn describes a timeline's slices, arrows, requests and counters, with times in whole microseconds.
func drawn(t *testing.T, world *profile.World, view export.View) (lines []string) {
	t.Helper()
	timeline, err := export.TimelineOf(t.Context(), world, view)
	if err != nil {
		t.Fatal(err)
	}
	var out bytes.Buffer
	var file struct {
		TraceEvents []struct {
			Ph, Name string
			Pid, ID  int
			TS, Dur  float64
		}
	}
	if err := timeline.Perfetto(&out); err != nil || json.Unmarshal(out.Bytes(), &file) != nil {
		t.Fatalf("%v in:\n%s", err, &out)
	}
	began := map[int]string{}
	for _, e := range file.TraceEvents {
		switch at := fmt.Sprintf("%d@%.0f", e.Pid-1, e.TS); e.Ph {
		case "X":
			lines = append(lines, fmt.Sprintf("%s %s+%.0f", e.Name, at, e.Dur))
		case "s", "b":
			began[e.ID] = at
		case "f", "e":
			lines = append(lines, fmt.Sprintf("%s %s to %s", e.Name, began[e.ID], at))
		case "C":
			lines = append(lines, "share "+at)
		}
	}
	slices.Sort(lines)
	return lines
}

func check(t *testing.T, got []string, want ...string) {
	t.Helper()
	if difference := cmp.Diff(strings.Join(slices.Sorted(slices.Values(want)), "\n"), strings.Join(got, "\n")); difference != "" {
		t.Error(difference)
	}
}

func only(prefix string, lines []string) []string {
	return slices.DeleteFunc(slices.Clone(lines), func(line string) bool { return !strings.HasPrefix(line, prefix) })
}

func TestArrowsFollowTheOrderOfPosting(t *testing.T) {
	world := synthetic.Traced([]trace.Event{
		call("MPI_Send", 10*us, us, send(1, 0)), call("MPI_Send", 9*us, us, send(1, 7)),
		call("MPI_Send", 9*us, us, send(1, 0)), synthetic.Finalize(us),
	}, []trace.Event{
		call("MPI_Irecv", us, us, receive(0, 0, 1)), call("MPI_Irecv", us, us, receive(0, 0, 2)),
		call("MPI_Wait", us, 35*us, complete(2)), call("MPI_Wait", us, 9*us, complete(1)),
		call("MPI_Recv", us, 9*us, receive(0, 7, 0)), synthetic.Finalize(us),
	})
	lines := drawn(t, world, export.View{})
	check(t, only("message", lines), "message 0@10 to 1@50", "message 0@30 to 1@40", "message 0@20 to 1@60")
	check(t, only("Outstanding", lines), "Outstanding receives 1@1 to 1@50", "Outstanding receives 1@3 to 1@40")
	check(t, only("MPI_Wait", lines), "MPI_Wait 1@5+35", "MPI_Wait 1@41+9")

	part := drawn(t, world, export.View{From: 15 * us, Until: 45 * us})
	check(t, only("MPI_Send", part), "MPI_Send 0@20+1", "MPI_Send 0@30+1")
	check(t, only("message", part), "message 0@30 to 1@40")
	check(t, only("m", drawn(t, world, export.View{Shows: func(rank int) bool { return rank == 1 }})))
}

func TestACallsMessagesAreSummed(t *testing.T) {
	const none = trace.NoTag
	world := synthetic.Traced(
		[]trace.Event{
			call("MPI_Neighbor_alltoall", us, us, receive(1, none, 0), receive(1, none, 0), send(1, none), send(1, none), send(1, none)),
		},
		[]trace.Event{call("MPI_Neighbor_alltoall", us, us, receive(0, none, 0), send(0, none))})
	timeline, err := export.TimelineOf(t.Context(), world, export.View{})
	if err != nil {
		t.Fatal(err)
	}
	var out strings.Builder
	if err := timeline.Perfetto(&out); err != nil {
		t.Fatal(err)
	}
	for _, want := range []string{`,"receives":2,"sends":3,"bytes":24}`, `,"from":0,"to":0,"bytes":8}`} {
		if !strings.Contains(out.String(), want) {
			t.Errorf("%s is not in:\n%s", want, &out)
		}
	}
}

func TestANodeThatStartedLateIsMovedAsAWhole(t *testing.T) {
	world := synthetic.Traced(
		[]trace.Event{call("MPI_Send", 1000*us, us, send(1, 0)), synthetic.Finalize(0)},
		[]trace.Event{call("MPI_Barrier", 10*us, 10*us), call("MPI_Recv", 30*us, 50*us, receive(0, 0, 0)), synthetic.Finalize(0)})
	world.Ranks[1].Node, world.Ranks[1].Begin = "node2", world.Start.Add(-time.Hour)
	lines := drawn(t, world, export.View{})
	check(t, append(only("MPI_Barrier", lines), only("message", lines)...), "MPI_Barrier 1@910+10", "message 0@1000 to 1@1000")
}

func TestTracesThatDoNotFitTogetherStillEnd(t *testing.T) {
	stuck := func(peer int32) []trace.Event {
		return []trace.Event{
			call("MPI_Recv", us, us, receive(peer, 0, 0)), call("MPI_Irecv", us, us, receive(peer, 1, 1)),
			call("MPI_Wait", us, us, complete(1)),
		}
	}
	world := synthetic.Traced(stuck(1), stuck(0), stuck(3), nil)
	world.Ranks[0].Run, world.Ranks[0].Timeline = 106*us, profile.RankTimeline{Step: profile.FinestStep, InMPI: []byte{10}}
	world.Ranks[1].Run, world.Ranks[1].Trace.End, world.Ranks[1].LastCall, world.Ranks[1].LastCallTime = 50*us,
		profile.TraceKilled, "MPI_Bcast", 40*us
	lines := drawn(t, world, export.View{})
	check(t, only("MPI_Wait", lines), "MPI_Wait 0@5+1", "MPI_Wait 1@5+1", "MPI_Wait 2@5+1")
	check(t, only("message", lines))
	for _, want := range []string{
		"Not traced: the trace ends early 0@6+100", "share 0@0", "MPI_Bcast (never returned) 1@10+40", "Outstanding receives 2@3 to 2@6",
	} {
		if !slices.Contains(lines, want) {
			t.Errorf("%q is not in %q", want, lines)
		}
	}
}

// heapWatch notes the most memory that is in use while it is written to.
type heapWatch struct{ writes, most uint64 }

func (h *heapWatch) Write(data []byte) (int, error) {
	if h.writes++; h.writes%200 == 1 {
		var stats runtime.MemStats
		runtime.GC()
		runtime.ReadMemStats(&stats)
		h.most = max(h.most, stats.HeapAlloc)
	}
	return len(data), nil
}

func TestMemoryDoesNotFollowTheTrace(t *testing.T) {
	const messages = 100_000
	world := synthetic.TracedBy(2, func(rank int) iter.Seq[trace.Event] {
		return func(yield func(trace.Event) bool) {
			event := call("MPI_Sendrecv", us, us)
			for tag := range int32(messages) {
				event.Actions = []trace.Action{send(int32(1-rank), tag), receive(int32(1-rank), tag, 0)}
				yield(event)
			}
		}
	})
	var before, during heapWatch
	_, _ = before.Write(nil)
	timeline, err := export.TimelineOf(t.Context(), world, export.View{})
	if err != nil || timeline.Perfetto(&during) != nil || during.writes < 400 {
		t.Fatal(err, during)
	}
	if grown := int64(during.most) - int64(before.most); grown > 10*messages {
		t.Errorf("the heap grew by %d bytes", grown)
	}
}

func TestADamagedTraceIsFoundBeforeWriting(t *testing.T) {
	world := synthetic.Traced([]trace.Event{call("MPI_Barrier", us, us), synthetic.Finalize(us)})
	own := world.Ranks[0].Trace
	own.Data = io.NewSectionReader(own.Data, 0, own.Size-1)
	if _, err := export.TimelineOf(t.Context(), world, export.View{}); err == nil || !strings.Contains(err.Error(), "rank 0") {
		t.Error(err)
	}
}

func sampled() *profile.Profile {
	site := func(function string) profile.Site { return profile.Site{Module: "/app", Function: function} }
	cell := func(call, function string, count uint64) profile.Cell {
		return profile.Cell{CellKey: profile.CellKey{Call: call, Site: site(function)}, Count: count, Time: time.Duration(100 * count)}
	}
	return &profile.Profile{Worlds: []*profile.World{{
		Size: 1, Program: "=app", Ranks: []profile.Rank{{Run: time.Second, Finished: true}},
		Cells: []profile.Cell{
			cell("MPI_Send", "halo", 10), cell("MPI_Bcast", "@cmd;-1,+2"+strings.Repeat("x", 300), 1), cell("MPI_Wait", "glue", 4),
		},
		Stacks: []profile.Stack{
			{Call: "MPI_Send", Frames: []profile.Site{site("halo"), site("solve")}, Time: 2},
			{Call: "MPI_Send", Frames: []profile.Site{site("halo"), site("setup")}, Time: 1},
			{Call: "MPI_Wait", Frames: []profile.Site{{Function: "step", File: "run.py", Line: 3}}, Time: 1},
		},
	}}}
}

func TestSamplesDivideEachSitesExactTotals(t *testing.T) {
	var out bytes.Buffer
	if err := export.Pprof(&out, sampled(), 0); err != nil {
		t.Fatal(err)
	}
	read, err := pprof.Parse(&out)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for _, sample := range read.Sample {
		line := fmt.Sprint(sample.Value)
		for _, location := range sample.Location {
			line += fmt.Sprintf(" %.9s", location.Line[0].Function.Name)
		}
		lines = append(lines, line)
	}
	slices.Sort(lines)
	check(t, lines, "[7 0 667] MPI_Send halo solve", "[3 0 333] MPI_Send halo setup",
		"[1 0 100] MPI_Bcast @cmd;-1,+", "[4 0 400] MPI_Wait step")
}

func TestNamesAreWholeAndNeverFormulas(t *testing.T) {
	var all string
	for _, table := range export.Tables() {
		var out bytes.Buffer
		if err := table.Write(&out, summary.Of(sampled()), 0); err != nil {
			t.Fatal(err)
		}
		all += out.String()
		rows, err := csv.NewReader(&out).ReadAll()
		if headings := slices.Sorted(slices.Values(rows[0])); err != nil ||
			headings[0] == "" || len(slices.Compact(headings)) != len(rows[0]) {
			t.Errorf("%s: %v, with the headings %q", table.Name, err, rows[0])
		}
	}
	for _, want := range []string{"world,rank,node,", ",'=app,", `"'@cmd;'-1,'+2` + strings.Repeat("x", 300) + `"`} {
		if !strings.Contains(all, want) {
			t.Errorf("%q is not in:\n%s", want, all)
		}
	}
}

// Scripts count columns, so a new one goes at the end.
func TestColumnsKeepTheirPlaces(t *testing.T) {
	want := map[string]string{
		"calls":         "world,name,family,count,bytes_sent,seconds,wait_seconds,wait_is_rough,untimed_count",
		"communicators": "world,id,size,call,count,bytes_sent,seconds",
		"findings":      "id,title,world,runs,lost_core_hours,lost_share,text,action,paste,link",
		"files":         "path,bytes_read,bytes_written,reads,writes,seconds,sync_seconds,small_writes,synced",
		"hotspots": "function,file,line,module,entered_through,library,program,seconds,share,kernel_share," +
			"asked_by_function,asked_by_file,asked_by_line",
		"programs": "name,processes,cpu_seconds,alone_seconds,peak_memory_bytes",
		"matrix":   "world,from,to,messages,bytes",
		"ranks": "world,rank,node,seconds,mpi_seconds,wait_seconds,usage_seconds,cpu_seconds,queued_seconds,blocked_seconds," +
			"peak_memory_bytes,read_bytes,written_bytes,involuntary_switches,threads,affinity,killed",
		"regions": "world,name,visits,ranks,seconds,rank_seconds,mpi_seconds,wait_seconds,parallel,load_balance,communication," +
			"load_balance_within_nodes,load_balance_between_nodes,serialisation,transfer,wait_source",
		"sites":    "world,call,function,file,line,module,count,bytes_sent,seconds,wait_seconds",
		"sizes":    "world,call,min_bytes,max_bytes,count,bytes_sent",
		"timeline": "world,first_rank,last_rank,start_seconds,in_mpi",
		"worlds": "world,program,command,library,ranks,measured_ranks,killed_ranks,nodes,init_seconds,finalize_seconds," +
			"paused_seconds,seconds,rank_seconds,mpi_seconds,wait_seconds,parallel,load_balance,communication," +
			"load_balance_within_nodes,load_balance_between_nodes,serialisation,transfer,wait_source",
	}
	for _, table := range export.Tables() {
		var out strings.Builder
		if err := table.Write(&out, &summary.Report{}, 0); err != nil || out.String() != want[table.Name]+"\n" {
			t.Errorf("%s: %v, with the headings %s", table.Name, err, &out)
		}
	}
}
