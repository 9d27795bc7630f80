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

	"commprof/store"
	"commprof/test/rig"
)

// release is the build that made a fixture of test/compatibility.
type release struct {
	schema int
	commit string
}

// releases lists them oldest first.
func releases(t *testing.T) (all []release) {
	for schema := 1; schema <= store.SchemaVersion(); schema++ {
		files, _ := filepath.Glob(rig.Path("test", "compatibility", "testdata", fmt.Sprint("schema-", schema, "-*"), "commit"))
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			all = append(all, release{schema, strings.TrimSpace(string(text))})
		}
	}
	return all
}

// build makes the release from git's history, and returns its checkout.
func (r release) build(t *testing.T) string {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("the earlier build is made from git's history, and there is no git")
	}
	shell, top := rig.NewShell(t), filepath.Clean(rig.Path())
	if result := shell.Run("git", "-c", "safe.directory="+top, "-C", top, "archive",
		"-o", filepath.Join(shell.Folder, "tar"), r.commit); result.Status != 0 {
		t.Skipf("this checkout's history lacks %s: %s", r.commit, result.Stderr)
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

// The newest release may have today's schema, and the schema before it may never have been released, so three are run.
func TestNodesOneVersionBehind(t *testing.T) {
	all := releases(t)
	for _, r := range all[len(all)-3:] {
		t.Run(r.commit[:7], func(t *testing.T) { olderNode(t, r) })
	}
}

// In the middle of an upgrade, node1 still has the earlier plugin, probe, collector, command and configuration.
func olderNode(t *testing.T, r release) {
	checkout := r.build(t)
	c := startCluster(t)
	c.as("root").reopen()
	previous := filepath.Join(c.folder, "previous")
	c.shell.Must("cp", "-r", filepath.Join(checkout, "build"), previous)
	c.shell.Must("cp", filepath.Join(checkout, "test", "cluster", "etc", "commprof", "commprof.toml"), previous)
	c.shell.Must("chmod", "-R", "a+rX", previous)
	c.shell.Must(ctl(), "stop", "collector", "node1")
	c.onNode("node1", "mount --bind "+previous+" "+filepath.Join(c.folder, "install")+"; ! cmp -s $(command -v commprof) "+rig.Commprof())
	c.onNode("node1", "mount --bind "+previous+"/commprof.toml /etc/commprof/commprof.toml")
	c.shell.Must(ctl(), "start", "collector", "node1")

	for _, nodes := range []string{"node1", "node1,node2"} {
		j := c.submit(srunOpenMPI+" 0 --token="+password, flag, "--ntasks=2", "--nodelist="+nodes)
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
	if c.checkTable("commprof_run_chunk") == 0 {
		t.Error("no profile is stored")
	}
	if r.schema > 1 { // the first release had neither jobs nor top
		rig.CheckContains(t, c.onNode("node1", "commprof jobs --all"), "user1")
		hung := c.submit(srunOpenMPI+" hang", flag, "--ntasks=2", "--nodelist=node1")
		c.eventually("the earlier collector's pulse shows", func() bool {
			return strings.Contains(c.run("commprof", "top", hung.id).Stdout, "MPI_Recv")
		})
		c.must("scancel", hung.id)
	}
	if log := c.onNode("head", "cat ../../log/collector-node1.log"); strings.Contains(log, "level=ERROR") ||
		strings.Contains(log, "denied") {
		t.Error(log)
	}
}
