package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"commprof/analysis/live"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/test/rig"
)

func TestLive(t *testing.T) {
	t.Parallel()
	c := startNamedCluster(t, "live")
	c.watchForRaces()
	c.install("deadlock", rig.OpenMPI().Build(c.shell, "deadlock", "-g", "-O0", rig.App("deadlock.c")))
	t.Run("together", func(t *testing.T) {
		c.in(t).subtests(true, map[string]func(cluster){
			"a deadlock": deadlock, "one rank works": oneRankWorks, "before and after": beforeAndAfter, "in a terminal": inATerminal,
			"an array": arrayID, "deleted jobs": deletedJobs,
		})
	})
	c.subtests(false, map[string]func(cluster){
		"a healthy twin, and a silent node": healthyTwin,
		"over the quota":                    overTheQuota,
		"over the quota within a step":      overTheQuotaWithinAStep,
		"a node's ranks have ended":         deserted, "a program ends while its collector is away": endsUnseen, "no word yet": noWordYet,
	})
}

// runUntilCancelled starts deadlock.c in one of its modes.
func (c cluster) runUntilCancelled(mode string) job {
	j := c.submit("srun nice ./deadlock "+mode, fourRanks(flag, "--job-name=\x1b[2Jname")...)
	c.t.Cleanup(func() { c.run("scancel", j.id) })
	j.waitForOutput("started")
	return j
}

func (j job) topShows(what string, holds func(live.View) bool) (view live.View) {
	j.t.Helper()
	j.eventually("top shows "+what, func() bool {
		view = live.View{}
		return json.Unmarshal([]byte(j.run("commprof", "top", j.id, "--format", "json").Stdout), &view) == nil && holds(view)
	})
	return view
}

func deadlock(c cluster) {
	j := c.runUntilCancelled("stuck")
	j.topShows("a hang, with its places", func(view live.View) bool {
		return view.Hung && !slices.ContainsFunc(view.Worlds[0].Now, func(group live.Group) bool { return group.Site.Line == 0 })
	})
	text := j.must("commprof", "top", j.id)
	for _, line := range []string{
		`PROBABLY HUNG`, `MPI_Barrier +2 .* in main +2-3\n`, `polling MPI_Test +1 .* deadlock.c:\d+ in poll_for_neighbour +0\n`,
		`MPI_Recv +1 .* in wait_for_neighbour +1\n`,
	} {
		if !regexp.MustCompile(line).MatchString(text) || strings.Contains(text, "\x1b") {
			c.t.Errorf("no %s in\n%q", line, text)
		}
	}
	j.checkReportLeadsWithHang("2 ranks in MPI_Barrier, 1 rank in MPI_Recv, 1 rank in MPI_Test")
	if result := j.as("user2").run("commprof", "top", j.id); result.Status == 0 || !strings.Contains(result.Stderr, "you have no profile") {
		c.t.Errorf("a stranger got %+v", result)
	}
}

func (j job) checkReportLeadsWithHang(places string) {
	j.t.Helper()
	text := j.must("commprof", "report", j.id)
	verdict, _, _ := strings.Cut(text, "\n")
	report := rig.ParseReport(j.t, j.must("commprof", "report", j.id, "--format", "json"))
	if !strings.HasSuffix(verdict, "is probably hung [so far]") || !report.Hung ||
		len(report.Findings) != 1 || !strings.Contains(report.Findings[0].Text, places) {
		j.t.Errorf("%+v in\n%s", report.Findings, text)
	}
}

