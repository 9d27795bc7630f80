package e2e_test

import (
	"strings"
	"testing"
	"time"

	"commprof/test/rig"
)

func TestServerFaults(t *testing.T) {
	faultSuite(t, "server", map[string]func(cluster){
		"killed before it notes a mail": killedBeforeNoting, "cannot note a mail": cannotNoteMail, "corrupt part": corruptPart,
		"empty environment": emptyEnvironment, "the controller has forgotten the job": forgottenJob,
		"the mail system dies with a mail": swallowedMail, "a run whose start accounting missed": requeuedUnseen,
	})
}

// mailNotNoted runs a job whose mail goes out while the database refuses to note that.
func (c cluster) mailNotNoted() (j job, allow func()) {
	c.sql(`CREATE TRIGGER refuse BEFORE UPDATE ON commprof_run FOR EACH ROW
		SET NEW.mail_state = IF(NEW.mail_state = 'sent', (SELECT 'too' UNION SELECT 'many'), NEW.mail_state)`)
	allow = func() { c.sql("DROP TRIGGER IF EXISTS refuse") }
	c.t.Cleanup(allow)
	j = c.submit(srunOpenMPI, fourRanks(flag)...)
	c.eventually("the mail arrives", func() bool { return len(j.mails()) > 0 })
	return j, allow
}

// This is the window in which a crash repeats a mail.
func killedBeforeNoting(c cluster) {
	j, allow := c.mailNotNoted()
	restart := c.strike("kill", "server")
	allow()
	restart()
	j.waitForMailState("sent")
	mails := j.mails()
	if len(mails) != 2 {
		c.t.Fatalf("%d mails came, want the first and its repeat", len(mails))
	}
	if first, second := mails[0].Get("Message-ID"), mails[1].Get("Message-ID"); first == "" || first != second {
		c.t.Errorf("the Message-IDs are %q and %q", first, second)
	}
	j.checkUnharmed()
	j.checkRing()
}

// The database's fault alone must not repeat it.
func cannotNoteMail(c cluster) {
	j, allow := c.mailNotNoted()
	c.submit(srunOpenMPI, fourRanks(flag+"=nomail")...).checkRing() // the server has had time to try again
	allow()
	j.checkSurvived()
}

// A mail system that has been down comes back, reads one whole mail, and dies before it has stored it.
func swallowedMail(c cluster) {
	restore := c.without("smtp")
	j := c.submit(srunOpenMPI, fourRanks(flag)...)
	c.eventually("a mail has failed", func() bool {
		return c.sql("SELECT mail_attempts > 0 FROM commprof_run WHERE job_id = "+j.id) == "1"
	})
	c.as("root").must("/usr/bin/python3", "-c", `import os, time, aiosmtpd.controller
class Dying:
    async def handle_DATA(self, *_): os._exit(0)
aiosmtpd.controller.Controller(Dying(), hostname="head", port=25).start()
time.sleep(3600)`)
	restore()
	j.checkSurvived()
}

func corruptPart(c cluster) {
	restore := c.without("server")
	j, other := c.submit(srunOpenMPI, fourRanks(flag)...), c.submit(srunOpenMPI, fourRanks(flag)...)
	j.checkUnharmed()
	const id = "'00000000000000000000000000000bad'"
	c.eventually("the database has the job", func() bool { return c.sql("SELECT id FROM commprof_part WHERE job_id = "+j.id) != "" })
	c.sql(`INSERT INTO commprof_part (id, cluster, job_id, uid, node, at, received)
		SELECT ` + id + `, cluster, job_id, uid, node, at, received FROM commprof_part WHERE job_id = ` + j.id + ` LIMIT 1;
		INSERT INTO commprof_part_chunk (owner, sequence, data) VALUES (` + id + `, 0, 'commprof profile 1\nnoise')`)
	restore()
	other.checkSurvived()
	j.checkUnharmed()
	j.mail()
	// The server cannot know that the part held nothing of worth.
	c.eventually("the sound parts are merged", func() bool { return hasRingMatrix(j.report()) })
	rig.CheckExplains(c.t, j.report(), "Some of what node", "was damaged")
	if kept := c.sql("SELECT run_id, RIGHT(data, 5) FROM commprof_part JOIN commprof_part_chunk ON id = owner WHERE id = " +
		id); kept != "0\tnoise" {
		c.t.Errorf("the part is not set aside with its data: %q", kept)
	}
}

