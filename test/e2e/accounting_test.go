package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"commprof/test/rig"
)

const requeueOnce = `; sleep 3; [ -n "$SLURM_RESTART_COUNT" ] || { scontrol requeue $SLURM_JOB_ID; exec sleep 60; }`

// Each job runs while the server is away, and then loses some of its rows, as when slurmdbd's database dies under a batch of them.
func TestLostAccounting(t *testing.T) {
	c := startCluster(t)
	startServer := c.without("server")
	addressed := func(script string, options ...string) job {
		return c.submit(script, append([]string{flag, "-J", "lost", "--mail-type=FAIL", "--mail-user=me@lab.test"}, options...)...)
	}
	ring := func(script string) job { return addressed(srunOpenMPI+script, fourRanks()...) }
	whole, end, first, second := ring("; exit 3"), ring("; sleep 2"), ring(requeueOnce), ring(requeueOnce)
	// A program may begin after Slurm has ended its job, as one that saves its state does.
	parting := addressed("trap 'sleep 3; ./ring-mpich; exit' TERM; sleep 2; scontrol requeuehold $SLURM_JOB_ID; sleep 60 & wait")
	array, het := addressed("./ring-mpich", "--array=1-3"), addressed("srun --het-group=1 ./ring-openmpi", "-n1", ":", "-n3")
	first.hastenRequeued()
	second.hastenRequeued()
	c.eventually("all have ended", func() bool {
		return c.must("squeue", "-h", "-o", "%i %t") == parting.id+" PD\n" &&
			!strings.Contains(c.allJobs("State", "-D"), "RUNNING")
	})
	billed := whole.must("sacct", "-nPX", "-j", whole.id, "-o", "CPUTimeRAW")
	whole.forget("")
	first.forget("AND state <> " + completed)
	second.forget("AND state = " + completed)
	c.sql("UPDATE " + jobRows + " SET time_end = 0, state = 1 WHERE id_job = " + end.id)
	c.sql(fmt.Sprintf("DELETE FROM %s WHERE id_array_job = %s AND id_array_task > 1 OR het_job_id = %s", jobRows, array.id, het.id))
	startServer()

	c.subtests(false, map[string]func(cluster){
		"the whole job": func(c cluster) {
			j := job{c, whole.id}
			j.checkMailed("(lost)", "failed with exit status 3", "4 CPUs in partition main")
			if j.checkRing(); fmt.Sprintln(j.report().Time.CoreSeconds) != billed {
				c.t.Errorf("%v core-seconds, and sacct had %s", j.report().Time.CoreSeconds, billed)
			}
		},
		"nothing": func(c cluster) {
			j := job{c, parting.id}
			defer c.must("scancel", j.id)
			c.eventually("its program is merged", func() bool {
				return c.sql("SELECT COUNT(*) FROM commprof_part WHERE run_id IS NULL AND job_id = "+j.id) == "0"
			})
			if j.checkMailed("requeued after"); len(j.report().Worlds) != 1 {
				c.t.Errorf("%+v", j.report())
			}
		},
		"its end":        func(c cluster) { job{c, end.id}.checkMailed("completed after", "100 kB in 40") },
		"its first run":  func(c cluster) { job{c, first.id}.checkBothRuns() },
		"its second run": func(c cluster) { job{c, second.id}.checkBothRuns() },
		"some tasks":     func(c cluster) { job{c, array.id}.checkTasksStored("3") },
		"components":     func(c cluster) { job{c, het.id}.checkMailed("4 CPUs", "3 on 1 node") },
	})
	t.Run("a component reports after the controller has forgotten it", func(t *testing.T) { lateComponent(c.in(t)) })
	t.Run("the controller has forgotten it too", func(t *testing.T) { forgottenByAll(c.in(t)) })
	t.Run("only an srun of the lost run had the option", func(t *testing.T) { lostWithoutScript(c.in(t)) })
}

const (
	jobRows   = "slurm_acct_db.test_job_table"
	completed = "3" // a state in those rows
)

// forget deletes one of a job's rows from accounting.
func (j job) forget(which string) {
	j.t.Helper()
	if deleted := j.sql("DELETE FROM " + jobRows + " WHERE id_job = " + j.id + " " + which + "; SELECT ROW_COUNT()"); deleted != "1" {
		j.t.Fatalf("job %s had %s such rows", j.id, deleted)
	}
}

