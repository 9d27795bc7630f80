package e2e_test

import (
	"maps"
	"testing"

	"commprof/test/rig"
)

func TestNodeFaults(t *testing.T) {
	faultSuite(t, "nodes", map[string]func(cluster){"dead node": deadNode, "node that comes back with its data": returningNode})
}

// loseNode ends a job by killing or freezing node2 after its snapshot, and checks what the owner is told.
func (c cluster) loseNode(how string) (j job, restore func()) {
	j = c.submit("nice "+srunOpenMPI+" hang", fourRanks(flag, "--no-requeue")...)
	j.waitForOutput(ringOutput)
	c.eventually("the snapshots have all the traffic", func() bool {
		result := c.run("commprof", "report", j.id, "--format", "json")
		return result.Status == 0 && hasRingMatrix(rig.ParseReport(c.t, result.Stdout))
	})
	back := c.strike(how, "node", "node2")
	// Slurm would take five minutes to notice.
	c.onNode("head", "scontrol update NodeName=node2 State=DOWN Reason=lost")

	rig.CheckContains(c.t, j.mail().parts["text/plain"], "incomplete", "node2", "snapshot")
	if report := j.report(); report.Complete || len(report.Partial) != 1 || report.Partial[0].Node != "node2" || !hasRingMatrix(report) {
		c.t.Errorf("complete is %v, the partial nodes are %v, and not measured: %+v", report.Complete, report.Partial, report.NotMeasured)
	}
	return j, func() {
		back()
		c.eventually("node2 is in service", func() bool {
			c.as("root").run("scontrol", "update", "NodeName=node2", "State=RESUME")
			return c.must("sinfo", "-h", "-o", "%t") == "idle\n"
		})
		c.submit(srunOpenMPI, fourRanks(flag)...).checkSurvived()
	}
}

func hasRingMatrix(report rig.Report) bool {
	return len(report.Worlds) == 1 && maps.Equal(rig.TrafficOf(report.Worlds[0]).Matrix, rig.RingTraffic(4).Matrix)
}

func deadNode(c cluster) {
	j, restore := c.loseNode("kill")
	restore()
	if report := j.report(); len(report.Partial) != 1 || !hasRingMatrix(report) {
		c.t.Errorf("the snapshot did not last: %+v", report.NotMeasured)
	}
	j.mail()
}

func returningNode(c cluster) {
	j, restore := c.loseNode("freeze")
	restore()
	c.eventually("the node's own data replaces its snapshot", func() bool { return len(j.report().Partial) == 0 })
	if report := j.report(); !hasRingMatrix(report) || report.Worlds[0].KilledRanks != 4 {
		c.t.Errorf("%+v; not measured: %+v", rig.TrafficOf(rig.OnlyWorld(c.t, report)), report.NotMeasured)
	}
	j.mail()
}