// Under systemd, a server's PATH does not have a Slurm that was built from source.
func emptyEnvironment(c cluster) {
	c.without("server")
	c.changed("head", `mkdir -p /run/opt/slurm/bin; cp /usr/bin/sacct /usr/bin/scontrol /usr/bin/sacctmgr /usr/bin/squeue /run/opt/slurm/bin
		mount --bind /dev/null /usr/bin/sacct; mount --bind /dev/null /usr/bin/scontrol
		{ cat /etc/commprof/commprof.toml; printf '[slurm]\nbin_dir = "/run/opt/slurm/bin"\n'; } >/run/opt/commprof.toml
		setpriv --reuid commprof --regid commprof --init-groups env -i "$(command -v commprof)" server --config /run/opt/commprof.toml \
			</dev/null >>`+c.folder+`/log/server-head.log 2>&1 &
		echo $! >/run/opt/pid`,
		`umount /usr/bin/sacct /usr/bin/scontrol; pid=$(cat /run/opt/pid); kill $pid; while kill -0 $pid 2>/dev/null; do sleep 0.1; done`)
	j := c.submit(srunOpenMPI, fourRanks(flag, "--mail-type=FAIL", "--mail-user=me@lab.test")...)
	j.checkSurvived()
	if to := j.mail().Get("X-RcptTo"); to != "me@lab.test" {
		c.t.Errorf("the mail went to %q", to)
	}
}

// If slurmdbd stops just as a job begins, accounting may never learn of that run's start, though it does
// of its steps. The moment is hard to hit, so the test makes the record what Slurm leaves then.
func requeuedUnseen(c cluster) {
	restore := c.without("server")
	j := c.submit(srunOpenMPI+`; [ -n "$SLURM_RESTART_COUNT" ] || { sleep 2; scontrol requeue $SLURM_JOB_ID; exec sleep 60; }`,
		fourRanks(flag)...)
	c.eventually("the job is requeued", func() bool { return strings.Contains(c.log("jobs"), "JobId="+j.id+" ") })
	time.Sleep(3 * time.Second) // nodes refuse a credential from the second in which they revoked the last
	c.eventually("the job runs again", func() bool {
		c.as("root").run("scontrol", "update", "JobId="+j.id, "StartTime=now")
		return strings.Count(c.log("jobs"), "JobId="+j.id+" ") == 2
	})
	c.eventually("accounting has both runs", func() bool {
		return strings.Contains(c.must("sacct", "-nPXD", "-j", j.id, "-o", "State"), "REQUEUED\nCOMPLETED")
	})
	c.sql("UPDATE slurm_acct_db.test_job_table SET time_start = 0 WHERE id_job = " + j.id + " ORDER BY time_submit LIMIT 1")
	restore()
	j.waitForMailState("sent,sent")
	j.checkRing()
	if mails := j.mails(); len(mails) != 2 {
		c.t.Errorf("%d mails came, want one for each run", len(mails))
	}
}

func forgottenJob(c cluster) {
	c.changed("head", "echo MinJobAge=2 >>/etc/slurm/slurm.conf; scontrol reconfigure",
		"sed -i /^MinJobAge/d /etc/slurm/slurm.conf; scontrol reconfigure")
	restore := c.without("server")
	j := c.submit(srunOpenMPI, fourRanks(flag, "--mail-type=FAIL", "--mail-user=me@lab.test")...)
	j.checkUnharmed()
	c.eventually("the controller forgets the job", func() bool {
		return strings.Contains(c.run("scontrol", "show", "job", j.id).Stderr, "Invalid job id")
	})
	restore()
	j.checkSurvived()
	if to := j.mail().Get("X-RcptTo"); to != "me@lab.test" {
		c.t.Errorf("the mail went to %q", to)
	}
}
