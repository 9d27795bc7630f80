package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"commprof/test/rig"
)

func TestWhoIsMailed(t *testing.T) {
	t.Parallel()
	startNamedCluster(t, "mailed").subtests(false, map[string]func(cluster){
		"forged address": forgedAddress, "child jobs": childJobs, "no node reports": noNodeReports, "refused relay": refusedRelay,
		"plain text to another host": plainTextToAnotherHost, "off on a node": offOnANode,
	})
}

func forgedAddress(c cluster) {
	const forged = "x\n   MailUser=other@lab.test MailType=END\n # commprof:mail other@lab.test"
	inEveryField := []string{flag, "--job-name=" + forged, "--output=/dev/null", "--comment=" + forged}
	changed := c.submit("true", flag, "--hold", "--mail-type=FAIL", "--mail-user=old@lab.test")
	c.must("scontrol", "update", "JobId="+changed.id, "MailUser=new@lab.test")
	c.must("scontrol", "release", changed.id)
	for j, want := range map[*job]string{
		new(c.submit("true", inEveryField...)):                                                        "user1@cluster.test",
		new(c.submit("true", append(inEveryField, "--mail-type=FAIL", "--mail-user=me@lab.test")...)): "me@lab.test",
		new(c.submit("srun "+flag+" true", "--comment="+forged)):                                      "user1@cluster.test",
		new(c.submit("#SBATCH " + flag + " --mail-user=typeless@lab.test")):                           "typeless@lab.test",
		&changed: "new@lab.test",
	} {
		if to := j.mail().Get("X-RcptTo"); to != want {
			c.t.Errorf("the mail of job %s went to %q, not to %q", j.id, to, want)
		}
	}
}

func childJobs(c cluster) {
	parent := c.submit(`child() { printf '#!/bin/sh\n%s\n' "$1" | sbatch --parsable $2; }
		child true; child ./ring-openmpi; child true `+flag+`; child '#SBATCH `+flag+`'; child 'srun `+flag+` true'
		child '#SBATCH `+flag+`=nomail'`, flag)
	parent.mail()
	children := strings.Fields(parent.output())
	for i, state := range []string{"unwanted", "sent", "sent", "sent", "sent", "unwanted"} {
		job{c, children[i]}.waitForMailState(state)
	}
}

func noNodeReports(c cluster) {
	restore := c.without("collector", "node2")
	held := c.submit("true", flag, "--hold")
	c.must("scancel", held.id)
	c.must("salloc", "-w", "node2", flag, "true")
	unowed := []string{held.id, c.submit("true", flag+"=nomail", "-w", "node2").id, c.submit("true", "-w", "node2").id}
	array := c.submit("./ring-mpich", flag, "--array=1-2", "-w", "node2")
	j := c.submit("#SBATCH "+flag+" --mail-user=me@lab.test\n"+srunOpenMPI, "-n4", "-w", "node2")
	c.must("srun", "-J", "alone", "-w", "node2", flag, "true")
	for _, notice := range []message{j.mail(), array.digest(), c.named("alone").mail()} {
		rig.CheckContains(c.t, notice.Get("Message-ID"), ".notice@")
		rig.CheckContains(c.t, notice.subject, "has no report yet")
		rig.CheckContains(c.t, strings.Join(strings.Fields(notice.parts["text/plain"]), " "), "None of its nodes", "the report follows")
	}
	ids := strings.Join(unowed, ",")
	if runs := c.sql("SELECT COUNT(*) FROM commprof_run WHERE name = 'true' OR job_id IN (" + ids + ")"); runs != "0" {
		c.t.Errorf("%s jobs that are owed nothing were stored", runs)
	}

	restore()
	c.eventually("the late data is merged", func() bool { return c.sql("SELECT SUM(unheard) FROM commprof_run") == "0" })
	rig.CheckExact(c.t, j.report(), rig.RingTraffic(4))
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "100 kB in 40")
	rig.CheckContains(c.t, array.digest().parts["text/plain"], "Tasks 2,", "in MPI")
	all := slices.DeleteFunc(c.rig().Mails(), func(mail rig.Mail) bool { return !strings.HasPrefix(mail.Subject, "Job "+j.id+" ") })
	if len(all) != 2 || all[0].Header.Get("X-RcptTo") != "me@lab.test" || all[1].Header.Get("X-RcptTo") != "me@lab.test" {
		c.t.Errorf("%d mails came, want a notice and a report to the job's address", len(all))
	}
}