// deserted has node2's only rank leave before its first pulse. Open MPI would hold it in MPI_Finalize, so that is turned off.
func deserted(c cluster) {
	j := c.submit("OMPI_MCA_async_mpi_finalize=1 srun nice ./deadlock deserted", flag, "--nodes=2", "--ntasks=2")
	defer c.run("scancel", j.id)
	j.waitForOutput("started")
	c.eventually("rank 1 is gone", func() bool { return c.onNode("node2", "find /run/commprof -name '*.segment'") == "" })
	view := j.topShows("the hang", func(view live.View) bool { return view.Hung })
	if world := view.Worlds[0]; len(view.Silent) > 0 || world.Step != "0" ||
		len(world.Now) != 2 || world.Now[1].Activity != profile.Finished {
		c.t.Errorf("%+v", view)
	}
	j.checkReportLeadsWithHang("1 rank in MPI_Recv. 1 rank had ended")
}

func endsUnseen(c cluster) {
	j := c.submit("srun nice ./deadlock until-told; echo over; sleep 600", fourRanks(flag)...)
	defer c.run("scancel", j.id)
	j.topShows("all ranks", func(view live.View) bool { return len(view.Worlds) == 1 && view.Worlds[0].SeenRanks == 4 })
	restore := c.without("collector", "node2")
	c.must("touch", "told")
	j.waitForOutput("over")
	j.topShows("the silent node", func(view live.View) bool { return len(view.Silent) == 1 })
	restore()
	j.topShows("that nothing runs", func(view live.View) bool { return view.Phase == live.NoMPI && len(view.Silent) == 0 })
}

func noWordYet(c cluster) {
	restore := c.without("collector")
	j := c.submit("echo started; sleep 600", flag)
	defer c.run("scancel", j.id)
	j.waitForOutput("started")
	t := j.watch()
	t.shows("no word from its nodes yet")
	restore()
	t.shows("no MPI program")

	unprofiled := c.submit("echo started; sleep 600")
	unprofiled.waitForOutput("started")
	t = unprofiled.watch()
	t.shows("no word from its nodes yet")
	c.must("scancel", unprofiled.id)
	t.shows(`\x1b\[\?1049l.*you have no profile`)
}

func arrayID(c cluster) {
	j := c.submit("sleep 600", flag, "--array=1-3%1")
	defer c.run("scancel", j.id)
	c.eventually("top names the running task", func() bool {
		return strings.Contains(c.run("commprof", "top", j.id).Stderr, "is an array, now running "+j.id+"_1. ")
	})
}

func oneRankWorks(c cluster) {
	j := c.runUntilCancelled("one-works")
	view := j.topShows("twice as long a wait as a hang takes", func(view live.View) bool {
		if view.Hung {
			c.t.Fatalf("%+v", view)
		}
		return len(view.Worlds) == 1 && view.Worlds[0].Seconds > 20 && view.Worlds[0].SeenRanks == 4
	})
	if view.Worlds[0].LongWaiters != 3 {
		c.t.Errorf("%+v", view.Worlds[0])
	}
}

func healthyTwin(c cluster) {
	j := c.runUntilCancelled("healthy")
	view := j.topShows("the straggler, after longer than a hang takes", func(view live.View) bool {
		return len(view.Worlds) == 1 && view.Worlds[0].Seconds > 12 && view.Worlds[0].SeenRanks == 4 && len(view.Worlds[0].Stragglers) > 0
	})
	if world := view.Worlds[0]; view.Hung || world.Stragglers[0].Rank != 1 ||
		world.Calls[0].Name != "MPI_Barrier" || len(world.Timeline) < 10 {
		c.t.Errorf("%+v", world)
	}
	report := rig.ParseReport(c.t, j.must("commprof", "report", j.id, "--format", "json"))
	if world := rig.OnlyWorld(c.t, report); !report.Running || report.Complete ||
		world.MeasuredRanks != 4 || world.KilledRanks != 0 || world.Sites[0].Function != "main" {
		c.t.Errorf("%+v", report)
	}
	if text := j.must("commprof", "report", j.id, "--full"); !strings.Contains(text, "[so far]") ||
		strings.Contains(strings.ToLower(text), "killed") {
		c.t.Error(text)
	}

	rig.CheckContains(c.t, j.must("commprof", "pattern", j.id), "[so far]")
	rig.CheckContains(c.t, j.must("commprof", "place", j.id), "[so far]")

	c.must("commprof", "save", j.id, "-o", "saved")
	if text := c.must("commprof", "report", "saved"); !strings.Contains(text, "[so far]") {
		c.t.Error(text)
	}

	restore := c.strike("kill", "collector", "node2")
	j.topShows("the silent node", func(view live.View) bool { return len(view.Silent) == 1 && view.Silent[0].Node == "node2" })
	restore()
	j.topShows("it back", func(view live.View) bool { return len(view.Silent) == 0 && view.Worlds[0].SeenRanks == 4 })
	c.must("scancel", j.id)
	if report := j.report(); len(report.Partial) != 0 || rig.OnlyWorld(c.t, report).KilledRanks != 4 {
		c.t.Errorf("%+v", report)
	}
}

