package e2e_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"commprof/test/rig"
)

// These change the cluster, so they run one at a time.
func TestFaults(t *testing.T) {
	c := startCluster(t)
	c.subtests(false, map[string]func(cluster){
		"outages": outages, "silent node": silentNode, "broken installation": brokenInstallation, "sendmail": bySendmail,
		"killed steps leave nothing": killedSteps, "many steps": manySteps, "signals": signals, "requeue": requeue,
		"node without the plugin": nodeWithoutPlugin, "hostile segments": hostileSegments, "time limit": timeLimit,
		"plugin for another Slurm": mismatchedPlugin, "slurmd as a daemon": daemonisedSlurmd, "hardly any Slurm": pluginSymbols,
		"crash while discarding": crashWhileDiscarding, "busy controller": busyController,
		"wrong cluster name": wrongClusterName,
	})
	if states := c.must("sinfo", "-h", "-o", "%t"); strings.Contains(states, "dr") || strings.Contains(states, "down") {
		t.Errorf("the nodes are %s", states)
	}
}

func outages(c cluster) {
	for _, service := range []string{"db", "smtp", "server", "collector"} {
		restore := c.without(service)
		j := c.submit(srunOpenMPI+"; echo done", fourRanks(flag)...)
		j.waitForOutput("4 ranks add up to 6\ndone")
		switch service {
		case "db":
			c.eventually("the spool has the job", func() bool { return c.onNode("node2", "ls /run/commprof-spool") != "" })
		case "smtp":
			c.eventually("a mail has failed", func() bool {
				return c.sql("SELECT mail_attempts > 0 FROM commprof_run WHERE job_id = "+j.id) == "1"
			})
		default:
			j.outcome()
		}
		restore()
		j.checkRing()
		j.mail()
	}
}

func silentNode(c cluster) {
	restore := c.without("collector", "node2")
	j := c.submit(srunOpenMPI, fourRanks(flag)...)
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "incomplete", "ranks 2-3", "1 of its 2 nodes reported")

	restore()
	c.eventually("the late data is merged", func() bool { return j.report().Complete })
	j.checkRing()
	j.mail()
}

// changed runs a shell command as root, and its undoing when the test ends.
func (c cluster) changed(node, change, undo string) {
	c.onNode(node, change)
	c.t.Cleanup(func() { c.onNode(node, undo) })
}

func brokenInstallation(c cluster) {
	lib := filepath.Join(c.folder, "install", "lib", "commprof")
	aside := func(path string) [2]string { return [2]string{"mv " + path + " /run/aside", "mv /run/aside " + path} }
	replaced := func(script string) [2]string {
		away := aside(lib + "/commprof-step")
		return [2]string{away[0] + `; printf '#!/bin/sh\n` + script + `\n' | install /dev/stdin ` + lib + "/commprof-step", away[1]}
	}
	for logged, fault := range map[string][2]string{
		"commprof-step: No such file":         aside(lib + "/commprof-step"),
		"commprof-step: Protocol error":       replaced("exit 2"),
		"commprof-step: Connection timed out": replaced("exec /bin/sleep 600"),
		"libcommprof.so":                      aside(lib + "/libcommprof.so"),
		"commprof.toml:1: colour": {
			"sed -i '1i colour = 1' /etc/commprof/commprof.toml", "sed -i 1d /etc/commprof/commprof.toml",
		},
		"read-only file system": {"mkdir -p /run/commprof; mount -t tmpfs -o ro,mode=755 tmpfs /run/commprof", "umount /run/commprof"},
	} {
		c.t.Run(logged, func(t *testing.T) {
			c := c.in(t)
			c.changed("node1", fault[0], fault[1])
			if result := c.run("srun", "-w", "node1", flag, "./ring-openmpi"); result != (rig.Result{Stdout: "1 ranks add up to 0\n"}) {
				t.Errorf("%+v", result)
			}
			log := c.shell.Must("cat", filepath.Join(c.folder, "log", "slurmd-node1.log"))
			if !regexp.MustCompile(`runs unprofiled: .*` + regexp.QuoteMeta(logged)).MatchString(log) {
				t.Errorf("slurmd's log does not say why:\n%s", log[max(0, len(log)-1000):])
			}
		})
	}
	c.onNode("node1", "rm -rf /run/commprof")
	c.submit(srunOpenMPI, fourRanks(flag)...).checkRing()
}

