package bench_test

import (
	"fmt"
	"iter"
	"math/rand/v2"
	"runtime"
	"slices"
	"testing"
	"time"

	"commprof/analysis/machine"
	"commprof/analysis/replay"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/test/synthetic"
)

const replayedCluster = `
placement.ranks_per_node = 4
node = {latency = "0.3us", bandwidth = "10GB/s", send_overhead = "0.1us", receive_overhead = "0.1us", eager_limit = "4KiB"}
cluster = {latency = "2us", bandwidth = "12GB/s", send_overhead = "0.3us", receive_overhead = "0.3us", eager_limit = "16KiB"}`

// iteration gives the calls that a rank repeats.
type iteration func(rank, size int) []trace.Event

func traced(call string, compute time.Duration, actions ...trace.Action) trace.Event {
	return trace.Event{Place: &trace.Place{Call: call, Family: "any"}, Compute: compute, Time: 300, Actions: actions}
}

func collective(call, operation string, size, root int) trace.Event {
	return traced(call, 5000, trace.Action{
		Kind: trace.Collective, Operation: uint8(slices.Index(trace.Operations(), operation)),
		Comm: 1, CommSize: int32(size), Peer: int32(root), Sent: 8, Received: 8,
	})
}

// haloIteration exchanges with six neighbours, eagerly and not, and then reduces.
func haloIteration(rank, size int) (events []trace.Event) {
	var waits []trace.Action
	for _, kind := range []trace.Kind{trace.Receive, trace.Send} {
		for tag, step := range []int{1, -1, 17, -17, 259, -259} {
			action, call := trace.Action{Kind: kind, Request: int32(len(waits) + 1), Tag: int32(tag), Comm: 1}, "MPI_Irecv"
			if kind == trace.Send {
				step, action.Sent, call = -step, 2000<<tag, "MPI_Isend"
			}
			action.Peer = int32(((rank+step)%size + size) % size)
			events, waits = append(events, traced(call, 200, action)), append(waits,
				trace.Action{Kind: trace.Complete, Request: action.Request})
		}
	}
	return append(events, traced("MPI_Waitall", 100000, waits...), collective("MPI_Allreduce", "allreduce", size, trace.NoPeer))
}

// streamIteration has each even rank send eagerly, and never wait, to a rank that takes a hundred times as long.
func streamIteration(rank, _ int) []trace.Event {
	if rank%2 == 0 {
		return []trace.Event{traced("MPI_Send", 200, trace.Action{Kind: trace.Send, Peer: int32(rank + 1), Comm: 1, Sent: 1000})}
	}
	return []trace.Event{traced("MPI_Recv", 50000, trace.Action{Kind: trace.Receive, Peer: int32(rank - 1), Comm: 1})}
}

func collectivesIteration(_, size int) []trace.Event {
	return []trace.Event{
		collective("MPI_Bcast", "bcast", size, 0), collective("MPI_Reduce", "reduce", size, 0),
		collective("MPI_Allreduce", "allreduce", size, trace.NoPeer),
	}
}

func repeated(calls iteration, size, events int) *profile.World {
	random := rand.New(rand.NewPCG(1, 1))
	return synthetic.TracedBy(size, func(rank int) iter.Seq[trace.Event] {
		return func(yield func(trace.Event) bool) {
			each := calls(rank, size)
			for i := range events / size / len(each) * len(each) {
				event := each[i%len(each)]
				event.Compute += time.Duration(random.Int64N(int64(event.Compute / 5)))
				yield(event)
			}
			yield(synthetic.Finalize(0))
		}
	})
}

// BenchmarkReplay gives the events a second on one core, decoding included, and all that a replay allocates at two lengths of trace.
func BenchmarkReplay(b *testing.B) {
	const events = 8_000_000
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
	cluster, err := machine.Parse("the cluster", replayedCluster)
	if err != nil {
		b.Fatal(err)
	}
	predict := func(world *profile.World) uint64 {
		result, err := replay.Run(b.Context(), world, cluster)
		if err != nil {
			b.Fatal(err)
		}
		return result.Events
	}
	annotate := func(world *profile.World) uint64 {
		world.Replay = nil
		if err := replay.Annotate(b.Context(), &profile.Profile{Worlds: []*profile.World{world}}); err != nil ||
			world.Replay.Failure != "" {
			b.Fatal(err, world.Replay)
		}
		return world.Replay.Events
	}
	rows := []string{
		"program\tranks\tpredict, M events/s\treport, M events/s\tpredict, 2 M events\t8 M events\treport, 2 M events\t8 M events",
	}
	for _, program := range []struct {
		name  string
		calls iteration
	}{{"halo", haloIteration}, {"stream", streamIteration}, {"collectives", collectivesIteration}} {
		for _, size := range []int{8, 1024, 4096} {
			short, long := repeated(program.calls, size, events/4), repeated(program.calls, size, events)
			rates, memory := "", ""
			for _, do := range []func(*profile.World) uint64{predict, annotate} {
				_, little := timeReplay(short, do)
				rate, much := timeReplay(long, do)
				rates, memory = rates+fmt.Sprintf("\t%.1f", rate/1e6), memory+"\t"+words.Bytes(little)+"\t"+words.Bytes(much)
			}
			rows = append(rows, fmt.Sprintf("%s\t%d%s%s", program.name, size, rates, memory))
		}
	}
	printTable(b, rows)
}

func timeReplay(world *profile.World, do func(*profile.World) uint64) (rate float64, allocated uint64) {
	var before, after runtime.MemStats
	runtime.GC()
	runtime.ReadMemStats(&before)
	start := time.Now()
	rate = float64(do(world)) / time.Since(start).Seconds()
	runtime.ReadMemStats(&after)
	return rate, after.TotalAlloc - before.TotalAlloc
}
