package e2e_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/test/rig"
)

func (c cluster) on(node string, words ...string) rig.Result {
	c.t.Helper()
	return c.shell.Run(append([]string{ctl(), "exec", "-u", c.user, "-n", node}, words...)...)
}

// listed gives each listed run as its id and state, newest first.
func (c cluster) listed(options ...string) (runs []string) {
	c.t.Helper()
	var listing centre.Listing
	if err := json.Unmarshal([]byte(c.must(append([]string{"commprof", "jobs", "--format", "json"}, options...)...)),
		&listing); err != nil {
		c.t.Fatal(err)
	}
	for _, job := range listing.Jobs {
		runs = append(runs, job.JobID+" "+job.State)
	}
	return runs
}

func (c cluster) says(result rig.Result, status int, want string) {
	c.t.Helper()
	if result.Status != status || !strings.Contains(result.Stdout+result.Stderr, want) {
		c.t.Errorf("got %+v, want status %d and %q", result, status, want)
	}
}

// editSettings applies a sed script until the test ends. The daemons need a restart to see it.
func (c cluster) editSettings(script string) {
	root := c.as("root")
	root.must("sed", "-i.before", script, "/etc/commprof/commprof.toml")
	c.t.Cleanup(func() { root.must("mv", "/etc/commprof/commprof.toml.before", "/etc/commprof/commprof.toml") })
}

func TestAccess(t *testing.T) {
	t.Parallel()
	c := startNamedCluster(t, "access")
	c.sacctmgr("add", "account", "science,arts")
	c.sacctmgr("add", "account", "physics", "parent=science")
	c.sacctmgr("add", "user", "user1,user2", "account=physics,arts")
	physics := c.submit(srunOpenMPI, fourRanks(flag, "--account=physics", "--job-name=ring")...)
	physics.report()
	arts := c.submit(srunOpenMPI, fourRanks(flag, "--account=arts")...)
	arts.report()

	c.subtests(false, map[string]func(cluster){
		"who sees what":     func(c cluster) { whoSeesWhat(c, physics.id, arts.id) },
		"save":              func(c cluster) { saveAJob(c, physics.id, arts.id) },
		"TLS and the relay": func(c cluster) { withoutMunge(c, physics.id) },
	})
	t.Run("runs and retention", func(t *testing.T) { runsAndRetention(c.in(t)) })
	t.Run("operations", func(t *testing.T) { operations(c.in(t)) })
}

func (c cluster) sacctmgr(words ...string) {
	c.t.Helper()
	c.as("root").must(append([]string{"sacctmgr", "--immediate"}, words...)...)
}

func whoSeesWhat(c cluster, physics, arts string) {
	other := c.as("user2")
	expect := func(role string, want ...string) {
		c.t.Helper()
		c.restart("server") // rather than wait until it asks Slurm again
		var wantListed []string
		for _, id := range []string{arts, physics} {
			got, absent := other.on("node1", "commprof", "report", id), other.on("node1", "commprof", "report", "999999")
			absent.Stderr = strings.ReplaceAll(absent.Stderr, "999999", id)
			if !slices.Contains(want, id) && (got != absent || got.Status == 0) {
				c.t.Errorf("%s got %+v for job %s, and for no job %+v", role, got, id, absent)
			} else if slices.Contains(want, id) {
				c.says(got, 0, "Job "+id)
				wantListed = append(wantListed, id+" COMPLETED")
			}
		}
		all, byUser, own, summary := other.listed("--all"), other.listed("--user", "user1"), other.listed(), other.summaryOn("head")
		if !slices.Equal(all, wantListed) || !slices.Equal(byUser, wantListed) || own != nil ||
			int(summary.Total.Jobs) != len(want) || summary.AllJobs != (len(want) == 2) {
			c.t.Errorf("%s lists %q, %q and %q, and sums %d jobs", role, all, byUser, own, summary.Total.Jobs)
		}
	}
	expect("a member of the same account")
	c.says(other.run("commprof", "jobs", "--account", "physics"), 0, "You see only your own jobs")

	c.sacctmgr("add", "coordinator", "account=science", "names=user2")
	expect("the coordinator of the account above", physics)
	c.says(other.run("commprof", "jobs", "--account", "physics"), 0, "user1  ring  completed")
	c.says(other.run("commprof", "summary"), 0, "physics")
	c.sacctmgr("remove", "coordinator", "account=science", "names=user2")

	c.sacctmgr("modify", "user", "user2", "set", "adminlevel=operator")
	expect("an operator", physics, arts)
	restore := c.without("slurmdbd")
	c.restart("server")
	c.says(c.run("commprof", "report", physics), 0, "Job "+physics)
	c.says(c.run("commprof", "jobs"), 0, "ring")
	c.says(other.run("commprof", "report", physics), 1, "accounting does not answer")
	restore()
	c.sacctmgr("modify", "user", "user2", "set", "adminlevel=none")
	expect("a former operator")

	c.editSettings("$a [centre]\\nstaff_groups = ['user2']")
	expect("staff", physics, arts)
}

