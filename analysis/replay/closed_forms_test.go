package replay

import (
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"commprof/analysis/machine"
	"commprof/profile"
	"commprof/profile/trace"
)

// draw is one random choice of what a closed form depends on. A byte takes a nanosecond.
type draw struct {
	ranks, rounds          int
	bytes                  uint64
	latency, wire, compute time.Duration
}

func (d draw) oneWay() time.Duration { return d.latency + d.wire }

// machine has a rank on each node, and sends all eagerly.
func (d draw) machine() *machine.Model {
	model := machine.Uniform(d.latency, 1e9)
	model.Placement.RanksPerNode = 1
	for _, level := range model.Levels() {
		level.EagerLimit = 1 << 40
	}
	return model
}

func times(count int, each time.Duration) time.Duration { return time.Duration(count) * each }

func forDraws(t *testing.T, check func(draw)) {
	t.Helper()
	random := rand.New(rand.NewPCG(1, 2))
	for range 25 {
		d := draw{ranks: 2 + random.IntN(12), rounds: 1 + random.IntN(20), bytes: 1 + random.Uint64N(1<<(1+random.IntN(20)))}
		d.latency, d.wire, d.compute = time.Duration(2+2*random.IntN(25000)), time.Duration(d.bytes), time.Duration(4*random.IntN(50000))
		if check(d); t.Failed() {
			t.Fatalf("with %+v", d)
		}
	}
}

func (d draw) pingPong() *profile.World {
	return whole(slices.Repeat(events{send(d.compute, 1, d.bytes), recv(0, 1)}, d.rounds),
		slices.Repeat(events{recv(0, 0), send(d.compute, 0, d.bytes)}, d.rounds))
}

func (d draw) halo() *profile.World {
	return each(d.ranks, func(rank int) events {
		return slices.Repeat(events{
			call("Irecv", d.compute, as(1, from((rank+d.ranks-1)%d.ranks))),
			call("Isend", 0, as(2, to((rank+1)%d.ranks, d.bytes))),
			call("Waitall", 0, complete(1), complete(2)),
		}, d.rounds)
	})
}

func TestPingPong(t *testing.T) {
	forDraws(t, func(d draw) {
		model, want := d.machine(), times(2*d.rounds, d.compute+d.oneWay())
		expect(t, "eager", d.pingPong(), model, want)
		model.Cluster.Ranges[0].Send, model.Cluster.Ranges[0].Receive = machine.Overhead{Fixed: d.latency / 2, Rate: 2e9},
			machine.Overhead{Fixed: d.latency, Rate: 1e9}
		expect(t, "with overheads", d.pingPong(), model, want)
		model.Cluster.EagerLimit = 1
		expect(t, "rendezvous", d.pingPong(), model, want)
		model.CPUSpeed = 4
		expect(t, "on faster CPUs", d.pingPong(), model, times(2*d.rounds, d.compute/4+d.oneWay()))
	})
}

func TestSizeRanges(t *testing.T) {
	ranges := model(t, `[node]
		latency = "1us"
		bandwidth = "1GB/s"
		range = [{from = 1000, latency = "5us"}, {from = 2000, bandwidth = "2GB/s"}]`)
	for bytes, want := range map[uint64]time.Duration{0: 1000, 999: 1999, 1000: 6000, 1999: 6999, 2000: 6000, 20000: 15000} {
		expect(t, fmt.Sprint(bytes, " bytes"), whole(events{send(0, 1, bytes)}, events{recv(0, 0)}), ranges, want)
	}
}

func TestRings(t *testing.T) {
	forDraws(t, func(d draw) {
		token := each(d.ranks, func(rank int) events {
			lap := events{recv(0, (rank+d.ranks-1)%d.ranks), send(d.compute, (rank+1)%d.ranks, d.bytes)}
			if rank == 0 {
				slices.Reverse(lap)
			}
			return slices.Repeat(lap, d.rounds)
		})
		expect(t, "a token", token, d.machine(), times(d.rounds*d.ranks, d.compute+d.oneWay()))
		for _, limit := range []uint64{1, 1 << 40} {
			model := d.machine()
			model.Cluster.EagerLimit = limit
			expect(t, "a shift", d.halo(), model, times(d.rounds, d.compute+d.oneWay()))
			busy := machine.Overhead{Fixed: d.latency, Rate: 1e9}
			model.Cluster.Ranges[0].Send, model.Cluster.Ranges[0].Receive = busy, busy
			expect(t, "a shift that is all CPU", d.halo(), model, times(d.rounds, d.compute+2*d.oneWay()))
		}
	})
}

