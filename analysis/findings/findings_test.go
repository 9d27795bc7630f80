package findings_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis"
	"commprof/analysis/centre"
	"commprof/analysis/findings"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/report/view/advice"
)

// recorded is a made-up job for the rules that need hardware or many nodes: a ring of 16 ranks on 4 nodes with
// InfiniBand. It runs for 1,000 s, of which 300 are transfers. Nothing is wrong with it but their size.
func recorded() *profile.Profile {
	const ranks, run, inMPI, bytes = 16, 1000 * time.Second, 300 * time.Second, 1e12
	start := time.Unix(1e9, 0)
	world := &profile.World{
		Size: ranks, Program: "app", Start: start, End: start.Add(run), Settings: profile.Settings{Components: []string{"pml_ucx"}},
		Cells: []profile.Cell{{
			CellKey: profile.CellKey{
				Call: "MPI_Sendrecv", Family: "send", SizeClass: 28, Site: profile.Site{Function: "halo", File: "/src/halo.c", Line: 7},
			},
			Count: ranks * 10000, Bytes: ranks * bytes, Time: ranks * inMPI, Floor: ranks * inMPI, Fastest: inMPI / 10000,
		}},
	}
	p := &profile.Profile{Job: profile.Job{ID: 9, CPUs: ranks, Start: start, End: start.Add(run)}, Worlds: []*profile.World{world}}
	for rank := range ranks {
		world.Ranks = append(world.Ranks, profile.Rank{
			Rank: rank, Node: fmt.Sprint("n", rank/4), Finished: true, Run: run, MPI: inMPI,
			Calls: []profile.CallTotal{{Call: "MPI_Sendrecv", Count: 10000, Bytes: bytes, Time: inMPI}},
			Peers: []profile.Peer{{To: (rank + 1) % ranks, Messages: 10000, Bytes: bytes}},
			Usage: profile.Usage{Span: run, CPU: run, MainCPU: run, Threads: 1, Affinity: fmt.Sprint(rank % 4)},
		})
	}
	for node := range 4 {
		p.Nodes = append(p.Nodes, profile.Node{
			Name: fmt.Sprint("n", node), Start: start, Span: run, ThreadsPerCore: 1, Devices: []profile.Device{
				{Name: "mlx5_0/1", Kind: "infiniband", BitsPerSecond: 100e9,
					Counters: map[string]uint64{"sent_bytes": bytes, "transmit_wait": 1e6, "symbol_errors": 1}},
				{Name: "eth0", Kind: "ethernet", BitsPerSecond: 25e9, Counters: map[string]uint64{"sent_bytes": 1e6}},
				{Name: "tcp", Kind: "tcp", Counters: map[string]uint64{"sent_segments": 1e6}},
			},
		})
	}
	return p
}

const plain = "large-transfers 30%"

const fabric, ethernet, tcp = 0, 1, 2

func onEachNode(p *profile.Profile, device int, counter string, value uint64) {
	for _, node := range p.Nodes {
		node.Devices[device].Counters[counter] = value
	}
}

func overEthernet(p *profile.Profile) {
	onEachNode(p, fabric, "sent_bytes", 0)
	onEachNode(p, ethernet, "sent_bytes", 1.05e12)
}

// dropPackets takes the fabric away, and has each node send so many bytes over a lossy Ethernet.
func dropPackets(bytes uint64, components ...string) func(*profile.Profile) {
	return func(p *profile.Profile) {
		p.Worlds[0].Settings.Components = components
		onEachNode(p, tcp, "retransmitted_segments", 3e4)
		onEachNode(p, ethernet, "sent_bytes", bytes)
		for i := range p.Nodes {
			p.Nodes[i].Devices = p.Nodes[i].Devices[ethernet:]
		}
	}
}

// lag keeps some ranks outside MPI for 250 s more, and gives every rank the instructions of its own time times `rate`.
func lag(p *profile.Profile, first, last int, rate float64) {
	world := p.Worlds[0]
	for i := range world.Ranks {
		rank := &world.Ranks[i]
		if rank.Instructions = 700 * rate; first <= i && i <= last {
			rank.MPI, rank.Calls[0].Time = 50*time.Second, 50*time.Second
			world.Cells[0].Time -= 250 * time.Second
		}
	}
	world.Cells[0].Floor = 16 * 50 * time.Second
}

// writes gives rank 0 a lag and 1 GB of output. It spends `own` in the kernel, and each other rank `usual`.
func writes(p *profile.Profile, own, usual time.Duration) {
	lag(p, 0, 0, 0)
	ranks := p.Worlds[0].Ranks
	for i := range ranks {
		ranks[i].Usage.SystemCPU, ranks[i].Usage.Written = usual, 3e12
	}
	ranks[0].Usage.SystemCPU, ranks[0].Usage.Written = own, 3e12+1e9
}