func bySendmail(c cluster) {
	// msmtp is a real sendmail program, which hands the mail to the cluster's SMTP server.
	c.t.Cleanup(func() { c.restart("server") })
	c.changed("head", `printf 'account default\nhost head\nlogfile /run/scratch/msmtp.log\n' >/etc/msmtprc
		sed -i.saved 's|^smtp = .*|sendmail = "/usr/bin/msmtp"|' /etc/commprof/commprof.toml`,
		"mv /etc/commprof/commprof.toml.saved /etc/commprof/commprof.toml")
	c.restart("server")

	mail := c.submit(srunMPICH, fourRanks(flag)...).mail()
	rig.CheckContains(c.t, mail.parts["text/plain"], "own work")
	rig.CheckContains(c.t, c.onNode("head", "cat /run/scratch/msmtp.log"), "from=commprof@cluster.test", "recipients=user1@cluster.test")
}

func killedSteps(c cluster) {
	var jobs []job
	for range 8 {
		jobs = append(jobs, c.submit("echo stepd $PPID; nice ./ring-openmpi hang", flag, "-w", "node1"))
	}
	for i, j := range jobs {
		j.waitForOutput("1 ranks add up")
		if i > 0 {
			c.must("scancel", "--full", "--signal=KILL", j.id)
		}
	}
	// With its slurmstepd gone, Slurm no longer ends the first job's processes, so the test does.
	stepd := regexp.MustCompile(`stepd (\d+)`).FindStringSubmatch(jobs[0].output())[1]
	script := strings.TrimSpace(c.onNode("node1", "pgrep -P "+stepd))
	rank := strings.TrimSpace(c.onNode("node1", "pgrep -P "+script))
	c.onNode("node1", fmt.Sprint("kill -KILL ", stepd, " ", script, " ", rank))
	c.must("scancel", jobs[0].id)

	for _, j := range jobs {
		if report := j.report(); report.Complete || rig.TrafficOf(rig.OnlyWorld(c.t, report)).Calls["MPI_Send"].Count != 10 {
			c.t.Errorf("job %s: %+v", j.id, report)
		}
	}
	c.eventually("the node is clean", func() bool { return c.onNode("node1", "find /run/commprof /run/commprof-spool -mindepth 1") == "" })
}

// Go in a forked child would hang some of these.
func manySteps(c cluster) {
	j := c.submit("for i in $(seq 200); do srun -n16 true || exit; ((i % 40)) || echo $i steps; done", flag, "-N2", "-n16")
	var want string
	for done := 40; done <= 200; done += 40 {
		want += fmt.Sprintln(done, "steps")
		j.waitForOutput(want)
	}
	j.checkPrints(want)
	if report := j.report(); !report.Complete {
		c.t.Errorf("%+v", report.NotMeasured)
	}
}

// Go's signal handlers share slurmstepd with Slurm's.
func signals(c cluster) {
	script := `for signal in INT TERM USR1 PIPE; do
		srun sh -c "trap 'echo caught $signal; exit 3' $signal; scancel -s $(kill -l $signal) \$SLURM_JOB_ID.\$SLURM_STEP_ID
			for i in \$(seq 20); do sleep 0.1; done" 2>/dev/null
		echo "status $?"
		srun sh -c "kill -$signal \$\$" 2>/dev/null
		echo "status $?"
	done`
	plain, profiled := c.submit(script), c.submit(script, flag)
	if a, b := plain.outcome(), profiled.outcome(); a != b || plain.output() != profiled.output() {
		c.t.Errorf("without the option, %s:\n%s\nwith it, %s:\n%s", a, plain.output(), b, profiled.output())
	}
	rig.CheckContains(c.t, profiled.output(), "caught USR1 status 3")
}

func requeue(c cluster) {
	j := c.submit(`if [ -z "$SLURM_RESTART_COUNT" ]; then sleep 2; srun -n2 ./ring-openmpi; sleep 60; else `+srunOpenMPI+"; fi",
		fourRanks(flag)...)
	j.waitForOutput("2 ranks add up")
	c.must("scontrol", "requeue", j.id)
	j.hastenRequeued()
	j.waitForMailState("sent,sent")
	j.checkRing()
}

// hastenRequeued cuts Slurm's delay, which is there because nodes refuse a credential from the second in which they revoked the last.
func (j job) hastenRequeued() {
	isQueued := func() bool { return j.must("squeue", "-h", "-j", j.id, "-o", "%t") == "PD\n" }
	j.eventually("the job is queued", func() bool { return strings.Contains(j.output(), "REQUEUE") && isQueued() })
	time.Sleep(3 * time.Second)
	j.eventually("the job runs again", func() bool {
		j.as("root").run("scontrol", "update", "JobId="+j.id, "StartTime=now")
		return !isQueued()
	})
}