func TestPipeline(t *testing.T) {
	forDraws(t, func(d draw) {
		d.rounds *= 50 // past what a sender may run ahead
		world := each(d.ranks, func(rank int) events {
			switch rank {
			case 0:
				return slices.Repeat(events{send(d.compute, 1, d.bytes)}, d.rounds)
			case d.ranks - 1:
				return slices.Repeat(events{recv(0, rank-1), work(d.compute)}, d.rounds)
			}
			return slices.Repeat(events{recv(0, rank-1), send(d.compute, rank+1, d.bytes)}, d.rounds)
		})
		expect(t, "the pipeline", world, d.machine(),
			times(d.ranks, d.compute)+times(d.ranks-1, d.oneWay())+times(d.rounds-1, max(d.compute, d.wire)))
	})
}

func TestContention(t *testing.T) {
	forDraws(t, func(d draw) {
		pairs := each(2*d.ranks, func(rank int) events {
			if rank < d.ranks {
				return events{send(0, rank+d.ranks, d.bytes)}
			}
			return events{recv(0, rank-d.ranks)}
		})
		incast := each(d.ranks+1, func(rank int) (all events) {
			if rank < d.ranks {
				return events{send(0, d.ranks, d.bytes)}
			}
			for source := range d.ranks {
				all = append(all, recv(0, source))
			}
			return all
		})
		for width := 1; width <= 3; width++ {
			model, want := d.machine(), d.latency+times((d.ranks+width-1)/width, d.wire)
			model.Cluster.Links = width
			expect(t, "pairs with their own links", pairs, model, d.oneWay())
			expect(t, "many to one", incast, model, want)
			model.Placement.RanksPerNode = d.ranks
			expect(t, "pairs on two nodes", pairs, model, want)
			model.Cluster.Links = 0
			expect(t, "pairs with any number of links", pairs, model, d.oneWay())
			model.Placement.RanksPerNode, model.Cluster.Buses = 1, width
			expect(t, "pairs on buses", pairs, model, want)
			model.Placement.RanksPerNode, model.Node.Buses = 2*d.ranks, width
			expect(t, "pairs on a node's buses", pairs, model, want)
		}
	})
}

func TestLinksGoToTheEarliestMessage(t *testing.T) {
	world := whole(events{send(5*ms, 2, 1e6)}, events{send(ms, 2, 1e6)}, events{recv(0, 1), recv(10*ms, 0)})
	expect(t, "the run", world, draw{}.machine(), 12*ms)
}

func TestASenderHeldBackKeepsItsTimes(t *testing.T) {
	const count = 20 * mostBacklog
	model := draw{}.machine()
	model.Cluster.Buses = 1
	world := whole(
		append(slices.Repeat(events{send(0, 1, 1000)}, count), send(0, 2, 1000)),
		slices.Repeat(events{recv(ms, 0), send(0, 3, 1)}, count),
		events{recv(0, 0), work(time.Minute)},
		slices.Repeat(events{recv(0, 1)}, count))
	if got := run(t, world, model).Predicted - time.Minute; got < times(count-mostBacklog, us) || got > times(count+2, us) {
		t.Errorf("the last of %d messages of 1 us arrives after %v", count+1, got)
	}
}

func TestTokenBucket(t *testing.T) {
	shaped := model(t, `node = {latency = "10us", bandwidth = "1GB/s", link_bandwidth = "10MB/s", burst = "20kB", eager_limit = "1GB"}`)
	stream := func(gap time.Duration) *profile.World {
		return whole(slices.Repeat(events{send(gap, 1, 10000)}, 10), slices.Repeat(events{recv(0, 0)}, 10))
	}
	expect(t, "messages that the bucket covers", stream(2*ms), shaped, 20*ms+20*us)
	expect(t, "messages back to back", stream(0), shaped, 8*ms+10*us)
	expect(t, "one large message", whole(events{send(0, 1, 1e6)}, events{recv(0, 0)}), shaped, shaped.Node.OneWay(1e6))
}