func describe(report *summary.Report) string {
	if len(report.Findings) == 0 {
		return string(report.Health)
	}
	var lines []string
	for _, finding := range advice.Of(report) {
		if finding.Action == "" { // the words do not fit the evidence
			return fmt.Sprint(finding)
		}
		lines = append(lines, strings.TrimSpace(fmt.Sprintf("%s %.0f%% %s", finding.ID, 100*finding.LostShare, finding.Paste)))
	}
	return strings.Join(lines, "; ")
}

func TestRulesOnRecordedCounters(t *testing.T) {
	for name, example := range map[string]struct {
		change func(*profile.Profile)
		want   string
	}{
		"nothing wrong with the network": {func(*profile.Profile) {}, plain},
		"Ethernet for the file system":   {func(p *profile.Profile) { onEachNode(p, ethernet, "sent_bytes", 5e12) }, plain},
		"TCP through UCX_TLS": {func(p *profile.Profile) {
			overEthernet(p)
			p.Worlds[0].Settings.Environment = map[string]string{"UCX_TLS": "tcp", "OMPI_MCA_btl": "tcp", "FI_PROVIDER": "tcp"}
		}, "tcp-on-fabric 24% unset UCX_TLS"},
		"TCP through ob1": {func(p *profile.Profile) {
			overEthernet(p)
			p.Worlds[0].Settings = profile.Settings{
				Components: []string{"btl_self", "btl_tcp", "btl_vader", "pml_ob1"}, Environment: map[string]string{"UCX_TLS": "tcp"},
			}
		}, "tcp-on-fabric 24% export OMPI_MCA_pml=ucx"},
		"TCP over InfiniBand": {func(p *profile.Profile) {
			for i := range p.Nodes {
				p.Nodes[i].Devices[ethernet] = profile.Device{
					Name: "ib0", Kind: "ipoib", Counters: map[string]uint64{"sent_bytes": 0.99e12},
				}
			}
			p.Worlds[0].Settings = profile.Settings{Device: "ch4:ofi"}
		}, "tcp-on-fabric 24%"},
		"TCP and no fabric": {func(p *profile.Profile) {
			overEthernet(p)
			for i := range p.Nodes {
				p.Nodes[i].Devices = p.Nodes[i].Devices[ethernet:]
			}
		}, plain},
		"a bad cable": {func(p *profile.Profile) {
			p.Nodes[2].Devices[fabric].Counters["symbol_errors"] = 900
		}, plain + "; fabric-errors 0% #SBATCH --exclude=n2"},
		"a link went down": {func(p *profile.Profile) {
			p.Nodes[1].Devices[fabric].Counters["link_downs"] = 1
		}, plain + "; fabric-errors 0% #SBATCH --exclude=n1"},
		"discards are no bad cable": {func(p *profile.Profile) { onEachNode(p, fabric, "transmit_discards", 900) }, plain},
		"errors everywhere": {func(p *profile.Profile) {
			onEachNode(p, fabric, "symbol_errors", 900)
		}, plain + "; fabric-errors 0%"},
		"a step on one rank": {func(p *profile.Profile) {
			serial := recorded().Worlds[0]
			serial.Size, serial.Ranks, serial.Cells, serial.Start, serial.End = 1,
				serial.Ranks[:1], nil, p.Job.End, p.Job.End.Add(1000*time.Second)
			serial.Ranks[0].Peers, serial.Ranks[0].MPI = nil, 0
			p.Worlds, p.Job.End = append(p.Worlds, serial), serial.End
		}, "idle-cores 47%; large-transfers 15%"},
		"one rank was paused": {func(p *profile.Profile) {
			p.Worlds[0].Ranks[3].Run, p.Worlds[0].Ranks[3].Paused = 400*time.Second, 600*time.Second
		}, "unknown"},
		"congestion": {func(p *profile.Profile) { onEachNode(p, fabric, "transmit_wait", 0.75e12) }, "fabric-congestion 26%"},
		"the same stalls in an older adapter's longer ticks": {func(p *profile.Profile) {
			onEachNode(p, fabric, "transmit_wait", 0.75e12/4)
			for _, node := range p.Nodes {
				node.Devices[fabric].Name, node.Devices[fabric].Driver = "ibp3s0/1", "mlx4_core"
			}
		}, "fabric-congestion 26%"},
		"ticks of unknown length": {func(p *profile.Profile) {
			onEachNode(p, fabric, "transmit_wait", 0.75e12)
			for _, node := range p.Nodes {
				node.Devices[fabric].Name = "qib0/1"
			}
		}, plain},
		"stalls that overflowed their counter": {func(p *profile.Profile) {
			onEachNode(p, fabric, "transmit_wait", 0.75e12)
			for _, node := range p.Nodes {
				node.Devices[fabric].Inexact = []string{"transmit_wait"}
			}
		}, "fabric-congestion 26%"},
		"a neighbour's congestion": {func(p *profile.Profile) {
			onEachNode(p, fabric, "transmit_wait", 0.75e12)
			for i := range p.Nodes {
				p.Nodes[i].Shared = true
			}
		}, plain},
		"dropped packets":                 {dropPackets(1.05e12, "pml_ob1", "btl_tcp"), "fabric-congestion 15%; large-transfers 15%"},
		"dropped packets beside UCX":      {dropPackets(1.05e12, "pml_ucx"), plain},
		"a file system's dropped packets": {dropPackets(20e12, "pml_ob1", "btl_tcp"), plain},
		"ranks dealt out in turn": {func(p *profile.Profile) {
			for i := range p.Worlds[0].Ranks {
				p.Worlds[0].Ranks[i].Node, p.Worlds[0].Ranks[i].Usage.Affinity = fmt.Sprint("n", i%4), fmt.Sprint(i/4)
			}
		}, "poor-placement 22% export SLURM_DISTRIBUTION=block"},
		"a slow node": {func(p *profile.Profile) { lag(p, 4, 7, 1e9) }, "slow-node 19% #SBATCH --exclude=n1"},
		"a slow node is not accused without counts": {func(p *profile.Profile) { lag(p, 4, 7, 0) }, "load-imbalance 19%"},
		"a node with more work": {func(p *profile.Profile) {
			lag(p, 4, 7, 1e9)
			for i := 4; i < 8; i++ {
				p.Worlds[0].Ranks[i].Instructions *= 950.0 / 700
			}
		}, "load-imbalance 19%"},
		"heavy ranks on two nodes": {func(p *profile.Profile) { lag(p, 6, 9, 0) }, "load-imbalance 19%"},
		"a writer in the kernel":   {func(p *profile.Profile) { writes(p, 250*time.Second, 0) }, "serial-io 23%"},
		"kernel time that all ranks have is no I/O": {func(p *profile.Profile) {
			writes(p, 270*time.Second, 200*time.Second)
		}, "load-imbalance 23%"},
		"a writer whom the others await in the kernel": {func(p *profile.Profile) {
			writes(p, 270*time.Second, 200*time.Second)
			for i := range p.Nodes {
				p.Nodes[i].Devices = p.Nodes[i].Devices[ethernet:]
			}
		}, "serial-io 23%"},
		"a node's name is not pasted blindly": {func(p *profile.Profile) {
			lag(p, 4, 7, 1e9)
			for i := 4; i < 8; i++ {
				p.Worlds[0].Ranks[i].Node = "n1\nrm x"
			}
		}, "slow-node 19%"},
		"half the CPUs idle": {func(p *profile.Profile) {
			p.Job.CPUs = 32
		}, "idle-cores 50% #SBATCH --ntasks=16 --cpus-per-task=1; large-transfers 15%"},
		"a rank on each core of two threads": {func(p *profile.Profile) { p.Job.CPUs, p.Nodes[0].ThreadsPerCore = 32, 2 }, plain},
		"a GPU job's spare CPUs":             {func(p *profile.Profile) { p.Job.CPUs, p.Worlds[0].Uses.GPU = 128, true }, plain},
		"a rank is missing": {func(p *profile.Profile) {
			lag(p, 6, 9, 0)
			p.Worlds[0].Ranks = p.Worlds[0].Ranks[:15]
		}, "unknown"},
	} {
		p := recorded()
		example.change(p)
		if got := describe(analysis.Of(p, config.DefaultAdvice())); got != example.want {
			t.Errorf("%s: got %q, want %q", name, got, example.want)
		}
	}
}