func saveAJob(c cluster, id, other string) {
	folder := "commprof-" + id
	for range 2 { // its own files may be replaced
		c.says(c.run("commprof", "save", id), 0, folder)
	}
	files, _ := filepath.Glob(c.home(folder + "/*"))
	text, _ := os.ReadFile(c.home(folder + "/report.txt"))
	if want := c.must("commprof", "report", id); len(files) != 4 || string(text) != want || c.must("commprof", "report", folder) != want {
		c.t.Errorf("%q, with:\n%s", files, text)
	}
	c.says(c.run("commprof", "save", other, "-o", folder), 1, "profile.commprof exists")
	c.must("sh", "-c", "mkdir thesis && echo mine >thesis/report.pdf")
	c.says(c.run("commprof", "save", id, "-o", "thesis"), 1, "report.pdf exists")
	c.says(c.run("commprof", "save", "999999"), 1, "no profile")
	if left := c.must("sh", "-c", "cat thesis/*; ls -d commprof-*"); left != "mine\n"+folder+"\n" {
		c.t.Errorf("refused saves left %q", left)
	}
}

func withoutMunge(c cluster, id string) {
	c.as("root").must("install", "-o", "commprof", "-m", "600", c.shell.Write("secret", strings.Repeat("0123", 8)), "/etc/commprof/secret")
	c.must("sh", "-c", "grep -v ^tls_ /etc/commprof/commprof.toml >plain.toml")
	c.t.Cleanup(func() { c.restart("server") })
	c.editSettings(`/^\[server]/a relay_secret_file = '/etc/commprof/secret'`)
	c.restart("server")
	c.says(c.on("node1", "commprof", "report", id), 0, "Job "+id)
	c.says(c.on("node1", "commprof", "--config", "plain.toml", "report", id), 1, "HTTPS server")

	bare := []string{"env", "PATH=" + filepath.Join(c.folder, "install", "bin"), "commprof", "report", id}
	c.says(c.on("node2", bare...), 1, "no munge command")
	c.onNode("node2", `setsid --fork sh -c 'echo $$ >/run/relay.pid; exec commprof relay' >/run/relay.log 2>&1`)
	c.eventually("the relay answers", func() bool { return c.on("node2", bare...).Status == 0 })
	c.says(c.as("user2").on("node2", bare...), 1, "you have no profile")
	if _, status := c.as("user2").fetchAs("node2", "/run/commprof-server/api.sock",
		"/v1/jobs/"+id+"/profile", "Relay 0 "+strings.Repeat("0123", 8)); status != "404" {
		c.t.Errorf("a user's own credential got %s from the relay", status)
	}
	c.onNode("node2", "kill $(cat /run/relay.pid)")
	c.eventually("the relay removes its socket", func() bool { return c.onNode("node2", "ls /run/commprof-server") == "" })
}

func TestASiteWithAuthSlurm(t *testing.T) {
	if found, _ := filepath.Glob("/usr/lib/*/slurm-wlm/auth_slurm.so"); found == nil {
		t.Skip("auth/slurm came with Slurm 23.11; make test-slurm-next has it")
	}
	t.Parallel()
	c := startNamedCluster(t, "nomunge")
	j := c.submit("true", flag)
	j.report()
	c.says(c.on("node1", "munge", "-n"), 6, "munge")
	c.says(c.on("node1", "commprof", "report", j.id), 0, "Job "+j.id)
	c.says(c.as("user2").on("node1", "commprof", "report", j.id), 1, "no profile")
	c.as("root").awaitHealth()
	if diagnosis := c.doctor("node1"); !diagnosis.Healthy {
		t.Error(complaints(diagnosis))
	}
}

