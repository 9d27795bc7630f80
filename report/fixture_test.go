package report_test

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"time"

	"commprof/analysis/findings"
	"commprof/analysis/ledger"
	"commprof/analysis/pattern"
	"commprof/analysis/placement"
	"commprof/analysis/summary"
	"commprof/profile"
)

const runSeconds = 3600

// jobOf is a job with three findings, in which everything was measured. The name goes wherever a user's text can.
func jobOf(name string, dims ...int) *summary.Report {
	world := worldOf(name, dims...)
	start := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	report := &summary.Report{
		Schema: summary.Schema, Complete: true, Health: summary.Diagnosed, Worlds: []summary.World{world},
		Job: summary.Job{
			ID: 1234, Cluster: "test", Name: name, User: "user1", Account: name, Partition: "main", State: "COMPLETED",
			Nodes: fmt.Sprintf("%s[0-%d]", name, world.Nodes-1), CPUs: world.Ranks,
			Start: start, End: start.Add((runSeconds + 5) * time.Second),
		},
		NotMeasured: []profile.Gap{{What: "File I/O of " + name, Why: "It does not go through MPI in " + name + "."}},
	}
	report.Findings = []summary.Finding{{
		ID: findings.LoadImbalance, LostShare: 0.21, Site: &world.Sites[0], Link: "https://help.site.test/balance",
		Evidence: findings.Imbalance{Lag: findings.Lag{Rank: 1, Slow: []int{1, 2}, Outside: 3300, MeanOutside: 2400}},
	}, {
		ID: findings.PoorPlacement, LostShare: 0.05, Evidence: *world.Placement,
	}, {
		ID: findings.TinyMessages, LostShare: 0.03, Site: &world.Sites[2], Evidence: findings.Chatter{PerSecond: 2400, MeanBytes: 256},
	}}
	for i := range report.Findings {
		report.Findings[i].Runs, report.Findings[i].LostCoreHours = 1, report.Findings[i].LostShare*float64(world.Ranks)
	}
	for node := range world.Nodes {
		report.Nodes = append(report.Nodes, summary.Node{
			Name: fmt.Sprint(name, node), Seconds: runSeconds, Shared: node == 1, TCP: &summary.TCP{Sent: 90_000, Retransmitted: 12},
			Fabric: &summary.Link{
				Kind: profile.KindInfiniBand, BitsPerSecond: 100e9, SentBytes: 4e12 + uint64(node)*1e11,
				ReceivedBytes: 4e12, TransmitWait: new(uint64(81e10)), StalledShare: new(0.144),
			},
		})
	}
	return withLedger(report)
}

// worldOf is a periodic grid of ranks, which have more work the nearer they are to one spot.
func worldOf(name string, dims ...int) summary.World {
	world := summary.World{
		Program: name, Command: name + " --steps 100", Library: "Open MPI v4.1.4", Ranks: 1, InitSeconds: 1.2, FinalizeSeconds: new(0.03),
		Timeline: &summary.Timeline{StepSeconds: runSeconds / 400},
	}
	for _, length := range dims {
		world.Ranks *= length
	}
	world.MeasuredRanks, world.Nodes, world.Seconds = world.Ranks, (world.Ranks+15)/16, runSeconds
	for rank := range world.Ranks {
		distance, stride := 0.0, world.Ranks
		for axis, length := range dims {
			stride /= length
			at := rank / stride % length
			distance += math.Pow(float64(at-length/4)/float64(length), 2)
			for _, step := range []int{1, length - 1} {
				world.Matrix = append(world.Matrix, summary.Edge{
					From: rank, To: rank + ((at+step)%length-at)*stride, Traffic: summary.Traffic{Messages: 1000, Bytes: 8e6 >> axis},
				})
			}
		}
		waiting := runSeconds * 0.3 * (1 - math.Exp(-12*distance))
		world.PerRank = append(world.PerRank, summary.Rank{
			Rank: rank, Node: fmt.Sprint(name, rank/16), Seconds: runSeconds, MPISeconds: waiting + 288, WaitSeconds: waiting,
			RankUsage: &summary.RankUsage{CPUSeconds: 3590, PeakMemoryBytes: 1.2e9, Affinity: fmt.Sprint(rank % 16)},
		})
		world.RankSeconds, world.MPISeconds, world.WaitSeconds = world.RankSeconds+runSeconds,
			world.MPISeconds+waiting+288, world.WaitSeconds+waiting
	}
	world.WaitSource = ledger.Estimated
	parallel := 1 - world.MPISeconds/world.RankSeconds
	world.Efficiency = summary.Efficiency{
		Parallel: parallel, Communication: 0.92, LoadBalance: parallel / 0.92, WithinNodes: 0.9, BetweenNodes: parallel / 0.92 / 0.9,
	}
	world.WaitedFor = []summary.Laggard{{Rank: 1, Node: name + "0", OutsideSeconds: 3312, ExcessSeconds: 3312 - parallel*runSeconds}}
	addPattern(&world, dims)
	addCalls(&world, name)
	addTimeline(&world)
	addCounters(&world, name)
	return world
}