func beforeAndAfter(c cluster) {
	j := c.submit("until [ -e go-$SLURM_JOB_ID ]; do sleep 0.2; done", flag, "--hold")
	says := func(text string) {
		j.eventually("top says "+text, func() bool { return strings.Contains(j.run("commprof", "top", j.id).Stdout, text) })
	}
	says("is pending (JobHeldUser)")
	c.must("scontrol", "release", j.id)
	says("no MPI program")
	c.must("touch", "go-"+j.id)
	says("has ended. For its report: commprof report " + j.id)
	j.report()
	if view := j.topShows("the end", func(view live.View) bool {
		return view.Phase == live.Ended
	}); view.Name != "sbatch" || view.State != "COMPLETED" {
		c.t.Errorf("%+v", view)
	}
}

// withoutCollector stops the collectors, and sets a job's quota in the run directory.
func (c cluster) withoutCollector(jobLimit string) (restore func()) {
	c.t.Cleanup(func() { c.restart("collector") }) // or the later tests would have this quota
	restore = c.without("collector")
	line := `job_limit = "` + jobLimit + `"`
	c.changed("head", `sed -i '/^\[collector\]/a `+line+`' /etc/commprof/commprof.toml`,
		`sed -i '/^`+line+`/d' /etc/commprof/commprof.toml`)
	return restore
}

// overTheQuotaWithinAStep runs programs whose segments alone would take 90 MiB, with no step between them.
func overTheQuotaWithinAStep(c cluster) {
	const programs, limit = 40, 8 << 20
	restore := c.withoutCollector("8MiB")
	j := c.submit(fmt.Sprintf(`for _ in $(seq %d); do ./ring-mpich; done | grep -c 'ranks add up'
du --summarize --block-size=1 $%s`, programs, segment.DirectoryVariable), flag+"=trace")
	outcome := j.outcome()
	var ran, bytes int64
	_, _ = fmt.Sscan(j.output(), &ran, &bytes)
	if outcome != "COMPLETED|0:0" || ran != programs || bytes < segment.Size || bytes > limit {
		c.t.Errorf("%s:\n%s", outcome, j.output())
	}
	c.t.Logf("the job holds %d bytes", bytes)
	restore()
	report := j.report()
	if len(report.Worlds) != int(limit/segment.Size) || report.Complete {
		c.t.Errorf("%d worlds, complete is %v", len(report.Worlds), report.Complete)
	}
	rig.CheckExplains(c.t, report, "collector.job_limit")
}

// overTheQuota lets two ranks' segments pile up on each node, while no collector takes them.
func overTheQuota(c cluster) {
	restore := c.withoutCollector("5MiB")
	j := c.submit(srunOpenMPI+"; "+srunOpenMPI, fourRanks(flag)...)
	if outcome := j.outcome(); outcome != "COMPLETED|0:0" || j.output() != ringOutput+ringOutput {
		c.t.Errorf("%s:\n%s", outcome, j.output())
	}
	restore()
	report := j.report()
	if world := rig.OnlyWorld(c.t, report); world.MeasuredRanks != 4 || report.Complete {
		c.t.Errorf("%d ranks, complete is %v", world.MeasuredRanks, report.Complete)
	}
	rig.CheckExplains(c.t, report, "collector.job_limit")
}