func timeLimit(c cluster) {
	j := c.submit("nice "+srunOpenMPI+" hang", fourRanks(flag, "--time=5")...)
	j.waitForOutput("4 ranks add up")
	c.must("scontrol", "update", "JobId="+j.id, "EndTime=now+2")
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "reached its time limit", "incomplete", "100 kB in 40")
}

func nodeWithoutPlugin(c cluster) {
	c.changed("node2", "mount --bind /dev/null /etc/slurm/plugstack.conf", "umount /etc/slurm/plugstack.conf")
	j := c.submit(srunOpenMPI, fourRanks(flag)...)
	rig.CheckExplains(c.t, j.report(), "ranks 2-3", "lacks the plugin")
	rig.CheckContains(c.t, j.output(), "4 ranks add up to 6")
}

func hostileSegments(c cluster) {
	j := c.submit(`(cd "$COMMPROF_DIR"; ln -s /etc/shadow link.segment; mkfifo pipe.segment; mkdir -p folder.segment/below
		head -c 3000000 /dev/urandom >noise.segment; truncate -s 1T huge.segment; ln -s /etc elsewhere)
		`+srunOpenMPI, fourRanks(flag)...)
	report := j.report()
	rig.CheckExplains(c.t, report, "unreadable", "not a plain file")
	rig.CheckExplains(c.t, report, "unreadable", "not a segment")
	if got := rig.TrafficOf(rig.OnlyWorld(c.t, report)).Calls["MPI_Send"]; got != rig.RingTraffic(4).Calls["MPI_Send"] {
		c.t.Errorf("the honest ranks' sends are %v", got)
	}
	c.onNode("node1", "test -s /etc/shadow")
}

func mismatchedPlugin(c cluster) {
	if err := os.Mkdir(filepath.Join(c.shell.Folder, "slurm"), 0o755); err != nil {
		c.t.Fatal(err)
	}
	c.shell.Write("slurm/slurm_version.h", "#define SLURM_VERSION_NUMBER 0x140b00\n")
	c.shell.Must("sh", "-c", `cc -shared -fPIC -D_GNU_SOURCE -I. -o old.so "$0"/*.c`, rig.Path("spank", "front"))
	c.install("old.so", filepath.Join(c.shell.Folder, "old.so"))
	c.changed("head", "cp /etc/slurm/plugstack.conf /run/aside; echo optional "+c.home("old.so")+" >/etc/slurm/plugstack.conf",
		"cp /run/aside /etc/slurm/plugstack.conf")
	result := c.run("srun", "./ring-openmpi")
	if result.Status != 0 || result.Stdout != "1 ranks add up to 0\n" {
		c.t.Errorf("%+v", result)
	}
	rig.CheckContains(c.t, result.Stderr, "Incompatible Slurm plugin", "20.11")
}

// Until 24.05 slurmd forks after it loads plugins. A relative name makes Slurm load and unload each once more.
func daemonisedSlurmd(c cluster) {
	c.changed("head", `cp /etc/slurm/slurm.conf /etc/slurm/plugstack.conf /run/scratch
		echo "PluginDir=$(scontrol show config | sed -n 's/^PluginDir *= //p'):`+c.folder+`/install/lib/commprof" >>/etc/slurm/slurm.conf
		echo optional spank_commprof.so >/etc/slurm/plugstack.conf`, "cp /run/scratch/slurm.conf /run/scratch/plugstack.conf /etc/slurm")
	for _, node := range []string{"node1", "node2"} {
		stopDaemon(c, node, "slurmd")
		c.onNode(node, "slurmd </dev/null >/dev/null 2>&1")
	}
	c.submit(srunOpenMPI, fourRanks(flag)...).checkRing()
	c.as("root").must("scontrol", "reconfigure")
	c.submit(srunOpenMPI, fourRanks(flag)...).checkRing()
}

