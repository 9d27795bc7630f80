package cgroup

import (
	"os"
	"path/filepath"
	"testing"
)

func TestAFrozenCgroupIsSeen(t *testing.T) {
	for cgroups, c := range map[string]struct{ file, frozen, thawed string }{
		"0::/job_7/task_0\n":             {"job_7/task_0/cgroup.events", "populated 1\nfrozen 1\n", "populated 1\nfrozen 0\n"},
		"5:freezer:/job_7\n0::/slurmd\n": {"freezer/job_7/freezer.state", "FROZEN\n", "THAWED\n"},
	} {
		root := t.TempDir()
		path := filepath.Join(root, c.file)
		for content, want := range map[string]bool{c.frozen: true, c.thawed: false} {
			if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(content), 0o600) != nil ||
				IsFrozen(Freezer([]byte(cgroups), root)) != want {
				t.Errorf("%q with %q", cgroups, content)
			}
		}
	}
}