func TestRendezvousAgainstEager(t *testing.T) {
	forDraws(t, func(d draw) {
		const late, after = 10 * ms, 20 * ms
		program := func(mode trace.Mode) *profile.World {
			action := to(1, d.bytes)
			action.Mode = mode
			return whole(events{call("Send", 0, action), work(after)}, events{recv(late, 0)})
		}
		model := d.machine()
		model.Cluster.EagerLimit = d.bytes + 1
		expect(t, "an eager send", program(trace.Standard), model, after)
		expect(t, "a synchronous send", program(trace.Synchronous), model, late+d.oneWay()+after)
		model.Cluster.EagerLimit = d.bytes
		expect(t, "a send at the limit", program(trace.Standard), model, late+d.oneWay()+after)
		expect(t, "a buffered send", program(trace.Buffered), model, after)
	})
}

func TestOverlap(t *testing.T) {
	forDraws(t, func(d draw) {
		both := func(start ...trace.Action) *profile.World {
			return each(2, func(rank int) events {
				return events{call("Start", 0, as(1, start[rank])), call("Wait", d.compute, complete(1))}
			})
		}
		allreduce := together("allreduce", 2, trace.NoPeer, d.bytes, d.bytes)
		expect(t, "a message behind compute", both(to(1, d.bytes), from(0)), d.machine(), max(d.compute, d.oneWay()))
		expect(t, "a collective behind compute", both(allreduce, allreduce), d.machine(), max(d.compute, d.oneWay()))
	})
}

func TestMatchingGoesBySourceTagAndOrder(t *testing.T) {
	probe := tagged(2, from(0))
	probe.Kind = trace.Probe
	sender := events{call("Send", ms, tagged(1, to(1, 0))), call("Send", ms, tagged(2, to(1, 5000))), call("Send", ms, tagged(2, to(1, 0)))}
	model := draw{latency: us}.machine()
	expect(t, "the second tag first", whole(sender, events{call("Recv", 0, tagged(2, from(0))), work(5 * ms)}), model, 7*ms+6*us)
	expect(t, "a probe", whole(sender, events{call("Probe", 0, probe), call("Recv", 5*ms, tagged(2, from(0)))}), model, 7*ms+us)
}

func TestPlacementAndFlight(t *testing.T) {
	const levels = `
		node = {latency = "1us", bandwidth = "infinite"}
		cluster = {latency = "10us", bandwidth = "infinite"}
		wan = {latency = "100us", bandwidth = "infinite", flight = [["0", "1ms"], ["3ms", "0"]]}`
	world := whole(events{send(0, 1, 8), lasting(ms, recv(0, 3))}, events{recv(0, 0), send(0, 2, 8)},
		events{recv(0, 1), send(0, 3, 8)}, events{recv(0, 2), send(0, 0, 8)})
	world.Ranks[3].Node = "node2"
	for placement, want := range map[string]time.Duration{
		``:                                     22 * us,
		`ranks_per_node = 4`:                   4 * us,
		`ranks_per_node = 1`:                   40 * us,
		`ranks_per_node = 2`:                   22 * us,
		`ranks_per_node = 2, order = "cyclic"`: 40 * us,
		`nodes = [7, 3, 7, 7]`:                 22 * us,
		`ranks_per_node = 1, nodes_per_cluster = 2`:   220*us + 4*ms,
		`nodes = [0, 0, 0, 1], nodes_per_cluster = 1`: 202*us + 4*ms,
	} {
		expect(t, "a ring with {"+placement+"}", world, model(t, levels+"\nplacement = {"+placement+"}"), want)
	}
}

func TestFlightHoldsNoLink(t *testing.T) {
	forDraws(t, func(d draw) {
		model := d.machine()
		model.Placement.NodesPerCluster, model.Flight = 1, [][]time.Duration{{30 * ms}}
		world := whole(slices.Repeat(events{send(0, 1, d.bytes)}, d.rounds), slices.Repeat(events{recv(0, 0)}, d.rounds))
		expect(t, "a stream", world, model, 30*ms+d.latency+times(d.rounds, d.wire))
		expect(t, "a barrier", each(d.ranks, func(int) events {
			return events{barrierOf(0, d.ranks)}
		}), model, 30*ms+times(bits.Len(uint(d.ranks-1)), d.latency))
	})
}

