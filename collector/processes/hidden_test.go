package processes

import (
	"os"
	"os/exec"
	"syscall"
	"testing"

	"commprof/test/rig"
)

// Since Linux 5.8 and systemd 247 the collector's unit has a /proc of its own. Before them, it has the node's.
func TestRootSeesThroughHidepidWithoutTheRightToTrace(t *testing.T) {
	if os.Getpid() != 1 {
		shell := rig.NewShell(t)
		if os.Geteuid() != 0 || shell.Run("unshare", "--pid", "--fork", "--mount-proc", "true").Status != 0 {
			t.Skip("a /proc of its own needs root, and namespaces")
		}
		const confine = `mount -o remount,hidepid=2,gid=61000 /proc; exec setpriv --bounding-set=-sys_ptrace "$0" "$1"`
		shell.Must("unshare", "--pid", "--fork", "--mount-proc", "sh", "-ec", confine, os.Args[0], "-test.run="+t.Name())
		return
	}
	other := exec.Command("sleep", "infinity") // it ends with the namespace
	other.Dir, other.SysProcAttr = "/", &syscall.SysProcAttr{Credential: &syscall.Credential{Uid: 61001, Gid: 61001}}
	rig.Check(t, other.Start())
	_, before := stateOf(other.Process.Pid)
	rig.Check(t, SeeAll())
	if _, after := stateOf(other.Process.Pid); before || !after {
		t.Errorf("seen before: %v, and after: %v", before, after)
	}
}
