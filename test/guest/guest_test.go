// Package guest_test runs jobs in a virtual machine that has what namespaces cannot give: systemd, and Slurm's cgroup plugins.
// The tests run on the host, one at a time, and share one boot. They leave the guest as they found it.
package guest_test

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"commprof/test/rig"
)

// patience bounds each command and each wait. Emulation on a busy machine can be a hundred times slower than the real thing.
const patience = 10 * time.Minute

// notPermitted is ctl's status on a machine that cannot have a guest.
const notPermitted = 77

func ctl() string { return rig.Path("test", "guest", "ctl") }

func isUp() bool { return exec.Command(ctl(), "is-up").Run() == nil }

// TestMain leaves alone a guest that was started by hand.
func TestMain(m *testing.M) {
	if !isUp() {
		defer func() { _ = exec.Command(ctl(), "down").Run() }()
	}
	m.Run()
}

var boot = sync.OnceValue(func() error {
	if isUp() {
		return nil
	}
	if said, err := exec.Command(ctl(), "up").CombinedOutput(); err != nil {
		return fmt.Errorf("%s%w", said, err)
	}
	return nil
})

// guest is the running machine, as seen by one test and one user.
type guest struct {
	t      *testing.T
	shell  rig.Shell // on the host
	folder string    // which the guest sees as /host
	user   string
	since  int // the journal's length when the test began
}

// enter boots the guest if no test has yet. If the test fails, it shows what the journal gained meanwhile.
func enter(t *testing.T) guest {
	err := boot()
	if exit, exited := errors.AsType[*exec.ExitError](err); exited && exit.ExitCode() == notPermitted {
		t.Skip(err)
	}
	rig.Check(t, err)
	g := guest{t: t, shell: rig.NewShell(t), user: "user1"}
	g.shell.Timeout = patience
	g.folder = strings.TrimSpace(g.shell.Must(ctl(), "folder"))
	g.since = len(g.news())
	t.Cleanup(func() {
		g.run("scancel", "--me")
		if t.Failed() {
			t.Log("the journal:\n" + g.news())
		}
	})
	return g
}

// news returns what the journal has gained during the test.
func (g guest) news() string {
	content, _ := os.ReadFile(filepath.Join(g.folder, "journal"))
	return string(content[g.since:])
}

func (g guest) as(user string) guest {
	g.user = user
	return g
}

func (g guest) exec(words []string) []string {
	return slices.Concat([]string{ctl(), "exec", "-u", g.user}, words)
}

func (g guest) run(words ...string) rig.Result {
	g.t.Helper()
	return g.shell.Run(g.exec(words)...)
}

func (g guest) must(words ...string) string {
	g.t.Helper()
	return g.shell.Must(g.exec(words)...)
}

// asRoot runs a shell command.
func (g guest) asRoot(script string) string {
	g.t.Helper()
	return strings.TrimSpace(g.as("root").must("sh", "-ec", script))
}

// install copies a program from the host into the user's home.
func (g guest) install(name, from string) {
	g.t.Helper()
	g.shell.Must("install", from, filepath.Join(g.folder, "parcel"))
	g.must("install", "/host/parcel", name)
}

// build compiles a program of test/apps with Open MPI, and installs it under its name without ".c".
func (g guest) build(source string) {
	g.t.Helper()
	name := strings.TrimSuffix(source, ".c")
	g.install(name, rig.OpenMPI().Build(g.shell, name, rig.App(source)))
}

func (g guest) eventually(what string, holds func() bool) {
	g.t.Helper()
	rig.Eventually(g.t, patience, what, holds)
}

// job is a submitted job.
type job struct {
	guest
	id string
}

// submit gives sbatch a script and options.
func (g guest) submit(script string, options ...string) job {
	g.t.Helper()
	g.install("script", g.shell.Write("script", "#!/bin/bash\n"+script+"\n"))
	j := job{g, strings.TrimSpace(g.must(slices.Concat([]string{"sbatch", "--parsable"}, options, []string{"script"})...))}
	g.t.Cleanup(func() {
		if g.t.Failed() {
			g.t.Logf("job %s printed:\n%s", j.id, j.output())
		}
	})
	return j
}

func (j job) output() string { return j.run("cat", "slurm-"+j.id+".out").Stdout }

func (j job) waitForOutput(text string) {
	j.t.Helper()
	j.eventually(fmt.Sprintf("job %s prints %q", j.id, text), func() bool { return strings.Contains(j.output(), text) })
}

// outcome waits for the job to end, and returns its state and exit code, such as "COMPLETED|0:0".
func (j job) outcome() (outcome string) {
	j.t.Helper()
	j.eventually("job "+j.id+" ends", func() bool {
		outcome = strings.TrimSpace(j.run("sacct", "-nPX", "-j", j.id, "-o", "State,ExitCode,End").Stdout)
		return outcome != "" && !strings.HasSuffix(outcome, "Unknown")
	})
	return outcome[:strings.LastIndexByte(outcome, '|')]
}

// mail waits for the job's mail. That asks nothing of the guest, and so takes no time from the job.
func (j job) mail() rig.Mail {
	j.t.Helper()
	var mails []rig.Mail
	j.eventually("job "+j.id+" has its mail", func() bool {
		mails = slices.DeleteFunc(rig.Cluster{Shell: j.shell, Scratch: j.folder}.Mails(), func(mail rig.Mail) bool {
			return !strings.Contains(mail.Subject, "Job "+j.id+" ")
		})
		return len(mails) > 0
	})
	return mails[0]
}

// report waits for the job's mail, and then asks for its report.
func (j job) report() rig.Report {
	j.t.Helper()
	j.mail()
	return rig.ParseReport(j.t, j.must("commprof", "report", j.id, "--format", "json"))
}
