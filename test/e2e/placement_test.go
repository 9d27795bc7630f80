package e2e_test

import (
	"encoding/json"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"commprof/analysis/placement"
	"commprof/test/rig"
)

// TestPlacement has a cluster to itself, as it reads the nodes' network counters.
func TestPlacement(t *testing.T) {
	c := startCluster(t)
	c.install("halo", rig.OpenMPI().Build(c.shell, "halo", rig.App("halo.c")))
	c.subtests(false, map[string]func(cluster){
		// Blocks cut a 2×6 grid along its length, and planes of 3 cut it across.
		"plane":  func(c cluster) { adviceCutsTraffic(c, "./halo 6 400000 400000", "plane=3", "--ntasks-per-node=6") },
		"cyclic": func(c cluster) { adviceCutsTraffic(c, "./halo 2 100000 900000", "cyclic", "--ntasks-per-node=3") },
		// The nodes hold 5 and 4 ranks of a 3×3 grid whose columns talk most.
		"host file": func(c cluster) {
			adviceCutsTraffic(c, "./halo 3 100000 900000", "arbitrary", "--ntasks=9", "--ntasks-per-node=5")
		},
		"another shape": anotherShape,
		"finding": func(c cluster) {
			pastedFindingMendsIt(c, "./halo 2 1000 1000000 200", "SLURM_DISTRIBUTION=cyclic", "--ntasks-per-node=2")
		},
		"finding with a host file": func(c cluster) {
			pastedFindingMendsIt(c, "./halo 3 1000 900000 100", "--distribution=arbitrary", "--ntasks=9", "--ntasks-per-node=5")
		},
	})
}

// bytesBetweenNodes also counts Slurm's own messages, and the packets' headers.
func (c cluster) bytesBetweenNodes(script string, options ...string) (job, float64) {
	sent := func() (bytes float64) {
		for _, node := range []string{"node1", "node2"} {
			count, err := strconv.ParseFloat(strings.TrimSpace(c.onNode(node, "cat /sys/class/net/eth0/statistics/tx_bytes")), 64)
			if err != nil {
				c.t.Fatal(err)
			}
			bytes += count
		}
		return bytes
	}
	before := sent()
	j := c.submit(script, append([]string{flag + "=nomail", "--nodes=2"}, options...)...)
	if outcome := j.outcome(); outcome != "COMPLETED|0:0" {
		c.t.Fatalf("%s: %s\n%s", script, outcome, j.output())
	}
	return j, sent() - before
}

func (j job) plan() (plan placement.Plan) {
	j.report()
	if err := json.Unmarshal([]byte(j.must("commprof", "place", j.id, "--format", "json")), &plan); err != nil {
		j.t.Fatal(err)
	}
	return plan
}

// placementAdvice lowers the threshold, as most of these jobs' time goes to sharing the machine's few cores.
func (j job) placementAdvice() string {
	j.report()
	const script = `{ cat /etc/commprof/commprof.toml; echo least_loss = 0.01; } >keen.toml
		commprof --config keen.toml report "$0" --format json`
	return findingOf(rig.ParseReport(j.t, j.must("sh", "-ec", script, j.id)), "poor-placement").Paste
}

func pastedFindingMendsIt(c cluster, program, wanted string, options ...string) {
	options = append(options, flag+"=nomail", "--nodes=2")
	first := c.submit("srun "+program, options...)
	advice := first.placementAdvice()
	rig.CheckContains(c.t, advice, wanted)
	if !strings.Contains(advice, "srun") {
		advice += "\nsrun " + program
	}
	second := c.submit(advice, options...)
	if second.plan().CrossingBytes != first.plan().BestCrossingBytes || second.placementAdvice() != "" {
		c.t.Errorf("after %q: %+v", advice, second.plan())
	}
}

func adviceCutsTraffic(c cluster, program, distribution string, options ...string) {
	first, before := c.bytesBetweenNodes("srun "+program, options...)
	plan := first.plan()
	if plan.Distribution != distribution || plan.Saving() < 0.4 {
		c.t.Fatalf("%+v", plan)
	}
	rig.CheckContains(c.t, c.must("commprof", "pattern", first.id), "An open", "grid with", "carries all of the bytes")

	line := regexp.MustCompile(`(?m)^  (.*)\./app$`).FindStringSubmatch(c.must("commprof", "place", first.id))
	if line == nil {
		c.t.Fatal("the advice has no line to paste")
	}
	second, after := c.bytesBetweenNodes(line[1]+program, options...)
	c.t.Logf("predicted %d and then %d bytes; the nodes sent %.0f and then %.0f", plan.CrossingBytes, plan.BestCrossingBytes, before, after)
	for predicted, measured := range map[uint64]float64{plan.CrossingBytes: before, plan.BestCrossingBytes: after} {
		if measured < float64(predicted) || measured > 1.05*float64(predicted)+500e3 {
			c.t.Errorf("predicted %d bytes, and the nodes sent %.0f", predicted, measured)
		}
	}
	if again := second.plan(); again.CrossingBytes != plan.BestCrossingBytes || again.Distribution != "" {
		c.t.Errorf("after the advice: %+v", again)
	}
}

func anotherShape(c cluster) {
	first := c.submit(srunOpenMPI, fourRanks(flag+"=nomail")...)
	first.report()
	for cause, options := range map[string][]string{
		"node count was 2, and this allocation's is 1": {"--nodes=1", "--ntasks=4"},
		"must take 2 ranks":                            {"--nodes=2", "--ntasks-per-node=1"},
	} {
		next := c.submit("commprof place "+first.id+" -o hosts", options...)
		if outcome := next.outcome(); outcome != "FAILED|1:0" {
			c.t.Errorf("%v: %s", options, outcome)
		}
		rig.CheckContains(c.t, next.output(), cause, "ask for --nodes=2 --ntasks-per-node=2")
	}
}