func TestFansAtTwoLevels(t *testing.T) {
	twoLevels := model(t, `
		placement.ranks_per_node = 8
		node = {latency = "0.5us", bandwidth = "10GB/s", collectives.allreduce = {fan_in = "log max", fan_out = "log max"}}
		cluster = {latency = "2us", bandwidth = "1GB/s", collectives.default = {fan_in = "log max", fan_out = "log max"}}`)
	among := func(members int, member func(rank int) bool) *profile.World {
		action := together("allreduce", members, trace.NoPeer, 1000, 1000)
		return each(32, func(rank int) events {
			if !member(rank) {
				return nil
			}
			return events{call("Allreduce", 0, action)}
		})
	}
	expect(t, "4 nodes of 8", among(32, func(int) bool { return true }), twoLevels, 15600)
	expect(t, "one node's ranks", among(8, func(rank int) bool { return rank/8 == 2 }), twoLevels, 3600)
	expect(t, "a rank of each node", among(4, func(rank int) bool { return rank%8 == 5 }), twoLevels, 12*us)
	twoLevels.Cluster.Buses = 1
	expect(t, "4 nodes on one bus", among(32, func(int) bool { return true }), twoLevels, 3600+18*us)
}

func TestCollectivesByDefault(t *testing.T) {
	forDraws(t, func(d draw) {
		all, depth := d.bytes*uint64(d.ranks), bits.Len(uint(d.ranks-1))
		tree, parts := times(depth, d.oneWay()), times(depth, d.latency)+times(d.ranks-1, d.wire)
		for _, c := range []struct {
			operation   string
			root        int
			ofRoot, own [2]uint64
			want        time.Duration
		}{
			{"barrier", trace.NoPeer, [2]uint64{}, [2]uint64{}, times(depth, d.latency)},
			{"allreduce", trace.NoPeer, [2]uint64{}, [2]uint64{d.bytes, d.bytes}, tree},
			{"bcast", 1, [2]uint64{d.bytes, 0}, [2]uint64{0, d.bytes}, tree},
			{"reduce", 1, [2]uint64{d.bytes, d.bytes}, [2]uint64{d.bytes, 0}, tree},
			{"gather", 1, [2]uint64{d.bytes, all}, [2]uint64{d.bytes, 0}, parts},
			{"scatter", 1, [2]uint64{all, d.bytes}, [2]uint64{0, d.bytes}, parts},
			{"allgather", trace.NoPeer, [2]uint64{}, [2]uint64{d.bytes, all}, parts},
			{"alltoall", trace.NoPeer, [2]uint64{}, [2]uint64{all, all}, times(d.ranks-1, d.oneWay())},
		} {
			world := each(d.ranks, func(rank int) events {
				sizes := map[bool][2]uint64{true: c.ofRoot, false: c.own}[rank == c.root]
				return events{call("Collective", d.compute, together(c.operation, d.ranks, c.root, sizes[0], sizes[1]))}
			})
			expect(t, c.operation, world, d.machine(), d.compute+c.want)
		}
	})
}

func TestBroadcastsQueueForTheirLinks(t *testing.T) {
	forDraws(t, func(d draw) {
		world := whole(slices.Repeat(events{call("Bcast", 0, together("bcast", 2, 0, d.bytes, 0))}, d.rounds),
			slices.Repeat(events{call("Bcast", 0, together("bcast", 2, 0, 0, d.bytes))}, d.rounds))
		expect(t, "a stream of them", world, d.machine(), d.latency+times(d.rounds, d.wire))
	})
}

func TestEagerDataDoesNotWaitForTheRoot(t *testing.T) {
	forDraws(t, func(d draw) {
		for _, operation := range []string{"reduce", "gather", "gatherv"} {
			both := func(late time.Duration, rounds int) *profile.World {
				root := slices.Repeat(events{call("Collective", late, together(operation, 2, 0, d.bytes, d.bytes))}, rounds)
				if operation != "reduce" {
					root[0].Actions[0].Received *= 2
				}
				return whole(root, slices.Repeat(events{call("Collective", 0, together(operation, 2, 0, d.bytes, 0))}, rounds))
			}
			model := d.machine()
			model.Cluster.EagerLimit = d.bytes + 1
			expect(t, "a stream of "+operation, both(0, d.rounds), model, d.latency+times(d.rounds, d.wire))
			expect(t, operation+" with a late root", both(10*ms, 1), model, 10*ms)
			model.Cluster.EagerLimit = d.bytes
			expect(t, "a large "+operation+" with a late root", both(10*ms, 1), model, 10*ms+d.oneWay())
		}
	})
}

func TestAMessageToOneselfCrossesNothing(t *testing.T) {
	forDraws(t, func(d draw) {
		world := each(d.ranks, func(rank int) events { return events{call("Sendrecv", d.compute, to(rank, d.bytes), from(rank))} })
		expect(t, "the copy", world, d.machine(), d.compute)
	})
}
