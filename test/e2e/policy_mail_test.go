package e2e_test

import (
	"strings"
	"testing"

	"commprof/test/rig"
)

const lossy = "srun --mpi=pmi2 -n2 ./losses sleeper ill"

func TestPolicyMail(t *testing.T) {
	c := startCluster(t)
	c.install("losses", rig.MPICH().Build(c.shell, "losses", rig.App("losses.c"), "-lm"))
	c.as("user2").install("losses", c.home("losses"))
	policy := func(c cluster, lines string) {
		c.configured("[policy]\npartitions = ['*']\n" + lines)
		c.restart("server")
	}
	silent := func(j job, state string) {
		j.t.Helper()
		if j.waitForMailState(state); len(j.mails()) != 0 {
			j.t.Errorf("job %s was mailed", j.id)
		}
	}

	t.Run("only a large loss", func(t *testing.T) {
		c := c.in(t)
		policy(c, "")
		j := c.submit(lossy, "-n2")
		if silent(j, "unwanted"); len(j.report().Findings) == 0 {
			t.Error("the job has no finding, so its silence shows nothing")
		}
	})
	t.Run("pilot", func(t *testing.T) {
		c := c.in(t)
		policy(c, "least_lost_core_hours = 0\npilot = true")
		silent(c.submit(lossy, "-n2"), "unwanted")
		if body := c.submit(lossy, "-n2", flag).mail().parts["text/plain"]; strings.Contains(body, "commprof mail off") {
			t.Errorf("a mail that was asked for explains itself:\n%s", body)
		}
	})
	t.Run("cap and opt-out", func(t *testing.T) {
		c := c.in(t)
		policy(c, "least_lost_core_hours = 0\nmails_per_day = 2")
		silent(c.submit("true"), "unwanted")

		other := c.as("user2")
		rig.CheckContains(t, other.must("-n", "node1", "commprof", "mail", "off"), "You get no mail")
		c.restart("server")
		rig.CheckContains(t, other.must("commprof", "mail", "--format", "json"), `"unasked_mail": false`)
		silent(other.submit(lossy, "-n2"), "unwanted")
		other.submit("srun " + flag + " true").mail()

		for _, body := range c.submit(lossy, "-n2").mail().parts {
			if strings.Contains(body, "commprof mail off") == strings.Contains(body, "<script") && !strings.HasPrefix(body, "%PDF") {
				t.Errorf("only the mail's own text should say how to stop it:\n%s", body)
			}
		}
		// They are all due at once, and one is left of the day's two.
		restore := c.without("smtp")
		ids := []string{c.submit(lossy, "-n2").id, c.submit(lossy, "-n2").id, c.submit(lossy, "-n2").id}
		states := func(want string) func() bool {
			return func() bool {
				return c.sql("SELECT GROUP_CONCAT(mail_state ORDER BY mail_state) FROM commprof_run WHERE job_id IN ("+
					strings.Join(ids, ",")+")") == want
			}
		}
		c.eventually("three mails are due", states("due,due,due"))
		restore()
		c.eventually("one is sent", states("capped,capped,sent"))

		other.must("commprof", "mail", "on")
		rig.CheckContains(t, other.submit(lossy, "-n2", "--array=1-2").digest().parts["text/plain"], "2 of 2 tasks", "commprof mail off")
	})
}