func TestLikeRunsShareAFinding(t *testing.T) {
	p, later := recorded(), recorded()
	lag(p, 6, 9, 0)
	lag(later, 6, 6, 0)
	later.Worlds[0].Start, later.Worlds[0].End = p.Job.End, p.Job.End.Add(1000*time.Second)
	p.Worlds, p.Job.End = append(p.Worlds, later.Worlds...), later.Worlds[0].End
	report := analysis.Of(p, config.DefaultAdvice())
	if got := describe(report); got != "load-imbalance 21%" || report.Findings[0].Runs != 2 ||
		report.Findings[0].World != 1 || report.Findings[0].Site.Line != 7 {
		t.Errorf("%s: %+v", got, report.Findings)
	}
}

func TestTheSiteSetsTheThresholds(t *testing.T) {
	p, settings := recorded(), config.DefaultAdvice()
	lag(p, 6, 9, 0)
	if analysis.Of(p, settings).TooShort {
		t.Error("1,000 s is too short")
	}
	settings.LeastLoss, settings.HealthyEfficiency, settings.LeastRunTime = 0.25, 0.7, time.Hour
	if report := analysis.Of(p, settings); describe(report) != "healthy" || !report.TooShort {
		t.Errorf("%s, too short %v", describe(report), report.TooShort)
	}
}

