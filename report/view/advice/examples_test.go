package advice

import (
	"commprof/analysis/findings"
	"commprof/analysis/placement"
	"commprof/analysis/summary"
)

// An example is a finding's evidence, in a Slurm job of one run unless its changes say otherwise.
type example struct {
	id       string
	evidence any
	changes  []change
}

type change func(*summary.Report)

func of(id string, evidence any, changes ...change) example { return example{id, evidence, changes} }

func withoutSlurm(r *summary.Report) { r.Job.ID = 0 }
func withFewCPUs(r *summary.Report)  { r.Job.CPUs = 4 }
func withGPUs(r *summary.Report)     { r.Worlds[0].Uses.GPU = true }
func killed(r *summary.Report)       { r.Worlds[0].KilledRanks = 8 }
func twoRuns(r *summary.Report)      { r.Worlds = append(r.Worlds, r.Worlds[0]) }
func noSite(r *summary.Report)       { r.Findings[0].Site = nil }
func noSource(r *summary.Report)     { r.Findings[0].Site.File = "" }
func cutByTrace(r *summary.Report)   { r.Findings[0].CutTo = new(1.5) }
func lammps(r *summary.Report)       { r.Findings[0].Site.Function = "LAMMPS_NS::Comm::exchange" }
func gromacs(r *summary.Report)      { r.Worlds[0].Program = "gmx_mpi" }
func oddCommand(r *summary.Report)   { r.Worlds[0].Command = "./app $(rm x)" }

