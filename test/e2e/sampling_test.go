package e2e_test

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/live"
	"commprof/analysis/samples"
	"commprof/test/rig"
)

// TestSampling runs one job at a time, as the jobs' times are known only on idle cores.
func TestSampling(t *testing.T) {
	c := startCluster(t)
	c.watchForRaces()
	c.shell.Must("gcc", "-O2", "-g", "-fopenmp", "-D_GNU_SOURCE", "-o", "known", rig.App("known_time.c"), "-lm")
	c.install("known", filepath.Join(c.shell.Folder, "known"))
	c.install("lines.py", rig.App("known_lines.py"))
	c.subtests(false, map[string]func(cluster){
		"a whole job without MPI": wholeJobWithoutMPI, "a hung Python job": hungPython, "a collector restarts": samplerRestarts,
		"a program that its user may not read": unreadableProgram,
	})
}

func programIn(report rig.Report, name string) samples.Program {
	if at := slices.IndexFunc(report.Programs, func(program samples.Program) bool { return program.Name == name }); at >= 0 {
		return report.Programs[at]
	}
	return samples.Program{}
}

// Two nodes compute for a second each, one then sleeps for 3 of 4 s, and the script computes for 5 s.
func wholeJobWithoutMPI(c cluster) {
	j := c.submit("srun ./known second; srun --nodes=1 --ntasks=1 --nodelist=node2 ./known sleepy; ./known hot", onePerNode()...)
	report := j.report()
	held, shares := report.Time.CoreSeconds, report.Time.Shares
	if billed := c.must("sacct", "-nXPo", "CPUTimeRAW", "-j", j.id); strings.TrimSpace(billed) != fmt.Sprint(held) {
		c.t.Errorf("the ledger has %g core-seconds, and Slurm billed %s", held, billed)
	}
	length := 2 * report.Time.Timeline.Seconds
	program := programIn(report, "known")
	if math.Abs(shares.Compute*length-8) > 0.5 || math.Abs(program.Seconds["asleep"]-3) > 0.3 || shares.Unknown > 0.03 ||
		program.Processes != 4 || math.Abs(program.CPUSeconds-8) > 0.3 {
		c.t.Errorf("%+v of %g core-seconds, and %+v", shares, length, report.Programs)
	}
	line := fmt.Sprint("known_time.c:", rig.Marked(c.t, "known_time.c", "heavy"))
	rig.CheckContains(c.t, j.mail().parts["text/plain"], line, "Asleep", "Unused")
	compute := c.sql("SELECT ROUND(compute_core_share, 3) FROM commprof_jobs WHERE job_id = '" + j.id + "'")
	if compute != fmt.Sprintf("%.3f", shares.Compute) {
		c.t.Errorf("the view has %s, and the report %.3f", compute, shares.Compute)
	}
}

func hungPython(c cluster) {
	j := c.submit("srun nice /usr/bin/python3 lines.py hang", onePerNode()...)
	defer j.outcome()
	defer c.run("scancel", j.id)
	line := fmt.Sprint("lines.py:", rig.Marked(c.t, "known_lines.py", "hang"))
	j.topShows("the ledger", func(view live.View) bool { return view.Time != nil && view.Time.Shares.MPI() > 0 })
	c.eventually("top shows "+line, func() bool { return strings.Contains(c.must("commprof", "top", j.id, "--once"), line) })
}

// A collector that is stopped keeps what it has sampled, and the time for which it was away is not called unused.
func samplerRestarts(c cluster) {
	j := c.submit("./known second; echo started; until [ -e go ]; do sleep 0.1; done; sleep 3; rm go; sleep 2; ./known second",
		flag, "--nodelist=node1", "--cpus-per-task=2")
	j.waitForOutput("started")
	restore := c.without("collector", "node1")
	c.must("sh", "-c", "touch go; while [ -e go ]; do sleep 0.1; done")
	restore()
	report := j.report()
	unknown := report.Time.Shares.Unknown * report.Time.CoreSeconds
	if program := programIn(report, "known"); math.Abs(program.CPUSeconds-2) > 0.2 || unknown < 4 {
		c.t.Errorf("%g core-seconds are unknown, and %+v", unknown, report.Programs)
	}
}

// The collector is root, and could read it.
func unreadableProgram(c cluster) {
	c.onNode("node1", "install -m 711 "+c.must("sh", "-c", "printf %s $PWD")+"/known /run/secret")
	report := c.submit("/run/secret second", flag, "--nodelist=node1").report()
	if program := programIn(report, "secret"); math.Abs(program.CPUSeconds-1) > 0.1 ||
		slices.ContainsFunc(report.Hotspots, func(spot samples.Hotspot) bool { return spot.Function == "heavy" }) {
		c.t.Errorf("%+v with %+v", report.Programs, report.Hotspots)
	}
}