// libslurm changes between releases, and one missing symbol would stop every sbatch.
func pluginSymbols(c cluster) {
	lib := filepath.Join(c.folder, "install", "lib", "commprof")
	header := c.shell.Must("cat", "/usr/include/slurm/spank.h")
	used := regexp.MustCompile(`\b(slurm|spank)\w+`).FindAllString(c.shell.Must("nm", "-Du", lib+"/spank_commprof.so"), -1)
	for _, symbol := range used {
		if !regexp.MustCompile(`\b` + symbol + ` ?\(`).MatchString(header) {
			c.t.Errorf("%s is not in spank.h", symbol)
		}
	}
	if len(used) == 0 {
		c.t.Error("the front uses nothing of Slurm's")
	}
	hooks := regexp.MustCompile(`slurm_spank_\w+`).FindAllString(c.shell.Must("nm", "-D", "--defined-only", lib+"/spank_commprof.so"), -1)
	if got := strings.Join(hooks, " "); got != "slurm_spank_exit slurm_spank_init slurm_spank_init_post_opt slurm_spank_user_init" {
		c.t.Errorf("the hooks are %s", got)
	}
}

// The collector is made to meet what it would after a crash: a world spooled, and only its first rank's file left.
func crashWhileDiscarding(c cluster) {
	restore := c.without("collector", "node1")
	j := c.submit(`srun sh -c '[ $SLURM_PROCID = 2 ] || sleep 0.3; exec ./ring-openmpi'`, flag, "-w", "node1", "-n4")
	j.outcome()
	c.onNode("node1", "cp -a /run/commprof/"+j.id+".* /run/scratch/")
	restore()
	j.mail()

	restore = c.without("collector", "node1")
	c.onNode("node1", "cd /run/scratch/"+j.id+".*/ranks; ls | tail -n +2 | xargs rm; mv /run/scratch/"+j.id+".* /run/commprof/")
	restore()
	c.eventually("all is sent and merged", func() bool {
		return c.onNode("node1", "find /run/commprof /run/commprof-spool -path '*/"+j.id+".*' -o -name '*.part'") == "" &&
			c.sql("SELECT COUNT(*) FROM commprof_part WHERE run_id IS NULL AND job_id = "+j.id) == "0"
	})
	rig.CheckExact(c.t, j.report(), rig.RingTraffic(4))
}

func busyController(c cluster) {
	wrapper := filepath.Join(c.folder, "install", "bin", "scontrol")
	const failOncePerJob = `[ "$1 $2" = "show job" ] && mkdir /run/scratch/failed-$3 2>/dev/null && exit 1`
	c.changed("head", `printf '#!/bin/sh\n`+failOncePerJob+`\nexec /usr/bin/scontrol "$@"\n' >`+
		wrapper+"; chmod 755 "+wrapper, "rm "+wrapper)
	j := c.submit("true", flag, "--mail-type=FAIL", "--mail-user=me@lab.test")
	if to := j.mail().Get("X-RcptTo"); to != "me@lab.test" {
		c.t.Errorf("the mail went to %q", to)
	}
	c.onNode("head", "rmdir /run/scratch/failed-"+j.id)
}

func wrongClusterName(c cluster) {
	result := c.as("root").run("sh", "-c",
		`sed 's/^cluster.*/cluster = "other"/' /etc/commprof/commprof.toml >other.toml; commprof server --config other.toml`)
	rig.CheckContains(c.t, result.Stderr, `other.toml: cluster: it is "other", but Slurm's ClusterName is "test"`)
}

func TestClusterLeavesNothingAndRecovers(t *testing.T) {
	host := func() string {
		return rig.NewShell(t).Must("sh", "-c",
			"cksum /etc/passwd /etc/group /etc/hosts /etc/slurm/*.conf; ip -brief link; hostname; cat /proc/mounts")
	}
	before := host()
	c := startCluster(t)
	processes := func(namespace string) string {
		return c.shell.Run("sh", "-c", `readlink /proc/[0-9]*/ns/pid | grep -F "$0"`, namespace).Stdout
	}
	namespace := func() string { return strings.TrimSpace(c.must("readlink", "/proc/self/ns/pid")) }

	// An earlier run that was killed leaves its cluster running, or only its folder.
	c.submit("sleep 600")
	c.shell.Must(ctl(), "up")
	c.shell.Must("sh", "-c", `kill -KILL "$(cat "$0"/init.pid)"`, c.folder)
	c.shell.Must(ctl(), "up")
	if got := c.must("srun", "-N2", "id", "-un"); got != "user1\nuser1\n" {
		t.Errorf("the job ran as %q", got)
	}

	last := namespace()
	if processes(last) == "" {
		t.Fatal("cannot see the cluster's processes")
	}
	c.shell.Must(ctl(), "down")
	if _, err := os.Stat(c.folder); err == nil || processes(last) != "" || host() != before {
		t.Errorf("left behind: folder %v, processes %q; the host was:\n%s\nand is:\n%s", err == nil, processes(last), before, host())
	}
}
