package e2e_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"commprof/test/rig"
)

const ringOutput = "4 ranks add up to 6\n"

// faultSuite runs tests one at a time, on a cluster of their own. After each, no node
// may be drained, and a job from before the faults must still have its report and its one mail.
func faultSuite(t *testing.T, name string, tests map[string]func(cluster)) {
	t.Parallel()
	c := startNamedCluster(t, name)
	earlier := c.submit(srunOpenMPI, fourRanks(flag)...)
	earlier.checkSurvived()
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			c := c.in(t)
			t.Cleanup(func() {
				if drained := c.must("sinfo", "-hN", "-t", "drain", "-o", "%N: %E"); drained != "" {
					t.Errorf("drained: %s", drained)
				}
				job{c, earlier.id}.checkSurvived()
			})
			test(c)
		})
	}
}

// checkUnharmed is for a job that runs the ring on four ranks. It needs neither slurmdbd nor the database.
func (j job) checkUnharmed() {
	j.t.Helper()
	var record string
	j.eventually("job "+j.id+" ends", func() (ended bool) {
		_, record, ended = strings.Cut(j.log("jobs"), "JobId="+j.id+" UserId")
		return ended
	})
	record, _, _ = strings.Cut(record, "\n")
	rig.CheckContains(j.t, record, "JobState=COMPLETED", " ExitCode=0:0")
	if j.output() != ringOutput {
		j.t.Errorf("job %s printed:\n%s", j.id, j.output())
	}
}

func (j job) checkSurvived() {
	j.t.Helper()
	j.checkUnharmed()
	j.eventually("job "+j.id+" has a complete report", func() bool { return j.report().Complete })
	j.mail()
	j.checkRing()
}

func (c cluster) log(name string) string {
	content, _ := os.ReadFile(filepath.Join(c.folder, "log", name+".log"))
	return string(content)
}

// submitHeld starts a job that waits, before the ring, until the returned function is called.
func (c cluster) submitHeld() (j job, release func()) {
	j = c.submit("touch held-$SLURM_JOB_ID; while [ -e held-$SLURM_JOB_ID ]; do sleep 0.1; done; "+srunOpenMPI,
		fourRanks(flag)...)
	c.eventually("job "+j.id+" begins", func() bool { return c.run("test", "-e", "held-"+j.id).Status == 0 })
	return j, func() { c.must("rm", "held-"+j.id) }
}

// Each service hangs in the middle of a job, until some of the job's data waits on it. Then it wakes, or is killed.
func TestServiceFaults(t *testing.T) {
	tests := map[string]func(cluster){}
	for service, waiting := range map[string]func(job) bool{
		"db":   func(j job) bool { return j.onNode("node2", "ss -Htn state established 'dport = :3306'") != "" },
		"smtp": func(j job) bool { return j.onNode("head", "ss -Htn state established 'dport = :25'") != "" },
		"slurmdbd": func(j job) bool {
			return j.run("pgrep", "-u", "commprof", "-x", "sacct").Status == 0
		},
		"server": func(j job) bool {
			return j.sql("SELECT COUNT(DISTINCT node) FROM commprof_part WHERE run_id IS NULL AND job_id = "+j.id) == "2"
		},
		"collector": func(j job) bool { return j.onNode("node2", "find /run/commprof -name '*.segment'") != "" },
	} {
		hang := func(c cluster) (job, func()) {
			j, release := c.submitHeld()
			thaw := c.strike("freeze", service)
			release()
			j.checkUnharmed()
			c.eventually("something waits on "+service, func() bool { return waiting(j) })
			return j, thaw
		}
		tests[service+" hung"] = func(c cluster) {
			j, thaw := hang(c)
			thaw()
			j.checkSurvived()
		}
		tests[service+" killed"] = func(c cluster) {
			j, _ := hang(c)
			c.strike("kill", service)()
			j.checkSurvived()
		}
	}
	faultSuite(t, "services", tests)
}
