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

// buildPrevious builds the commit that made the last fixture before today's schema, and returns its build folder.
func buildPrevious(t *testing.T) string {
	var commit string
	for schema := 1; schema < store.SchemaVersion(); schema++ {
		files, _ := filepath.Glob(rig.Path("test", "compatibility", "testdata", fmt.Sprint("schema-", schema, "-*"), "commit"))
		for _, file := range files {
			text, _ := os.ReadFile(file)
			commit = strings.TrimSpace(string(text))
		}
	}
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("the earlier build is made from git's history, and there is no git")
	}
	shell, top := rig.NewShell(t), filepath.Clean(rig.Path())
	if result := shell.Run("git", "-c", "safe.directory="+top, "-C", top, "archive", "-o", filepath.Join(shell.Folder, "tar"), commit); result.Status != 0 {
		t.Skipf("this checkout's history lacks the earlier build, %s: %s", commit, result.Stderr)
	}
	shell.Must("tar", "xf", "tar")
	// It can take longer than the shell allows.
	build := exec.CommandContext(t.Context(), "make", "-C", shell.Folder, "build")
	build.Env = append(build.Environ(), "MAKEFLAGS=", "PATH="+os.Getenv("PATH")+":"+filepath.Join(gobuild.Default.GOROOT, "bin"))
	if output, err := build.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return filepath.Join(shell.Folder, "build")
}

// In the middle of an upgrade, node1 still has the earlier plugin, probe, collector and command.
func TestNodesOneVersionBehind(t *testing.T) {
	c := startCluster(t)
	previous := filepath.Join(c.folder, "previous")
	c.shell.Must("cp", "-r", buildPrevious(t), previous)
	c.shell.Must("chmod", "-R", "a+rX", previous)
	c.shell.Must(ctl(), "stop", "collector", "node1")
	c.onNode("node1", "mount --bind "+previous+" "+filepath.Join(c.folder, "install")+"; ! cmp -s $(command -v commprof) "+rig.Commprof())
	c.shell.Must(ctl(), "start", "collector", "node1")

	for _, nodes := range []string{"node1", "node1,node2"} {
		j := c.submit(srunOpenMPI, flag, "--ntasks=2", "--nodelist="+nodes)
		report := j.report()
		if len(report.Worlds) != 1 || !report.Complete || len(report.Worlds[0].Matrix) != 2 || report.Worlds[0].Matrix[1].Bytes != 20000 {
			t.Errorf("on %s: %+v", nodes, report)
		}
		c.eventually("job "+j.id+" is mailed", func() bool {
			return slices.ContainsFunc(c.rig().Mails(), func(mail rig.Mail) bool { return strings.Contains(mail.Subject, "Job "+j.id+" ") })
		})
		if said := c.onNode("node1", "commprof report "+j.id+"; commprof jobs --all"); !strings.Contains(said, "ring-openmpi") {
			t.Errorf("the earlier command says:\n%s", said)
		}
	}
	hung := c.submit(srunOpenMPI+" hang", flag, "--ntasks=2", "--nodelist=node1")
	c.eventually("the earlier collector's pulse shows", func() bool { return strings.Contains(c.run("commprof", "top", hung.id).Stdout, "MPI_Recv") })
	c.must("scancel", hung.id)
	if log := c.onNode("head", "cat ../../log/collector-node1.log"); strings.Contains(log, "level=ERROR") || strings.Contains(log, "denied") {
		t.Error(log)
	}
}
