package packages

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"syscall"
	"testing"
	"time"

	"commprof/test/rig"
)

// siteVariable names the folder that keeps the Debian root. `make test-packages` sets it.
const siteVariable = "COMMPROF_TEST_SITE"

const head, login, node = "head", "login1", "node1"

// site is three booted hosts. They see share/ as /srv.
type site struct {
	rig.Shell
	pid      string // of the process that holds their namespaces
	packages string // the folder that commands run in
	guide    []*block
}

func slowShell(t *testing.T) rig.Shell {
	if os.Getenv(siteVariable) == "" {
		t.Skip("this is slow, and needs root and dist/; `make test-packages` runs it")
	}
	return buildShell(t)
}

func bootSite(shell rig.Shell) site {
	t := shell.T
	boot := exec.Command(rig.Path("test", "packages", "boot"), filepath.Join(os.Getenv(siteVariable), "root"), shell.Folder)
	boot.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGTERM}
	boot.Stderr = os.Stderr
	output, err := boot.StdoutPipe()
	if err == nil {
		err = boot.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = boot.Process.Signal(syscall.SIGTERM)
		_ = boot.Wait()
	})
	if line, _ := bufio.NewReader(output).ReadString('\n'); line != "ready\n" {
		t.Fatalf("the site did not boot: %s%s", line, shell.Run("sh", "-c", "tail *.log").Stdout)
	}
	return site{Shell: shell, pid: strings.TrimSpace(shell.Must("cat", "pid")), packages: "/srv/first", guide: readGuide(shell)}
}

// stage is a step of one story, so the first that fails ends it.
func (s site) stage(name string, work func(site)) {
	outer, _ := s.T.(*testing.T)
	passed := outer.Run(name, func(t *testing.T) {
		s.T = t
		t.Cleanup(func() {
			if t.Failed() {
				for _, host := range []string{head, node} {
					t.Log(s.try(host, "journalctl --lines 30 --unit 'commprof*'").Stdout)
				}
			}
		})
		work(s)
	})
	if !passed {
		outer.FailNow()
	}
}

func (s site) words(host, script string) []string {
	namespaces := "/proc/" + s.pid + "/ns/"
	return []string{
		"nsenter", "--mount=" + namespaces + "mnt", "--pid=" + namespaces + "pid_for_children",
		"/media/site", "on", host, "bash", "-ec", "cd " + s.packages + "\n" + script,
	}
}

// on runs a script as root.
func (s site) on(host, script string) string {
	s.T.Helper()
	return strings.TrimSpace(s.Must(s.words(host, script)...))
}

func (s site) try(host, script string) rig.Result { return s.Run(s.words(host, script)...) }

func asUser(script string) string {
	return "runuser --login alice --command 'bash -e' <<'SCRIPT'\n" + script + "\nSCRIPT"
}

func (s site) await(host, script string) string {
	s.T.Helper()
	for deadline := time.Now().Add(90 * time.Second); time.Now().Before(deadline); time.Sleep(300 * time.Millisecond) {
		if result := s.try(host, script); result.Status == 0 {
			return result.Stdout
		}
	}
	return s.on(host, script)
}

func (s site) submit(options string) string {
	s.T.Helper()
	return s.on(login, asUser("sbatch --parsable --profile-comm --ntasks=4 "+options))
}

// reported waits for a job's mail, and checks the traffic that ring.c states. Its name for a call site needs the file in a closed home.
func (s site) reported(job string) {
	s.T.Helper()
	s.T.Log(strings.TrimSpace(s.await(head, "grep -E '^Subject: .*[Jj]ob.?"+job+"[^0-9]' /var/mail/alice")))
	expect(s.T, s.on(login, asUser("commprof report "+job)), "MPI_Send", "ring.c")
	expect(s.T, s.on(login, asUser("commprof pattern "+job)), "ring")
}

// block is a shell block of the admin guide.
type block struct {
	headings, script string // the headings as "Chapter / Section"
	ran              bool
}

func readGuide(shell rig.Shell) (blocks []*block) {
	var chapter, section string
	page := shell.Must("cat", rig.Path("docs", "installing.md"))
	for _, match := range regexp.MustCompile("(?m)^(###?) (.*)$|^```sh\n((?s).*?)```").FindAllStringSubmatch(page, -1) {
		switch match[1] {
		case "##":
			chapter, section = match[2], ""
		case "###":
			section = " / " + match[2]
		default:
			blocks = append(blocks, &block{headings: chapter + section, script: match[3]})
		}
	}
	return blocks
}

// follow runs the blocks whose headings match, word for word, on the hosts that their first lines name. It returns all that they print.
func (s site) follow(headings string) (said string) {
	s.T.Helper()
	places := map[string][]string{
		"the server's host": {head}, "the database's host": {head}, "each compute node": {node}, "each login node": {login},
		"each compute and login node": {node, login}, "every host": {head, node, login}, "a login node, as a user": {login},
	}
	for _, b := range s.guide {
		if !regexp.MustCompile("^(" + headings + ")$").MatchString(b.headings) {
			continue
		}
		place, _, _ := strings.Cut(strings.TrimPrefix(b.script, "# On "), "\n")
		script := b.script
		if strings.HasSuffix(place, "as a user") {
			script = asUser(script)
		}
		for _, host := range places[place] {
			said += s.on(host, "exec 2>&1\n"+script) + "\n"
			b.ran = true
		}
	}
	return said
}