func (j job) checkMailed(phrases ...string) {
	j.t.Helper()
	mail := j.mail()
	rig.CheckContains(j.t, mail.Get("X-RcptTo")+" "+mail.parts["text/plain"], append(phrases, "me@lab.test")...)
}

func (j job) checkBothRuns() {
	j.t.Helper()
	j.waitForMailState("sent,sent")
	var texts string
	for _, mail := range j.mails() {
		rig.CheckContains(j.t, mail.Get("X-RcptTo")+" "+mail.parts["text/plain"], "me@lab.test", "(lost)", "100 kB in 40")
		texts += mail.parts["text/plain"]
	}
	rig.CheckContains(j.t, texts, "requeued after", "completed after")
	j.checkRing()
}

func (j job) checkTasksStored(count string) {
	j.t.Helper()
	j.eventually("all tasks are stored", func() bool {
		return j.sql("SELECT COUNT(end_time) FROM commprof_run WHERE array_id = "+j.id) == count
	})
	j.digest()
}

func (c cluster) forgetJobsSoon() {
	c.onNode("head", "cd /etc/slurm; grep -qx MinJobAge=2 slurm.conf || printf '\\nMinJobAge=2\\n' >>slurm.conf; scontrol reconfigure")
}

func (c cluster) waitUntilForgotten() {
	c.t.Helper()
	c.eventually("the controller has forgotten all jobs", func() bool { return c.must("squeue", "-h", "-tall") == "" })
}

// The run is stored under its first component's id, and the late parts come under the second's.
func lateComponent(c cluster) {
	startServer, startCollector := c.without("server"), c.without("collector", "node2")
	j := c.submit("./ring-mpich; srun --het-group=1 ./ring-openmpi", flag, "-n1", "-wnode1", ":", "-n2", "-wnode2")
	c.eventually("it has ended", func() bool { return c.must("squeue", "-h") == "" })
	j.outcome()
	forgetComponents := "DELETE FROM " + jobRows + " WHERE het_job_id = " + j.id
	c.sql(forgetComponents)
	startServer()
	j.mail()
	c.forgetJobsSoon()
	c.waitUntilForgotten()
	c.sql(forgetComponents) // the controller may have sent so short a job's records again
	startCollector()
	c.eventually("the late data is merged", func() bool { return len(j.report().Worlds) == 2 })
	if runs := c.sql("SELECT COUNT(*) FROM commprof_run WHERE job_id >= " + j.id); runs != "1" {
		c.t.Errorf("%s runs", runs)
	}
	j.mail()
}

// The node with the job's script reports only after the mail, and must find the run that the other's parts have made.
func forgottenByAll(c cluster) {
	c.forgetJobsSoon()
	startServer, startCollector := c.without("server"), c.without("collector", "node1")
	j, array := c.submit("sleep 3; "+srunOpenMPI, fourRanks(flag)...), c.submit("./ring-mpich", flag, "--array=1-3", "-wnode2", "-Jsweep")
	j.outcome()
	c.waitUntilForgotten()
	j.forget("")
	c.sql("DELETE FROM " + jobRows + " WHERE id_array_job = " + array.id)
	startServer()
	mail := j.mail()
	rig.CheckContains(c.t, mail.Get("X-RcptTo")+" "+mail.parts["text/plain"], "user1@cluster.test", "no record of its end", "ranks 0-1")
	array.checkTasksStored("3")
	rig.CheckContains(c.t, array.digest().subject, "(sweep)")
	startCollector()
	c.eventually("the late data is merged", func() bool { return j.report().Complete })
	j.checkRing()
	rig.CheckExplains(c.t, j.report(), "Slurm has lost")
	j.mail()
}

func lostWithoutScript(c cluster) {
	c.forgetJobsSoon()
	startServer := c.without("server")
	j := c.submit("true"+requeueOnce+"; srun --mpi=pmix "+flag+" ./ring-openmpi", fourRanks()...)
	j.hastenRequeued()
	c.waitUntilForgotten()
	j.forget("AND state = " + completed)
	c.sql("UPDATE " + jobRows + " SET time_start = time_start - 1000, time_end = time_end - 1000 WHERE id_job = " + j.id)
	startServer()
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "no record of its end", "100 kB in 40")
}