// terminal is a pseudo-terminal with top running in it.
type terminal struct {
	cluster
	outer, inner *os.File
	command      *exec.Cmd
	shown        string
}

func (j job) watch() *terminal {
	t := &terminal{cluster: j.cluster}
	var err error
	t.outer, err = os.OpenFile("/dev/ptmx", os.O_RDWR|unix.O_NOCTTY, 0)
	t.check(err)
	t.check(unix.IoctlSetPointerInt(int(t.outer.Fd()), unix.TIOCSPTLCK, 0))
	number, err := unix.IoctlGetInt(int(t.outer.Fd()), unix.TIOCGPTN)
	t.check(err)
	t.inner, err = os.OpenFile(fmt.Sprint("/dev/pts/", number), os.O_RDWR|unix.O_NOCTTY, 0)
	t.check(err)
	t.resize(80, 24)
	words := j.exec([]string{"env", "TERM=xterm", "commprof", "top", j.id})
	// The shell outlives top, as a user's does. Otherwise the terminal would hang up.
	t.command = exec.Command("sh", append([]string{"-c", `trap : INT; "$@"; read -r line`, "sh"}, words...)...)
	t.command.Env, t.command.Stdin, t.command.Stdout, t.command.Stderr = append(os.Environ(),
		j.shell.Environment...), t.inner, t.inner, t.inner
	t.command.SysProcAttr = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	t.check(t.command.Start())
	j.t.Cleanup(func() { _, _, _ = t.outer.Close(), t.inner.Close(), t.command.Wait() })
	return t
}

func (t *terminal) check(err error) {
	t.t.Helper()
	if err != nil {
		t.t.Fatal(err)
	}
}

func (t *terminal) resize(columns, lines uint16) {
	t.check(unix.IoctlSetWinsize(int(t.inner.Fd()), unix.TIOCSWINSZ, &unix.Winsize{Col: columns, Row: lines}))
}

// shows waits for output that matches, and forgets all up to its end.
func (t *terminal) shows(pattern string) {
	t.t.Helper()
	t.eventually("the terminal shows "+pattern, func() bool {
		if ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(t.outer.Fd()), Events: unix.POLLIN}}, 0); ready > 0 {
			buffer := make([]byte, 1<<16)
			count, _ := t.outer.Read(buffer)
			t.shown += string(buffer[:max(count, 0)])
		}
		match := regexp.MustCompile(pattern).FindStringIndex(t.shown)
		if match != nil {
			t.shown = t.shown[match[1]:]
		}
		return match != nil
	})
}

func (t *terminal) isRestored() {
	t.t.Helper()
	t.shows(`\x1b\[\?25h\x1b\[\?1049lJob`)
	if state, err := unix.IoctlGetTermios(int(t.outer.Fd()), unix.TCGETS); err != nil || state.Lflag&unix.ECHO == 0 {
		t.t.Errorf("echo is off: %v", err)
	}
}

func inATerminal(c cluster) {
	j := c.runUntilCancelled("healthy")
	j.topShows("the program", func(view live.View) bool { return view.Phase == live.Running })
	for _, key := range []string{"q", "\x03"} {
		t := j.watch()
		t.shows(`\x1b\[\?1049h`)
		t.shows(`(?s)\x1b\[HJob.*?MPI_Barrier.*?q quits`)
		t.resize(40, 10)
		t.shows(`\x1b\[H([^\x1b]{0,42}\x1b\[K\r+\n){9}q quits`)
		_, err := t.outer.WriteString(key)
		t.check(err)
		t.isRestored()
	}
	t := j.watch()
	t.shows("q quits")
	c.must("scancel", j.id)
	t.isRestored()
	t.shows("has ended")
}
