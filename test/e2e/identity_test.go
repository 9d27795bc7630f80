package e2e_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"commprof/test/rig"
)

// Slurm's job id names no one run: arrays, components, requeues, wrap-around and other clusters all share or split it.
func TestJobIdentity(t *testing.T) {
	c := startCluster(t)
	c.subtests(false, map[string]func(cluster){
		"array": arrayDigest, "cancelled array": cancelledArray,
		"array with a silent node": arrayWithSilentNode, "one task asks": oneTaskAsks,
		"heterogeneous": heterogeneous, "reused id": reusedID, "pending again": pendingAgain, "another cluster": anotherCluster,
	})
}

// digest waits until the server is done with an array, and returns its one mail.
func (j job) digest() message {
	j.t.Helper()
	j.eventually("array "+j.id+" is mailed", func() bool {
		return j.sql("SELECT SUM(mail_state = 'sent'), SUM(mail_state NOT IN ('sent', 'digested')) FROM commprof_run WHERE array_id = "+
			j.id) == "1\t0"
	})
	mails := j.mails()
	if len(mails) != 1 {
		j.t.Fatalf("array %s has %d mails, want 1", j.id, len(mails))
	}
	return mails[0]
}

func arrayDigest(c cluster) {
	before := len(c.rig().Mails())
	j := c.submit(`case $SLURM_ARRAY_TASK_ID in 7) ./ring-mpich 3 ;; 2) sleep 25; ./ring-mpich ;; *) ./ring-mpich ;; esac`,
		flag, "--array=1-100%6", "--job-name=sweep", "--mail-type=FAIL", "--mail-user=me@lab.test")
	for _, done := range []string{"33", "66", "100"} { // each has its own time
		c.eventually(done+" tasks are stored", func() bool {
			return c.sql("SELECT COUNT(end_time) >= "+done+" FROM commprof_run WHERE array_id = "+j.id) == "1"
		})
	}
	mail := j.digest()
	if all := len(c.rig().Mails()) - before; all != 1 || mail.Get("X-RcptTo") != "me@lab.test" {
		c.t.Errorf("%d mails, and the digest went to %q", all, mail.Get("X-RcptTo"))
	}
	rig.CheckContains(c.t, mail.subject, "Array "+j.id+" (sweep)", "stand out")
	rig.CheckContains(c.t, mail.parts["text/plain"], "Tasks "+j.id+"_7", j.id+"_7 failed", j.id+"_2 took", "Tasks 100,")
	rig.CheckContains(c.t, mail.parts["text/html"], j.id+"_7", j.id+"_2")

	tasks := strings.Fields(c.must("sacct", "-nPX", "-j", j.id, "-o", "JobID,JobIDRaw"))
	if len(tasks) != 100 || !slices.ContainsFunc(tasks, func(task string) bool { return strings.HasSuffix(task, "|"+j.id) }) {
		c.t.Fatalf("no task has the array's own id: %v", tasks)
	}
	const bothWays = `for task; do for id in ${task%|*} ${task#*|}; do
		commprof report $id --format json | grep -m2 -E '"(id|display_id)"' | tr -dc '0-9_,'; echo; done; done`
	found := strings.Fields(c.must(append([]string{"sh", "-c", bothWays, "sh"}, tasks...)...))
	for i, task := range tasks {
		shown, raw, _ := strings.Cut(task, "|")
		if want := raw + ",_" + shown + ","; len(found) != 200 || found[2*i] != want || found[2*i+1] != want {
			c.t.Fatalf("task %s is not found by both its ids: %v", task, found)
		}
	}
}

func cancelledArray(c cluster) {
	j := c.submit("./ring-mpich; [ $SLURM_ARRAY_TASK_ID -lt 3 ] || { touch third-$SLURM_ARRAY_JOB_ID; sleep 100; }", flag, "--array=1-50%1")
	never := c.submit("true", flag, "--array=1-9", "--hold")
	c.eventually("the third task runs", func() bool { return c.run("test", "-e", "third-"+j.id).Status == 0 })
	c.eventually("two tasks are held", func() bool {
		return c.sql("SELECT COUNT(*) FROM commprof_run WHERE mail_state = 'held' AND array_id = "+j.id) == "2"
	})
	c.must("scancel", j.id, never.id)
	rig.CheckContains(c.t, j.digest().parts["text/plain"], j.id+"_3 was cancelled", "Tasks 3,")
	rig.CheckContains(c.t, c.run("commprof", "report", j.id).Stderr, "is an array", j.id+"_TASK")
	if left := c.sql("SELECT (SELECT COUNT(*) FROM commprof_part WHERE run_id IS NULL) + COUNT(*) FROM commprof_run WHERE array_id = " +
		never.id); left != "0" {
		c.t.Errorf("%s rows are left to be tried again", left)
	}
}

