package e2e_test

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"commprof/test/rig"
)

// The jobs of a test run at once, as their ranks mostly sleep.
func TestHours(t *testing.T) {
	c := startCluster(t)
	c.install("steady", rig.MPICH().Build(c.shell, "steady", rig.App("steady.c")))
	t.Run("watched", func(t *testing.T) {
		c.in(t).subtests(true, map[string]func(cluster){
			"suspended": suspendedJob, "suspended and uneven": suspendedUnevenJob, "resized": resizedJob, "components": unequalComponents,
		})
	})
	t.Run("unwatched", func(t *testing.T) { suspendedOutOfSight(c.in(t)) })
}

const (
	srunSteady   = "srun --mpi=pmi2 ./steady "
	pauseSeconds = 6
)

func (j job) suspend() {
	j.shell.Must(ctl(), "exec", "scontrol", "suspend", j.id)
	time.Sleep(pauseSeconds * time.Second)
	j.shell.Must(ctl(), "exec", "scontrol", "resume", j.id)
}

// checkHours holds the report and the job's record to the sum of sacct's rows.
func (j job) checkHours(rows int) rig.Report {
	j.t.Helper()
	report, want := j.report(), 0.0
	listed := strings.Fields(j.must("sacct", "-nPXD", "-j", j.id, "-o", "CPUTimeRAW"))
	for _, row := range listed {
		seconds, err := strconv.ParseFloat(row, 64)
		rig.Check(j.t, err)
		want += seconds
	}
	recorded := j.sql("SELECT ROUND(core_hours * 3600) FROM commprof_jobs WHERE job_id = " + j.id)
	if len(listed) != rows || report.Time.CoreSeconds != want || report.CoreHours != want/3600 || recorded != strconv.Itoa(int(want)) {
		j.t.Errorf("sacct has %v core-seconds, the report %v and the record %s", listed, report.Time.CoreSeconds, recorded)
	}
	return report
}

func findingsOf(report rig.Report) (ids []string) {
	for _, finding := range report.Findings {
		ids = append(ids, finding.ID)
	}
	return ids
}

// Rank 0 is stopped in a barrier, and rank 1 outside it.
func suspendedJob(c cluster) {
	j := c.submit(srunSteady+"even 30", "-N2", "-n2", flag+"=trace")
	j.waitForOutput("now")
	j.suspend()
	report := j.checkHours(1)
	world := rig.OnlyWorld(c.t, report)
	if world.Efficiency.LoadBalance < 0.9 || slices.Contains(findingsOf(report), "load-imbalance") || report.Health == "unknown" {
		c.t.Errorf("load balance %v, %v, %s, %+v", world.Efficiency.LoadBalance, findingsOf(report), report.Health, report.NotMeasured)
	}
	if ran := report.Job.Seconds(); world.Seconds > ran+1 || world.WaitSeconds > pauseSeconds/2 || world.WaitSource != "trace" {
		c.t.Errorf("in a job of %v s, it ran for %v and waited for %v by its %s", ran, world.Seconds, world.WaitSeconds, world.WaitSource)
	}
	if drawn := world.Timeline.StepSeconds * float64(len(world.Timeline.InMPI)); math.Abs(drawn-world.Seconds) > 1 {
		c.t.Errorf("the timeline has %v s of %v", drawn, world.Seconds)
	}
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "suspended")
	listed := regexp.MustCompile(`(?m)^ *` + j.id + ` .*`).FindString(c.must("commprof", "jobs"))
	rig.CheckContains(c.t, listed, fmt.Sprintf(" 0:%02.0f ", report.Job.Seconds()))
}

// Under mpirun, the ranks of one node may stop later than those of the other.
func suspendedUnevenJob(c cluster) {
	j := c.submit("mpirun.mpich ./steady uneven 20", "-N2", "-n2", flag)
	j.waitForOutput("now")
	j.suspend()
	report := j.checkHours(1)
	balance := rig.OnlyWorld(c.t, report).Efficiency.LoadBalance
	if !slices.Contains(findingsOf(report), "load-imbalance") || math.Abs(balance-0.75) > 0.08 {
		c.t.Errorf("load balance %v, %v, %+v", balance, findingsOf(report), report.NotMeasured)
	}
}

func suspendedOutOfSight(c cluster) {
	j := c.submit(srunSteady+"even 20", "-N2", "-n2", flag)
	j.waitForOutput("now")
	thaw := c.strike("freeze", "collector")
	j.suspend()
	thaw()
	report := j.checkHours(1)
	if len(report.Findings) > 0 || report.Health != "unknown" {
		c.t.Errorf("%v, %s", findingsOf(report), report.Health)
	}
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "suspension")
}

// Its ranks fill it at both sizes.
func resizedJob(c cluster) {
	j := c.submit(srunSteady+`even 10; scontrol update job $SLURM_JOB_ID NodeList=node1; . ./slurm_job_${SLURM_JOB_ID}_resize.sh
		srun -N1 -n2 --mpi=pmi2 ./steady even 30`, fourRanks(flag)...)
	report := j.checkHours(2)
	if len(report.Worlds) != 2 || !report.Complete || report.Job.CPUs != 4 || slices.Contains(findingsOf(report), "idle-cores") {
		c.t.Errorf("%d worlds on %d CPUs, %v, %+v", len(report.Worlds), report.Job.CPUs, findingsOf(report), report.NotMeasured)
	}
	j.mail()
}

// The larger component ends before the program begins.
func unequalComponents(c cluster) {
	j := c.submit("sleep 1; scancel $SLURM_JOB_ID+1; sleep 1; "+srunSteady+"even 20", flag, "-n2", ":", "-n5")
	if report := j.checkHours(2); slices.Contains(findingsOf(report), "idle-cores") {
		c.t.Errorf("%+v", report.Findings)
	}
}