func examples() []example {
	waiting := []findings.RanksInCall{{Call: "MPI_Recv", Ranks: 6}, {Call: "MPI_Barrier", Ranks: 1}}
	lag := findings.Lag{Rank: 3, Slow: []int{3}, Most: 90, Usual: 60, Excess: 30, Outside: 91, MeanOutside: 65}
	several := findings.Lag{Rank: 3, Slow: []int{1, 2, 3, 4, 5}, Most: 90, Usual: 60, Outside: 91, MeanOutside: 75, InFinalize: true}
	starved := findings.Queueing{Share: 0.5, Starved: summary.Rank{
		Rank: 2, Node: "n1", RankUsage: &summary.RankUsage{Affinity: "0-1", Preemptions: new(uint64(4000))},
	}}
	crowd := findings.Sharing{Queueing: starved, Ranks: 4, CPUs: 2}
	threads := findings.Sharing{Queueing: starved, Ranks: 1, CPUs: 2, TooManyThreads: true}
	few := findings.Suspects{Nodes: []string{"n1", "n2"}, Few: true}
	plan := placement.Plan{Ranks: 8, TotalBytes: 8e9, CrossingBytes: 6e9, BestCrossingBytes: 2e9, Distribution: "block"}
	hostFile := plan
	hostFile.Distribution = placement.Arbitrary
	main := &summary.World{Program: "app", Ranks: 8, Usage: &summary.Usage{}}
	threaded := *main
	threaded.Uses.OpenMP = true

	return []example{
		of("stalled", findings.Stall{Seconds: 70, Waiting: waiting}),
		of("stalled", findings.Stall{Seconds: 70, Waiting: waiting, Ongoing: true}),
		of("stalled", findings.Stall{Seconds: 70, Waiting: waiting, HungPrograms: 2, Program: "app", Ended: 1}),
		of("missing-rank", findings.Absence{Stall: findings.Stall{Seconds: 70, Waiting: waiting}, Absent: []int{7}}),
		of("shared-cores", crowd),
		of("shared-cores", crowd, withoutSlurm),
		of("shared-cores", crowd, withFewCPUs),
		of("shared-cores", findings.Sharing{Queueing: starved, Ranks: 4, CPUs: 1, BadBinding: true}),
		of("shared-cores", threads),
		of("shared-cores", threads, withoutSlurm),
		of("shared-cores", findings.Sharing{Ranks: 1, CPUs: 1}),
		of("slow-node", findings.Slowness{Suspects: few, Busy: &starved}),
		of("slow-node", findings.Slowness{Suspects: findings.Suspects{Nodes: []string{"n1; rm x"}, Few: true}, Lag: &several}),
		of("root-bottleneck", findings.Bottleneck{MessageShare: 0.97, BusyShare: 0.9, UsualWait: 50}),
		of("root-bottleneck", findings.Bottleneck{BusyShare: 0.9, UsualWait: 50}, noSource),
		of("serial-io", findings.LoneIO{Lag: lag, ExtraBytes: 2e9}, noSite),
		of("load-imbalance", findings.Imbalance{Lag: lag, KnowsItsCPU: true, ExtraBytes: 3e6}),
		of("load-imbalance", findings.Imbalance{Lag: several, Node: "n1"}, lammps),
		of("load-imbalance", findings.Imbalance{Lag: lag, Function: "forces"}),
		of("load-imbalance", findings.Imbalance{Lag: lag, Function: "libsort.so+0x2e2b90", Entry: "sort"}),
		of("load-imbalance", findings.Imbalance{Lag: lag, ExtraSleep: 25}),
		of("load-imbalance", findings.Imbalance{Lag: lag, ExtraSleep: 25, InChildren: 24}),
		of("load-imbalance", findings.Imbalance{Lag: lag}, withGPUs),
		of("load-imbalance", findings.Imbalance{Lag: lag, Idle: []int{6, 7}, Least: 2}, gromacs),
		of("load-imbalance", findings.Imbalance{Lag: lag, Idle: []int{0}, Least: 2, IdleIsHub: true}),
		of("slow-mpi-io", findings.FileCalls{Longest: 20}),
		of("slow-mpi-io", findings.FileCalls{Longest: 20, Metadata: true}),
		of("slow-mpi-io", findings.FileCalls{Longest: 20, Written: 8000, BytesPerSecond: 400, SmallWrite: 8}),
		of("slow-mpi-io", findings.FileCalls{Longest: 20, Written: 8000, BytesPerSecond: 400, SmallWrite: 8, Aggregated: true}),
		of("unexpected-queue", findings.LongQueue{Variable: "unexpected_recvq_length", Rank: 1, Messages: 20000, Searching: 9}),
		of("tcp-on-fabric", findings.WrongTransport{Fabric: "infiniband", OverIP: 5e9, Chosen: []string{"UCX_TLS", "UCX_NET_DEVICES"}}),
		of("tcp-on-fabric", findings.WrongTransport{Fabric: "infiniband", OverIP: 5e9, Ob1: true}),
		of("tcp-on-fabric", findings.WrongTransport{Fabric: "omni-path", OverIP: 5e9, Ob1: true}),
		of("tcp-on-fabric", findings.WrongTransport{Fabric: "efa", OverIP: 5e9, Ob1: true}),
		of("tcp-on-fabric", findings.WrongTransport{Fabric: "slingshot", OverIP: 5e9, OverFabric: 1e6}),
		of("fabric-errors", findings.BadPorts{Suspects: few, Errors: map[string]uint64{"symbol_errors": 9000, "link_downs": 1}}),
		of("fabric-congestion", findings.Congestion{StalledPerSent: 3}),
		of("fabric-congestion", findings.Congestion{ResentShare: 0.03}),
		of("tiny-messages", findings.Chatter{PerSecond: 50000, MeanBytes: 8}),
		of("tiny-messages", findings.Chatter{Collectives: true, PerSecond: 50000, MeanBytes: 8}),
		of("poor-placement", plan),
		of("poor-placement", hostFile),
		of("poor-placement", hostFile, withoutSlurm, twoRuns, oddCommand),
		of("busy-polling", findings.Polling{Polls: 1e7, Messages: 20}, killed),
		of("late-sender", findings.LateMessages{Seconds: 40}),
		of("late-sender", findings.LateMessages{Seconds: 40, InSend: true}),
		of("collective-wait", findings.LateArrivals{Seconds: 40, InBarrier: true}),
		of("large-transfers", findings.Transfers{Bytes: 8e10, Seconds: 40, BytesPerSecond: 2e9}, cutByTrace),
		of("costly-startup", findings.Startup{Seconds: 30}),
		of("costly-startup", findings.Startup{Seconds: 30, ManyRuns: true}, twoRuns),
		of("idle-cores", findings.Idleness{BusyShare: 0.5, Main: main, Tasks: 8, CPUsPerTask: 1}),
		of("idle-cores", findings.Idleness{BusyShare: 0.5, Main: main, SomeStepsFill: true}),
		of("idle-cores", findings.Idleness{BusyShare: 0.5, Main: &threaded}),
	}
}
