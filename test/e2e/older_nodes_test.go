package e2e_test

import (
	"fmt"
	gobuild "go/build"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/internal/store"
	"commprof/test/rig"
)

// earlierCommits lists the commits that made the fixtures before today's schema, oldest first.
func earlierCommits(t *testing.T) (commits []string) {
	for schema := 1; schema < store.SchemaVersion(); schema++ {
		files, _ := filepath.Glob(rig.Path("test", "compatibility", "testdata", fmt.Sprint("schema-", schema, "-*"), "commit"))
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			commits = append(commits, strings.TrimSpace(string(text)))
		}
	}
	return commits
}

// buildPrevious builds the newest earlier commit that git's history has, and returns its checkout.
func buildPrevious(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("the earlier build is made from git's history, and there is no git")
	}
	shell, top := rig.NewShell(t), filepath.Clean(rig.Path())
	var found bool
	for _, commit := range slices.Backward(earlierCommits(t)) {
		if found = shell.Run("git", "-c", "safe.directory="+top, "-C", top, "archive", "-o", filepath.Join(shell.Folder, "tar"), commit).Status == 0; found {
			t.Log("the earlier build is", commit)
			break
		}
	}
	if !found {
		t.Skip("this checkout's history has none of the earlier builds")
	}
	shell.Must("tar", "xf", "tar")
	// It can take longer than the shell allows.
	build := exec.CommandContext(t.Context(), "make", "-C", shell.Folder, "build")
	build.Env = append(build.Environ(), "MAKEFLAGS=", "PATH="+os.Getenv("PATH")+":"+filepath.Join(gobuild.Default.GOROOT, "bin"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return shell.Folder
}

// In the middle of an upgrade, node1 still has the earlier plugin, probe, collector, command and configuration.
func TestNodesOneVersionBehind(t *testing.T) {
	c := startCluster(t)
	previous := filepath.Join(c.folder, "previous")
	checkout := buildPrevious(t)
	c.shell.Must("cp", "-r", filepath.Join(checkout, "build"), previous)
	c.shell.Must("cp", filepath.Join(checkout, "test", "cluster", "etc", "commprof", "commprof.toml"), previous)
	c.shell.Must("chmod", "-R", "a+rX", previous)
	c.shell.Must(ctl(), "stop", "collector", "node1")
	c.onNode("node1", "mount --bind "+previous+" "+filepath.Join(c.folder, "install")+"; ! cmp -s $(command -v commprof) "+rig.Commprof())
	c.onNode("node1", "mount --bind "+previous+"/commprof.toml /etc/commprof/commprof.toml")
	c.shell.Must(ctl(), "start", "collector", "node1")
	commands := c.onNode("node1", "commprof --help")
	has := func(command string) bool { return strings.Contains(commands, "\n  "+command+" ") }

	for _, nodes := range []string{"node1", "node1,node2"} {
		j := c.submit(srunOpenMPI, flag, "--ntasks=2", "--nodelist="+nodes)
		report := j.report()
		if len(report.Worlds) != 1 || !report.Complete || len(report.Worlds[0].Matrix) != 2 || report.Worlds[0].Matrix[1].Bytes != 20000 {
			t.Errorf("on %s: %+v", nodes, report)
		}
		c.eventually("job "+j.id+" is mailed", func() bool {
			return slices.ContainsFunc(c.rig().Mails(), func(mail rig.Mail) bool { return strings.Contains(mail.Subject, "Job "+j.id+" ") })
		})
		if said := c.onNode("node1", "commprof report "+j.id); !strings.Contains(said, "ring-openmpi") {
			t.Errorf("the earlier command says:\n%s", said)
		}
	}
	if has("jobs") {
		c.onNode("node1", "commprof jobs --all")
	}
	if has("top") {
		hung := c.submit(srunOpenMPI+" hang", flag, "--ntasks=2", "--nodelist=node1")
		c.eventually("the earlier collector's pulse shows", func() bool { return strings.Contains(c.run("commprof", "top", hung.id).Stdout, "MPI_Recv") })
		c.must("scancel", hung.id)
	}
	if log := c.onNode("head", "cat ../../log/collector-node1.log"); strings.Contains(log, "level=ERROR") || strings.Contains(log, "denied") {
		t.Error(log)
	}
}
