package setup

import (
	"os"
	"path/filepath"
	"testing"

	"commprof/internal/config"
	"commprof/test/rig"
)

func TestTheConfigurationAsItWasIsKept(t *testing.T) {
	folder := t.TempDir()
	s := &site{oldText: "old", text: "new", settings: config.Defaults()}
	s.Path = filepath.Join(folder, "commprof.toml")
	rig.Check(t, s.fileChanges(t.Context())[0].apply(t.Context()))
	for name, want := range map[string]string{"commprof.toml": "new", "commprof.earlier-1.toml": "old"} {
		if got, err := os.ReadFile(filepath.Join(folder, name)); string(got) != want {
			t.Errorf("%s: %q, %v", name, got, err)
		}
	}
}
