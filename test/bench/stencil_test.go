package bench_test

import (
	"cmp"
	"fmt"
	"math/bits"
	"math/rand/v2"
	"slices"
	"time"

	"commprof/profile"
)

const (
	ranksPerNode  = 128
	stencilStep   = 64 * profile.FinestStep
	stencilLength = profile.MaxPoints * stencilStep
)

// stencilJob is a periodic 3D grid whose ranks send to all 26 neighbours. Its timelines are as long as they get,
// and no two ranks are alike.
func stencilJob(dims [3]int) *profile.Profile {
	random := rand.New(rand.NewPCG(1, 2))
	start := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	world := &profile.World{
		Key: "stencil", Size: dims[0] * dims[1] * dims[2], Program: "stencil",
		Executable: "/opt/stencil", Command: "stencil", Library: "Open MPI v4.1.4",
		Start: start, End: start.Add(stencilLength),
	}
	job := &profile.Profile{
		Job: profile.Job{
			ID: 1, Cluster: "bench", Name: "stencil", User: "user1", State: "COMPLETED", CPUs: world.Size, Start: start, End: world.End,
		},
		Worlds: []*profile.World{world},
	}
	for number := range world.Size {
		if number%ranksPerNode == 0 {
			job.Nodes = append(job.Nodes, stencilNode(fmt.Sprint("node", len(job.Nodes)), start, random))
		}
		rank := stencilRank(number, dims, random)
		rank.Node, rank.Begin = job.Nodes[len(job.Nodes)-1].Name, start
		world.Ranks = append(world.Ranks, rank)
	}
	addSites(world)
	return job
}

func stencilRank(number int, dims [3]int, random *rand.Rand) profile.Rank {
	inMPI := 0.3 + 0.1*random.Float64()
	if number%dims[2] < 3 {
		inMPI /= 4
	}
	mpi := time.Duration(inMPI * float64(stencilLength))
	rank := profile.Rank{
		Rank: number, Finished: true, Run: stencilLength, MPI: mpi, Timeline: profile.RankTimeline{Step: stencilStep},
		Usage: profile.Usage{
			Span: stencilLength, CPU: stencilLength - time.Second, MainCPU: stencilLength - time.Second,
			MainQueued: time.Duration(random.IntN(1e9)),
			PeakMemory: 1e9 + random.Uint64N(1e8), Read: random.Uint64N(1e7),
			Written: random.Uint64N(1e8), Preemptions: random.Uint64N(1e4),
			Threads: 3, Affinity: fmt.Sprint(number % ranksPerNode),
		},
	}
	for range profile.MaxPoints {
		rank.Timeline.InMPI = append(rank.Timeline.InMPI, byte(inMPI*(0.5+random.Float64())*profile.FullShare))
	}
	at := [3]int{number / dims[2] / dims[1], number / dims[2] % dims[1], number % dims[2]}
	var sent uint64
	for neighbour := range 27 {
		to, bytes := 0, 4e10+random.Uint64N(1e9)
		for axis, offset := range [3]int{neighbour/9 - 1, neighbour/3%3 - 1, neighbour%3 - 1} {
			to = to*dims[axis] + (at[axis]+offset+dims[axis])%dims[axis]
			bytes >>= 4 * offset * offset // a face is larger than an edge, and that than a corner
		}
		if to != number {
			rank.Peers, sent = append(rank.Peers, profile.Peer{To: to, Messages: 10_000, Bytes: bytes}), sent+bytes
		}
	}
	slices.SortFunc(rank.Peers, func(a, b profile.Peer) int { return cmp.Compare(a.To, b.To) })
	rank.Calls = []profile.CallTotal{
		{Call: "MPI_Allreduce", Count: 10_000, Bytes: 80_000, Time: mpi / 2}, {Call: "MPI_Finalize", Count: 1, Time: time.Second},
		{Call: "MPI_Init", Count: 1, Time: 5 * time.Second}, {Call: "MPI_Irecv", Count: 260_000, Time: mpi / 20},
		{Call: "MPI_Isend", Count: 260_000, Bytes: sent, Time: mpi / 20}, {Call: "MPI_Waitall", Count: 10_000, Time: mpi * 2 / 5},
	}
	return rank
}

// addSites spreads each call's totals over 50 places.
func addSites(world *profile.World) {
	const sites = 50
	families := []string{
		profile.FamilyCollective, profile.FamilyLifecycle, profile.FamilyLifecycle,
		profile.FamilyReceive, profile.FamilySend, profile.FamilyWait,
	}
	for i, family := range families {
		cell := profile.Cell{CellKey: profile.CellKey{Call: world.Ranks[0].Calls[i].Call, Family: family}, Fastest: time.Microsecond}
		for _, rank := range world.Ranks {
			cell.Count, cell.Bytes, cell.Time = cell.Count+rank.Calls[i].Count/sites,
				cell.Bytes+rank.Calls[i].Bytes/sites, cell.Time+rank.Calls[i].Time/sites
		}
		if cell.Floor = cell.Time / 5; cell.Bytes > 0 {
			cell.SizeClass = profile.SizeClass(1 + bits.Len64(cell.Bytes/cell.Count))
		}
		if family == profile.FamilyCollective {
			cell.Comm = profile.Comm{ID: profile.WorldCommID, Size: world.Size}
		}
		for site := range sites {
			cell.Site = profile.Site{
				Module: world.Executable, Function: fmt.Sprint("exchange", site), File: "halo.c", Line: 10*site + i + 1,
			}
			world.Cells = append(world.Cells, cell)
			world.Stacks = append(world.Stacks, profile.Stack{
				Call: cell.Call, Frames: []profile.Site{cell.Site, {Module: world.Executable, Function: "main"}},
				Samples: 100, Time: cell.Time,
			})
		}
	}
}

func stencilNode(name string, start time.Time, random *rand.Rand) profile.Node {
	series := map[string][]float32{}
	for _, counter := range []string{
		profile.SeriesFabricBytes, profile.SeriesEthernetBytes, profile.SeriesTransmitWait, profile.SeriesRetransmits,
	} {
		for range profile.MaxPoints {
			series[counter] = append(series[counter], 1e6*random.Float32())
		}
	}
	counters := map[string]uint64{
		profile.SentBytes: 1e12 + random.Uint64N(1e11), profile.ReceivedBytes: 1e12, profile.TransmitWait: random.Uint64N(1e6),
	}
	return profile.Node{
		Name: name, Start: start, Span: stencilLength, Timeline: profile.NodeTimeline{Step: stencilStep, Series: series},
		Devices: []profile.Device{{Name: "mlx5_0:1", Kind: profile.KindInfiniBand, BitsPerSecond: 200e9, Counters: counters}},
	}
}
