// Package e2e_test follows jobs through the throwaway Slurm cluster, from sbatch to the mail.
package e2e_test

import (
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/test/rig"
)

// cluster is a running cluster, as seen by one test and one user.
type cluster struct {
	t      *testing.T
	shell  rig.Shell
	folder string
	user   string
}

// startCluster names the cluster after its test, as make runs several tests at once.
func startCluster(t *testing.T) cluster {
	return startNamedCluster(t, fmt.Sprintf("%08x", crc32.ChecksumIEEE([]byte(t.Name()))))
}

// startNamedCluster also builds ring.c for each MPI, as ~/ring-openmpi and ~/ring-mpich of user1.
func startNamedCluster(t *testing.T, name string) cluster {
	started := rig.StartCluster(t, name)
	c := cluster{t: t, shell: started.Shell, folder: started.Scratch, user: "user1"}
	for _, mpi := range []rig.MPI{rig.OpenMPI(), rig.MPICH()} {
		c.install("ring-"+mpi.Name, mpi.Build(c.shell, "ring", rig.App("ring.c")))
	}
	return c
}

func ctl() string { return rig.Ctl() }

func (c cluster) rig() rig.Cluster { return rig.Cluster{Shell: c.shell, Scratch: c.folder} }

// subtests runs tests that share the cluster.
func (c cluster) subtests(parallel bool, tests map[string]func(cluster)) {
	for name, test := range tests {
		c.t.Run(name, func(t *testing.T) {
			if parallel {
				t.Parallel()
			}
			test(c.in(t))
		})
	}
}

func (c cluster) in(t *testing.T) cluster {
	c.t, c.shell.T = t, t
	return c
}

func (c cluster) as(user string) cluster {
	c.user = user
	return c
}

func (c cluster) home(name string) string { return filepath.Join(c.folder, "home", c.user, name) }

func (c cluster) install(name, from string) { c.shell.Must("install", "-m", "755", from, c.home(name)) }

func (c cluster) exec(words []string) []string {
	return slices.Concat([]string{ctl(), "exec", "-u", c.user}, words)
}

func (c cluster) run(words ...string) rig.Result {
	c.t.Helper()
	return c.shell.Run(c.exec(words)...)
}

func (c cluster) must(words ...string) string {
	c.t.Helper()
	return c.shell.Must(c.exec(words)...)
}

func (c cluster) eventually(what string, holds func() bool) {
	c.t.Helper()
	rig.Eventually(c.t, 90*time.Second, what, holds)
}

// allJobs lists the user's jobs in accounting. Left to itself, sacct would drop those that ended before midnight.
func (c cluster) allJobs(fields string, options ...string) string {
	c.t.Helper()
	return c.must(append([]string{"env", "SLURM_TIME_FORMAT=%s", "sacct", "-nPX", "-S", "now-2hours", "-o", fields}, options...)...)
}

// job is a submitted job.
type job struct {
	cluster
	id string
}

// submit gives sbatch a script and options.
func (c cluster) submit(script string, options ...string) job {
	c.t.Helper()
	sbatch := `printf '#!/bin/bash\n%s\n' "$0" | sbatch --parsable "$@"`
	return job{c, strings.TrimSpace(c.must(append([]string{"sh", "-c", sbatch, script}, options...)...))}
}

// output leaves out what srun says when a step has to wait for the one before, which happens by chance.
func (j job) output() string {
	content, _ := os.ReadFile(j.home("slurm-" + j.id + ".out"))
	return regexp.MustCompile(`(?m)^srun: .*[sS]tep creat.*\n`).ReplaceAllString(string(content), "")
}

func (j job) waitForOutput(text string) {
	j.t.Helper()
	j.eventually(fmt.Sprintf("job %s prints %q", j.id, text), func() bool { return strings.Contains(j.output(), text) })
}

// outcome waits for the job to end, and returns its state and exit code.
func (j job) outcome() (outcome string) {
	j.t.Helper()
	j.eventually("job "+j.id+" ends", func() bool {
		outcome = strings.TrimSpace(j.must("sacct", "-nPX", "-j", j.id, "-o", "State,ExitCode,End"))
		return outcome != "" && !strings.HasSuffix(outcome, "Unknown")
	})
	return outcome[:strings.LastIndexByte(outcome, '|')]
}

// report waits for the report of a job that has ended.
func (j job) report() (report rig.Report) {
	j.t.Helper()
	j.eventually("job "+j.id+" has a report", func() bool {
		result := j.run("commprof", "report", j.id, "--format", "json")
		if result.Status == 0 {
			report = rig.ParseReport(j.t, result.Stdout)
		}
		return result.Status == 0 && !report.Running
	})
	return report
}

// sql asks the database as its administrator.
func (c cluster) sql(statement string) string {
	c.t.Helper()
	return c.rig().SQL(statement)
}

// onNode runs a shell command as root on a compute node.
func (c cluster) onNode(node, script string) string {
	c.t.Helper()
	return c.rig().OnNode(node, script)
}

// without stops a service until the returned function is called, or the test ends.
func (c cluster) without(service ...string) (restore func()) { return c.strike("stop", service...) }

// strike stops, kills or freezes a service or a node until the returned function is called, or the test ends.
func (c cluster) strike(how string, target ...string) (restore func()) {
	c.shell.Must(append([]string{ctl(), how}, target...)...)
	undo := "start"
	if how == "freeze" {
		undo = "thaw"
	}
	restore = func() { c.shell.Must(append([]string{ctl(), undo}, target...)...) }
	c.t.Cleanup(restore)
	return restore
}

func (c cluster) restart(service string) {
	c.shell.Must(ctl(), "stop", service)
	c.shell.Must(ctl(), "start", service)
}

// watchForRaces restarts the daemons from a build with the race detector, if the tests themselves have it.
func (c cluster) watchForRaces() {
	if build, _ := debug.ReadBuildInfo(); !slices.Contains(build.Settings, debug.BuildSetting{Key: "-race", Value: "true"}) {
		return
	}
	installed := filepath.Join(c.folder, "install", "bin", "commprof")
	c.shell.Must("install", rig.Path("build", "variants", "race", "commprof"), installed)
	c.restart("server")
	c.restart("collector")
	c.shell.Must("install", rig.Commprof(), installed)
	c.t.Cleanup(func() {
		if races := c.shell.Run("grep", "-r", "-A40", "DATA RACE", filepath.Join(c.folder, "log")).Stdout; races != "" {
			c.t.Error(races)
		}
	})
}
