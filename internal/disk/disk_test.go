package disk_test

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"testing"

	"commprof/internal/disk"
	"commprof/test/rig"
)

func TestOnlyAFolderOfOursIsRestricted(t *testing.T) {
	for entry, want := range map[string]fs.FileMode{"ours": 0o711, ".hidden": 0o711, "slurmd": 0o755} {
		folder := t.TempDir()
		rig.Check(t, errors.Join(os.Chmod(folder, 0o755), os.WriteFile(filepath.Join(folder, entry), nil, 0o600)))
		disk.Restrict(folder, 0o711, func(name string) bool { return name == "ours" })
		info, err := os.Stat(folder)
		if rig.Check(t, err); info.Mode().Perm() != want {
			t.Errorf("a folder with %s has the mode %o", entry, info.Mode().Perm())
		}
	}
}