func oneTaskAsks(c cluster) {
	j := c.submit("[ $SLURM_ARRAY_TASK_ID != 2 ] || srun "+flag+" ./ring-openmpi", "--array=1-3")
	task := job{c, j.id + "_2"}
	c.eventually("the task is mailed", func() bool { return len(task.mails())+len(j.mails()) > 0 })
	if mails := task.mails(); len(mails) != 1 || strings.Contains(mails[0].subject, "incomplete") {
		c.t.Errorf("the task has %d mails, and the array %d", len(mails), len(j.mails()))
	}
}

func arrayWithSilentNode(c cluster) {
	restore := c.without("collector", "node2")
	j := c.submit("./ring-mpich; sleep 2", flag, "--array=1-2", "--exclusive")
	rig.CheckContains(c.t, j.digest().parts["text/plain"], "[incomplete]", "No profile came from task "+j.id+"_")
	restore()
	for _, task := range []string{"_1", "_2"} {
		c.eventually("the late data is merged", func() bool { return job{c, j.id + task}.report().Complete })
		rig.CheckExact(c.t, job{c, j.id + task}.report(), rig.RingTraffic(1))
	}
	j.digest()
}

func heterogeneous(c cluster) {
	before := len(c.rig().Mails())
	// Slurm 22.05's srun hangs after about one such step in 40, profiled or not.
	j := c.submit("#SBATCH " + flag +
		" -n1 -w node1\n#SBATCH hetjob\n#SBATCH -n3 -w node2\ntimeout -s KILL 40 srun ./ring-openmpi : ./ring-openmpi; true")
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "node1,node2: 4 CPUs", "100 kB in 40")
	leader, _ := strconv.Atoi(j.id)
	for _, id := range []string{j.id, j.id + "+0", j.id + "+1", strconv.Itoa(leader + 1)} {
		job{c, id}.checkRing()
	}

	apart := c.submit("#SBATCH " + flag +
		" -n1\n#SBATCH hetjob\n#SBATCH -n3\nsrun --het-group=1 ./ring-openmpi; srun --het-group=0 ./ring-openmpi")
	apart.mail()
	if report := apart.report(); !report.Complete || len(report.Worlds) != 2 ||
		report.Worlds[0].Ranks != 3 || len(c.rig().Mails()) != before+2 {
		c.t.Errorf("%d worlds and %d mails: %+v", len(report.Worlds), len(c.rig().Mails())-before, report.NotMeasured)
	}

	for components, warned := range map[string]bool{
		"-n1 : -n1 " + flag: true, flag + " -n1 : -n1 " + flag + "=off": true,
		flag + " -n1 : -n1": false, flag + " -n1 : -n1 " + flag: false,
	} {
		if said := c.run("sh", "-c", "echo '#!/bin/sh' | sbatch --test-only "+components).Stderr; strings.Contains(said,
			"first component") != warned {
			c.t.Errorf("sbatch %s said %q", components, said)
		}
	}
}

// A stranger's old job, stored by commprof too, is given the id that the next job will get.
func reusedID(c cluster) {
	old := c.as("user2").submit("true", flag, "--job-name=secret")
	old.mail()
	next, _ := strconv.Atoi(old.id)
	const ago = 3 * 365 * 86400
	c.sql(fmt.Sprintf(
		`UPDATE slurm_acct_db.test_job_table SET id_job = %[2]d, time_submit = time_submit - %[3]d, time_eligible = time_eligible - %[3]d,
			time_start = time_start - %[3]d, time_end = time_end - %[3]d WHERE id_job = %[1]s;
		UPDATE commprof_run SET job_id = %[2]d, display_id = %[2]d,
			start_time = start_time - %[3]d, end_time = end_time - %[3]d WHERE job_id = %[1]s`, old.id, next+1, ago))
	j := c.submit(srunOpenMPI, fourRanks(flag, "--job-name=mine")...)
	c.eventually("accounting has both jobs under one id", func() bool {
		return slices.Equal(strings.Fields(c.as("root").must("sacct", "-nXD", "-j", j.id, "-o", "User")), []string{"user2", "user1"})
	})
	j.waitForMailState("sent,sent")
	j.checkRing()
	if mails := j.mails(); len(mails) != 1 || mails[0].Get("X-RcptTo") != "user1@cluster.test" ||
		strings.Contains(mails[0].parts["text/plain"], "secret") {
		c.t.Errorf("the mails are %v", mails)
	}
	if mine, theirs := j.report().Job, (job{c.as("user2"), j.id}).report().Job; mine.Name != "mine" || theirs.Name != "secret" {
		c.t.Errorf("the owner sees %+v, and the earlier owner %+v", mine, theirs)
	}
}