// Alice and alice are two people. Bob is one, whom the directory also finds as bob. Accounting has only the small letters.
func TestNamesThatDifferInCase(t *testing.T) {
	t.Parallel()
	c := startNamedCluster(t, "case")
	c.onNode("head", `for user in alice:61011 Alice:61012 Bob:61013 bob:61013; do
		name=${user%:*} id=${user#*:}
		echo "$name:x:$id:$id::/:/bin/sh" >>/etc/passwd; echo "$name:x:$id:" >>/etc/group; install -d -o $id ../$name
	done`)
	c.sacctmgr("add", "account", "Physics")
	c.sacctmgr("add", "user", "Alice,Bob", "account=Physics")
	c.sacctmgr("add", "coordinator", "account=Physics", "names=Alice,Bob")
	jobs := map[string]job{}
	for _, user := range []string{"Alice", "alice", "Bob"} {
		account := map[bool]string{true: "other", false: "PHYSICS"}[user == "Alice"]
		jobs[user] = c.as(user).submit("true", flag, "--account="+account)
	}
	for user, sees := range map[string][]string{"Alice": {"Alice"}, "alice": {"alice", "Bob"}, "Bob": {"alice", "Bob"}} {
		j := jobs[user]
		c.eventually(user+" is mailed", func() bool { return len(j.mails()) > 0 })
		if to, owner := j.mails()[0].Get("X-RcptTo"), j.report().Job.User; to != user+"@cluster.test" || owner != user {
			t.Errorf("the job of %s is %s's, and went to %s", user, owner, to)
		}
		if got := c.as("root").listed("--user", user); !slices.Equal(got, []string{j.id + " COMPLETED"}) {
			t.Errorf("--user %s lists %q", user, got)
		}
		for owner, other := range jobs {
			other.report()
			if seen := c.as(user).on("node1", "commprof", "report", other.id).Status == 0; seen != slices.Contains(sees, owner) {
				t.Errorf("%s sees the job of %s: %v", user, owner, seen)
			}
		}
	}
	if users := c.as("root").summaryOn("head", "--by", "user").Groups; len(users) != 3 {
		t.Errorf("the summary has %+v", users)
	}
}

func runsAndRetention(c cluster) {
	j := c.submit(srunOpenMPI+"; echo run ${SLURM_RESTART_COUNT:-0}; [[ $SLURM_RESTART_COUNT ]] || sleep 600",
		fourRanks(flag, "--open-mode=append")...)
	j.waitForOutput("run 0")
	c.eventually("the running job is listed", func() bool { return c.listed("--limit", "1")[0] == j.id+" RUNNING" })
	c.must("scontrol", "requeue", j.id)
	c.eventually("the first run is over", func() bool { return c.must("squeue", "-h", "-o", "%T", "-j", j.id) == "PENDING\n" })
	time.Sleep(3 * time.Second) // nodes refuse a credential from the second in which they revoked the last
	c.eventually("both runs are listed", func() bool {
		c.as("root").run("scontrol", "update", "job="+j.id, "StartTime=now")
		return slices.Equal(c.listed("--limit", "2"), []string{j.id + " COMPLETED", j.id + " REQUEUED"})
	})
	c.says(c.run("commprof", "jobs", "--limit", "2"), 0, j.id+" run 1 ")
	c.says(c.run("commprof", "report", j.id), 0, "has 2 runs")
	for run, state := range map[string]string{"1": "REQUEUED", "2": "COMPLETED"} {
		if report := rig.ParseReport(c.t, c.must("commprof", "report", j.id, "--run", run, "--format", "json")); report.Job.State != state {
			c.t.Errorf("run %s is %s", run, report.Job.State)
		}
	}
	c.says(c.run("commprof", "pattern", j.id, "--run", "3"), 1, "its latest is 2")

	c.sql("UPDATE commprof_run SET profile_bytes = NULL WHERE job_id = " + j.id)
	c.says(c.run("commprof", "report", j.id), 1, "no longer kept")
	c.says(c.run("commprof", "jobs"), 0, j.id+" run 2*")
}
