package e2e_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/report/view/advice"
	"commprof/test/rig"
)

// TestAcrossTheStack runs one job at a time, as it reads the nodes' counters and the ranks' use of the cores.
func TestAcrossTheStack(t *testing.T) {
	c := startCluster(t)
	c.watchForRaces()
	c.install("halo", rig.OpenMPI().Build(c.shell, "halo", rig.App("halo.c")))
	c.install("losses", rig.OpenMPI().Build(c.shell, "losses", rig.App("losses.c")))
	c.subtests(false, map[string]func(cluster){
		"Ethernet": ethernet, "shared node": sharedNode, "options": sourceOptions, "off by partition": offByPartition,
		"late collector": lateCollector, "idle cores": idleCores, "slow node": slowNode, "mpit": mpitUnderSrun,
	})
}

func onePerNode(options ...string) []string {
	return append([]string{flag, "--nodes=2", "--ntasks-per-node=1"}, options...)
}

// Each of two steps sends 10 MB each way. The second node is left and entered again between them.
func ethernet(c cluster) {
	report := c.submit("srun ./losses turns ill; srun ./halo 2 1000000 0; sleep 1.5; srun ./halo 2 1000000 0", onePerNode()...).report()
	if len(report.Nodes) != 2 {
		c.t.Fatalf("%+v", report.Nodes)
	}
	for _, node := range report.Nodes {
		for _, bytes := range []uint64{node.Ethernet.SentBytes, node.Ethernet.ReceivedBytes} {
			if bytes < 20e6 || bytes > 21e6 || node.Shared || node.Fabric != nil || node.TCP.Sent < 100 {
				c.t.Errorf("%+v, %+v", node, node.Ethernet)
			}
		}
	}
	rig.CheckExplains(c.t, report, "InfiniBand", "no active port")
	world := report.Worlds[0] // a later one may pass unsampled, while the collector names the call sites of the one before
	if world.Timeline == nil || len(world.Timeline.Rows) != 2 ||
		len(world.Timeline.Counters[profile.SeriesEthernetBytes]) != len(world.Timeline.InMPI) {
		c.t.Errorf("timeline: %+v", world.Timeline)
	}
	if len(world.MPIT) == 0 || world.Usage == nil || world.Settings.Transport != "ob1 (tcp)" {
		c.t.Errorf("%+v, %+v, %+v", world.MPIT, world.Usage, world.Settings)
	}
}

func sharedNode(c cluster) {
	other := c.as("user2").submit("echo started; sleep 100", "--nodelist=node2")
	other.waitForOutput("started")
	report := c.submit(srunOpenMPI, onePerNode()...).report()
	other.must("scancel", other.id)
	other.outcome()
	if len(report.Nodes) != 2 || report.Nodes[0].Shared || !report.Nodes[1].Shared {
		c.t.Errorf("%+v", report.Nodes)
	}
}

// A step's own options replace those that it inherits.
func sourceOptions(c cluster) {
	script := "mpirun.openmpi ./ring-openmpi; srun --profile-comm=nopapi,nompit ./ring-openmpi"
	report := c.submit(script, flag+"=papi=perf::MINOR-FAULTS+NO_SUCH_EVENT", "--nodes=2", "--ntasks-per-node=1").report()
	rig.CheckExplains(c.t, report, "NO_SUCH_EVENT")
	rig.CheckExplains(c.t, report, "nopapi")
	first, second := report.Worlds[0], report.Worlds[1]
	if len(first.PAPI) != 1 || first.PAPI["perf::MINOR-FAULTS"].Ranks != 2 ||
		len(first.MPIT) == 0 || len(second.PAPI)+len(second.MPIT) > 0 {
		c.t.Errorf("first %v %v, then %v %v", first.PAPI, first.MPIT, second.PAPI, second.MPIT)
	}
}

func offByPartition(c cluster) {
	const config = "/etc/commprof/commprof.toml"
	c.onNode("node1", fmt.Sprintf(`cp %s /run/kept; printf '[papi]\noff_in_partitions = ["ma*"]\n' >>%[1]s`, config))
	defer c.onNode("node1", "cp /run/kept "+config)
	report := c.submit(exportBasics+mpirunOpenMPI+"; "+srunExportingNothing, onePerNode("--export=NONE")...).report()
	rig.CheckExplains(c.t, report, "site has turned them off")
	if len(report.Worlds) != 2 || len(report.Worlds[0].PAPI)+len(report.Worlds[1].PAPI) > 0 {
		c.t.Errorf("%+v", report.Worlds)
	}
}

func lateCollector(c cluster) {
	restore := c.without("collector", "node2")
	j := c.submit("srun sh -c 'sleep 1.5; echo late; sleep 2; ./ring-openmpi'", onePerNode()...)
	j.waitForOutput("late")
	restore()
	report := j.report()
	rig.CheckExplains(c.t, report, "The network counters of node2", "not running")
	if len(report.Nodes) != 1 || !report.Complete {
		c.t.Errorf("complete %v, %+v", report.Complete, report.Nodes)
	}
}

func findingOf(report rig.Report, id string) advice.Finding {
	if at := slices.IndexFunc(report.Findings, func(finding advice.Finding) bool { return finding.ID == id }); at >= 0 {
		return report.Findings[at]
	}
	return advice.Finding{}
}

// ownCores gives each node's rank a core, as the nodes share the machine's.
const ownCores = `srun sh -c 'exec taskset -c $SLURM_NODEID ./losses even-work well'`

func idleCores(c cluster) {
	j := c.submit(ownCores, onePerNode("--cpus-per-task=8")...)
	finding := findingOf(j.report(), "idle-cores")
	rig.CheckContains(c.t, finding.Text+" "+finding.Paste, "held 16 CPUs", "#SBATCH --ntasks=2 --cpus-per-task=1")
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "1. Idle cores")
	if twin := c.submit(finding.Paste+"\n"+ownCores, flag, "--nodes=2").report(); findingOf(twin, "idle-cores").ID != "" ||
		twin.Job.CPUs != 2 {
		c.t.Errorf("with the advice: %d CPUs, %+v", twin.Job.CPUs, twin.Findings)
	}
}

// Stray processes take most of the second node's core. A busy machine can blur that, so there are a few tries.
func slowNode(c cluster) {
	const stray = "for i in 1 2 3; do taskset -c 1 sh -c 'while :; do :; done' & done; trap 'kill $(jobs -p)' EXIT\n"
	var report, healthy rig.Report
	for range 4 {
		report = c.submit(stray+ownCores, onePerNode()...).report()
		healthy = c.submit(ownCores, onePerNode()...).report()
		if findingOf(report, "slow-node").Paste == "#SBATCH --exclude=node2" &&
			findingOf(report, "load-imbalance").ID == "" && findingOf(healthy, "slow-node").ID == "" {
			return
		}
	}
	if rig.WasDisturbed(healthy) {
		c.t.Skip("other work on this machine takes the ranks' CPUs too")
	}
	c.t.Errorf("found %+v, and without the stray processes %+v", report.Findings, healthy.Findings)
}

func mpitUnderSrun(c cluster) {
	for launcher, library := range map[string]string{"--mpi=pmix": "Open MPI", "--mpi=pmi2": "MPICH"} {
		if listing := c.must("commprof", "mpit", "--", "srun", "-N2", launcher); !strings.HasPrefix(listing, library) {
			c.t.Errorf("%s: %.200s", launcher, listing)
		}
	}
}