func addPattern(world *summary.World, dims []int) {
	var bytes uint64
	for _, edge := range world.Matrix {
		bytes += edge.Bytes
	}
	world.Pattern = pattern.Result{
		Name: fmt.Sprintf("%dD grid", len(dims)), TotalBytes: bytes, Coverage: 0.98, Residual: 0.02,
		Terms: []pattern.Term{
			{Kind: pattern.KindGrid, Periodic: slices.Repeat([]bool{true}, len(dims)), Neighbours: 2 * len(dims),
				Dims:      dims,
				Numbering: pattern.RowMajor, Bytes: bytes / 100 * 98, Share: 0.98},
		},
	}
	world.Placement = &placement.Plan{
		Ranks: world.Ranks, Nodes: world.Nodes, TotalBytes: bytes, CrossingBytes: bytes / 100 * 62,
		BestCrossingBytes: bytes / 100 * 31, Distribution: "plane=4",
	}
}

func addCalls(world *summary.World, name string) {
	ranks, transfer := uint64(world.Ranks), world.MPISeconds-world.WaitSeconds
	root := summary.TreeNode{Place: summary.Place{Function: "main"}, Seconds: world.MPISeconds}
	for i, call := range []summary.Call{
		{Name: "MPI_Allreduce", Family: profile.FamilyCollective,
			Cost: summary.Cost{Count: 100 * ranks, BytesSent: 800 * ranks, WaitSeconds: new(0.7 * world.WaitSeconds)}},
		{Name: "MPI_Waitall", Family: profile.FamilyWait,
			Cost: summary.Cost{Count: 1000 * ranks, WaitSeconds: new(0.3 * world.WaitSeconds)}, WaitIsRough: true},
		{Name: "MPI_Isend", Family: profile.FamilySend, Cost: summary.Cost{Count: 6000 * ranks, BytesSent: 28e6 * ranks}},
		{Name: "MPI_Test", Family: profile.FamilyPoll, Cost: summary.Cost{Count: 90_000 * ranks}, Untimed: 80_000 * ranks},
	} {
		if call.Seconds = transfer * []float64{0.3, 0.4, 0.25, 0.05}[i]; call.WaitSeconds != nil {
			call.Seconds += *call.WaitSeconds
		}
		place := summary.Place{
			Function: name + []string{"_energy", "_exchange", "_pack", "_progress"}[i], File: "/src/" + name + ".c", Line: 42 + 100*i,
		}
		world.Calls = append(world.Calls, call)
		world.Sites = append(world.Sites, summary.Site{Call: call.Name, Place: place, Cost: call.Cost})
		leaf := summary.TreeNode{Place: summary.Place{Function: call.Name}, Seconds: call.Seconds}
		root.Children = append(root.Children, summary.TreeNode{Place: place, Seconds: call.Seconds, Children: []summary.TreeNode{leaf}})
	}
	world.CallTree = []summary.TreeNode{root}
	world.Sizes = []summary.Size{
		{Call: "MPI_Allreduce", MinBytes: 8, MaxBytes: 15, Count: 100 * ranks, BytesSent: 800 * ranks},
		{Call: "MPI_Isend", MinBytes: 128, MaxBytes: 255, Count: 4000 * ranks, BytesSent: 8e5 * ranks},
		{Call: "MPI_Isend", MinBytes: 8192, MaxBytes: 16383, Count: 2000 * ranks, BytesSent: 272e5 * ranks},
	}
	for i, region := range []string{"solve", "solve/" + name} {
		figures := world.Figures
		figures.Matrix, figures.RankSeconds = nil, figures.RankSeconds*0.9/float64(i+1)
		figures.MPISeconds, figures.WaitSeconds = figures.MPISeconds*(0.9-0.2*float64(i)), figures.WaitSeconds*0.7
		world.Regions = append(world.Regions, summary.Region{
			Name: region, Visits: 100 * ranks, Ranks: world.Ranks, Figures: figures,
			PAPI: map[string]summary.RegionEvent{"PAPI_TOT_INS": {Total: 4e13}},
		})
	}
}