// As with scrontab, the id is pending again by the time that the report is made.
func pendingAgain(c cluster) {
	restore := c.without("server")
	j := c.submit(srunOpenMPI+"; sleep 2", fourRanks(flag)...)
	j.outcome()
	c.eventually("the job is queued again", func() bool { return c.as("root").run("scontrol", "requeuehold", j.id).Status == 0 })
	defer c.must("scancel", j.id)
	time.Sleep(time.Second) // for accounting to show it
	restore()
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "requeued after", "100 kB in 40")
	j.checkRing()
}

// A second cluster's nodes write to the same tables, and its job has the same id, owner and time.
func anotherCluster(c cluster) {
	restore := c.without("server")
	j := c.submit(srunOpenMPI, fourRanks(flag)...)
	j.outcome()
	// A short job's row can have its end before it has its owner.
	c.eventually("accounting and the nodes are done", func() bool {
		const waiting = "find /run/commprof /run/commprof-spool -path '*/commprof/*' -o -name '*.part'"
		return c.onNode("node1", waiting)+c.onNode("node2", waiting) == "" &&
			c.sql("SELECT id_user FROM slurm_acct_db.test_job_table WHERE id_job = "+j.id) != "0"
	})
	c.onNode("head", "sacctmgr -i add cluster other")
	c.sql(`INSERT INTO slurm_acct_db.other_job_table SELECT * FROM slurm_acct_db.test_job_table WHERE id_job = ` + j.id + `;
		INSERT INTO slurm_acct_db.other_step_table SELECT step.* FROM slurm_acct_db.test_step_table AS step
			JOIN slurm_acct_db.other_job_table USING (job_db_inx);
		UPDATE slurm_acct_db.other_job_table SET job_name = 'elsewhere';
		INSERT INTO commprof_part SELECT MD5(id), 'other', job_id, uid, node, at, received, NULL FROM commprof_part WHERE job_id = ` + j.id)
	// A seal holds for one cluster, so the copies have none.
	for id := range strings.FieldsSeq(c.sql("SELECT id FROM commprof_part WHERE cluster = 'test' AND job_id = " + j.id)) {
		data := strings.TrimSpace(c.unsealed(partRows + " WHERE id = '" + id + "'"))
		c.sql("INSERT INTO commprof_part_chunk VALUES (MD5('" + id + "'), 0, x'" + data + "')")
	}
	restore()
	j.mail()
	j.checkRing()

	// An account's connections are enough for one server.
	c.sql("GRANT ALL ON commprof.* TO other IDENTIFIED BY '" +
		strings.TrimSpace(c.onNode("head", "cat /etc/commprof/server.password")) + "'")
	// The second cluster has no controller, which its server must outlast.
	c.onNode("head",
		`cd /run/scratch; sed 's/^ClusterName=.*/ClusterName=other/; s/^SlurmctldHost.*/&\nSlurmctldPort=6900\nMessageTimeout=1/' \
			/etc/slurm/slurm.conf >other.conf
		sed 's/^cluster.*/cluster = "other"/; s|^listen.*|socket = "/run/scratch/other.sock"|; s/^deadline.*/deadline = "1s"/' \
			/etc/commprof/commprof.toml >other.toml
		sed -i 's/^nodes.*/server_user = "other"/' other.toml
		SLURM_CONF=$PWD/other.conf setsid commprof server --config other.toml >other.log 2>&1 </dev/null & echo $! >other.pid`)
	defer func() { c.t.Log(c.onNode("head", "kill $(cat /run/scratch/other.pid); tail /run/scratch/other.log")) }()
	j.waitForMailState("sent,sent")
	theirs := rig.ParseReport(c.t, c.must("commprof", "--config", "/run/scratch/other.toml", "report", j.id, "--format", "json"))
	rig.CheckExact(c.t, theirs, rig.RingTraffic(4))
	mails := j.mails()
	if ours := j.report().Job; theirs.Job.Name != "elsewhere" || ours.Cluster != "test" ||
		len(mails) != 2 || mails[0].Get("Message-ID") == mails[1].Get("Message-ID") {
		c.t.Errorf("%+v here, %+v there, and %d mails", ours, theirs.Job, len(mails))
	}
}