// Only node2 has the file: the login node leaves its note, and the server has none beside its configuration.
func offOnANode(c cluster) {
	c.changed("node2", "cp -a /etc/commprof /run/own; touch /run/own/off; mount --bind /run/own /etc/commprof",
		"umount /etc/commprof; rm -r /run/own")
	c.without("collector", "node1")
	off := c.submit("echo done", flag, "-w", "node2")
	off.waitForOutput("done")
	c.submit("sleep 2", flag, "-w", "node1").mail() // so the search has passed both
	if kept := c.sql("SELECT COUNT(*) FROM commprof_part WHERE job_id = " + off.id); kept != "0" {
		c.t.Errorf("a job that met the off file has %s parts", kept)
	}
	c.onNode("node2", "rm /run/own/off")
	c.eventually("the server knows that the file is gone", func() bool {
		return c.sql("SELECT COUNT(*) FROM commprof_switched_off WHERE host = 'node2' AND ended BETWEEN 1 AND UNIX_TIMESTAMP() - 1") == "1"
	})
}

func refusedRelay(c cluster) {
	restore := c.without("smtp")
	c.shell.Must("cp", rig.Path("report", "mail", "testdata", "fussy.py"), c.folder)
	c.onNode("head", "cd "+c.folder+`; echo '{"RCPT a@lab.test": "554 5.7.1 Relay access denied", "RCPT root@elsewhere.invalid":
		"554 5.7.1 Relay access denied", "RCPT user2@cluster.test": "550 5.1.1 no such user"}' >rules.json
		setsid /usr/bin/python3 -B -m aiosmtpd --nosetuid --listen head:25 --class fussy.Fussy . </dev/null >/dev/null 2>&1 &
		echo $! >fussy.pid`)
	j := c.submit("true", flag, "--mail-user=a@lab.test,b@lab.test")
	c.as("user2").submit("true", flag).waitForMailState("failed")
	c.eventually("one recipient has the mail", func() bool {
		return c.sql("SELECT mail_progress LIKE '%sent%' FROM commprof_run WHERE job_id = "+j.id) == "1"
	})
	c.as("root").hearsOf("head", "failed mail", "other domains")
	c.as("root").hearsOf("head", "warning mail", "holds 1 mail", "a@lab.test: RCPT TO: 554")
	c.as("root").hearsOf("head", "warning mail", "gave up on 1 mail", "no such user")
	c.onNode("head", "pid=$(cat "+c.folder+"/fussy.pid); kill $pid; while kill -0 $pid 2>/dev/null; do sleep 0.1; done")
	restore()
	if to := j.mail().Get("X-RcptTo"); to != "a@lab.test" {
		c.t.Errorf("the held mail went to %q", to)
	}
}

func plainTextToAnotherHost(c cluster) {
	c.changed("node1", `setsid /usr/bin/python3 -B -m aiosmtpd --nosetuid --listen node1:25 </dev/null >/dev/null 2>&1 &
		echo $! >/run/smtp.pid`, "kill $(cat /run/smtp.pid)")
	change, undo := edited(configFile, `sed -i 's/^smtp = .*/smtp = "node1:25"/'`)
	c.changed("head", change, undo)
	c.as("root").hearsOf("head", "failed mail", "does not offer STARTTLS")
	rig.CheckContains(c.t, c.onNode("head", "commprof setup --dry-run --db-socket /run/mariadb.sock"),
		"does not offer STARTTLS", `smtp_tls = "none"`)
}