// addTimeline lets the imbalance grow, and leaves a few steps unseen.
func addTimeline(world *summary.World) {
	const steps = 400
	series := func(value func(progress float64) float64) []*float64 {
		values := make([]*float64, steps)
		for i := range values {
			if i < 300 || i > 312 {
				values[i] = new(value(float64(i) / steps))
			}
		}
		return values
	}
	inMPI := func(waiting float64) []*float64 {
		return series(func(progress float64) float64 { return 0.08 + 2*progress*waiting })
	}
	for block := range slices.Chunk(world.PerRank, (world.Ranks+63)/64) {
		world.Timeline.Rows = append(world.Timeline.Rows, summary.TimelineRow{
			FirstRank: block[0].Rank, LastRank: block[len(block)-1].Rank, InMPI: inMPI(block[0].WaitSeconds / runSeconds),
		})
	}
	world.Timeline.InMPI = inMPI(world.WaitSeconds / world.RankSeconds)
	world.Timeline.Counters = map[string][]*float64{
		profile.SeriesFabricBytes: series(func(progress float64) float64 { return 4e9 + 1e9*math.Sin(40*progress) }),
		profile.SeriesRetransmits: series(func(progress float64) float64 { return max(0, 9-400*math.Abs(progress-0.4)) }),
	}
}

func addCounters(world *summary.World, name string) {
	spread := func(mean float64) summary.Range {
		return summary.Range{Min: mean / 2, Mean: mean, Max: mean * 1.5, MaxRank: 1}
	}
	world.Usage = &summary.Usage{
		Ranks: world.MeasuredRanks, BusyCPUs: 3590 / world.Seconds,
		CPUSeconds: summary.Range{Min: 3590, Mean: 3590, Max: 3590}, QueuedSeconds: spread(2),
		BlockedSeconds: spread(8), PeakMemoryBytes: spread(8e8),
		ReadBytes: new(spread(3e7)), WrittenBytes: new(spread(9e8)), Preemptions: new(spread(4000)),
		Threads: spread(2), AllowedCPUs: summary.Range{Min: 1, Mean: 1, Max: 1},
	}
	world.Settings = summary.Settings{
		Transport: "ob1 (openib, vader)", EagerLimits: map[string]string{"btl_vader_eager_limit": "4096"},
		Forced: map[string]string{"coll_tuned_allreduce_algorithm": "ring"}, Control: map[string]string{"mpi_yield_when_idle": "false"},
		Environment: map[string]string{"UCX_" + name: name}, Modules: []string{"gcc/12", name},
	}
	world.MPIT = map[string]summary.Variable{
		"pml_ob1_unexpected_msgq_length": {Class: profile.ClassLevel, Range: spread(28)}, name: {Class: profile.ClassCounter},
	}
	world.PAPI = map[string]summary.Event{
		"PAPI_TOT_INS": {Total: 9e13, Range: spread(1e12), Outside: new(6e13), CountedShare: 1},
		"PAPI_DP_OPS":  {Total: 2e13, Range: spread(3e11), Multiplexed: true, CountedShare: 0.5},
		name:           {Total: 1200, Range: spread(20), CountedShare: 1},
	}
	world.Rates = summary.Rates{IPC: new(1.9), IPCOutside: new(1.42), Flops: new(5.6e9), DoublePrecisionOnly: true, MissesOutside: new(3.1)}
}

// manyRuns is a job of 300 steps, of six kinds.
func manyRuns(name string) *summary.Report {
	report := jobOf(name, 8, 8)
	for step := range 299 {
		world := summary.World{Program: fmt.Sprint(name, "-tool", step%5), Ranks: 4, MeasuredRanks: 4, Nodes: 1}
		if step < 5 {
			world = worldOf(world.Program, 4)
		} else {
			world.Seconds, world.RankSeconds, world.MPISeconds = 10, 40, 4
		}
		report.Worlds = append(report.Worlds, world)
	}
	return withLedger(report)
}

// withLedger gives each rank a core, and the job no more.
func withLedger(report *summary.Report) *summary.Report {
	var all ledger.Buckets
	for _, world := range report.Worlds {
		all.Add(world.Divided(), 1)
		all.MPIStartup += (world.InitSeconds + *cmp.Or(world.FinalizeSeconds, new(0.0))) * float64(world.Ranks)
	}
	for i := range report.Worlds {
		report.Worlds[i].JobShares = ledger.TimeOf(all.Sum(), report.Worlds[i].Divided()).Shares
		report.Worlds[i].JobShares.Unknown = 0
	}
	report.Time, report.CoreHours = ledger.TimeOf(all.Sum(), all), all.Sum()/3600
	report.Time.WaitSource = report.Worlds[0].WaitSource
	return report
}