func TestUnseenIsNeverHealthy(t *testing.T) {
	const imbalanced = "load-imbalance 19%"
	with := func(gap profile.Gap) func(*profile.Profile) {
		return func(p *profile.Profile) { p.Gaps = append(p.Gaps, gap) }
	}
	step := func(step profile.Step) func(*profile.Profile) {
		return func(p *profile.Profile) { step.Ended = true; p.Steps = append(p.Steps, step) }
	}
	later := recorded().Job.End.Add(time.Second)
	for name, example := range map[string]struct {
		change       func(*profile.Profile)
		even, uneven string
	}{
		"all seen":                       {func(*profile.Profile) {}, "healthy", imbalanced},
		"a full table":                   {with(profile.Gap{Reason: reason.TooManyStacks}), "healthy", imbalanced},
		"a container that was seen into": {step(profile.Step{Command: []string{"podman"}}), "healthy", imbalanced},
		"a container that was not":       {step(profile.Step{Command: []string{"podman"}, Start: later}), "unknown", imbalanced},
		"a step with profiling off":      {step(profile.Step{Options: "off"}), "unknown", imbalanced},
		"profiling switched off":         {with(profile.Gap{Reason: reason.SwitchedOff}), "unknown", imbalanced},
		"a static program":               {with(profile.Gap{Reason: reason.StaticMPI}), "unknown", "unknown"},
		"an excluded program":            {with(profile.Gap{Reason: reason.Excluded}), "unknown", imbalanced},
		"a run with a rank that had no probe": {func(p *profile.Profile) {
			p.Worlds = append(p.Worlds, &profile.World{
				Size: 2, Start: p.Job.End, End: p.Job.End, Ranks: []profile.Rank{{Finished: true, Run: time.Millisecond}},
			})
		}, "unknown", "unknown"},
	} {
		p, settings := recorded(), config.DefaultAdvice()
		example.change(p)
		lenient := settings
		lenient.LeastLoss, lenient.HealthyEfficiency = 0.5, 0.6
		even := describe(analysis.Of(p, lenient))
		lag(p, 6, 9, 0)
		report := analysis.Of(p, settings)
		if uneven := describe(report); even != example.even || uneven != example.uneven {
			t.Errorf("%s: got %q and %q, want %q and %q", name, even, uneven, example.even, example.uneven)
		}
		record, err := centre.Reduce(p, report, centre.Rules{})
		if judged := example.uneven == imbalanced; err != nil || report.UnseenMPI == judged || report.Complete != judged ||
			(record.JudgedCoreSeconds > 0) != judged || (record.SpanSeconds > 0) != judged || record.HasFinding() != judged {
			t.Errorf("%s: unseen %v, complete %v, record %+v, %v", name, report.UnseenMPI, report.Complete, record, err)
		}
	}
}

func TestCoresThatRanAnUnseenProgramAreNotIdle(t *testing.T) {
	p := recorded()
	p.Job.CPUs, p.Gaps = 32, []profile.Gap{{Reason: reason.Excluded}}
	if got := describe(analysis.Of(p, config.DefaultAdvice())); got != "large-transfers 15%" {
		t.Error(got)
	}
}

func TestAStepThatReplacesThePreloadIsOutOfSight(t *testing.T) {
	for word, want := range map[string]bool{"LD_PRELOAD=libm.so.6": true, "LD_PRELOAD=/usr/lib/commprof/libcommprof.so:libm.so.6": false} {
		p := recorded()
		p.Steps = append(p.Steps, profile.Step{ID: "7", Start: p.Worlds[0].End.Add(time.Second), Command: []string{"env", word, "./app"}})
		said := analysis.Of(p, config.DefaultAdvice()).NotMeasured
		if slices.Contains(said, profile.Gap{Reason: reason.PreloadReplaced, Step: "7"}) != want {
			t.Errorf("%s: %+v", word, said)
		}
	}
}

func TestAJobIsNotHealthyForASmallPartOfIt(t *testing.T) {
	p, settings := recorded(), config.DefaultAdvice()
	settings.HealthyEfficiency, p.Job.End = 0.6, p.Job.End.Add(time.Hour)
	if report := analysis.Of(p, settings); describe(report) != "unknown" || report.NotMeasured[0].Reason != reason.MostOfJob {
		t.Errorf("%s: %+v", describe(report), report.NotMeasured)
	}
}

func TestTheConfigurationKnowsEveryFinding(t *testing.T) {
	if ids := findings.IDs(); !slices.Equal(ids, config.FindingIDs()) {
		t.Errorf("config.FindingIDs must be %q", ids)
	}
}
