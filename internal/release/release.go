// Package release says which commprof this is, and where its other files lie.
package release

import (
	_ "embed" // for the version, which the packaging reads too
	"os"
	"path/filepath"
	"strings"
)

// PluginName is the file that plugstack.conf names, in LibraryFolder.
const PluginName = "spank_commprof.so"

// StepProgram is the plugin's Go half, which lies beside it.
const StepProgram = "commprof-step"

//go:embed VERSION
var version string

// commit is set by the linker, as the Makefile tells it.
var commit = "unknown"

// Commit names the source that this was built from. It ends in "-dirty" if that had uncommitted changes.
func Commit() string { return commit }

// Version is the release's number.
func Version() string { return strings.TrimSpace(version) }

// LibraryFolder is found from the command itself, so an installation can be moved.
func LibraryFolder() (string, error) {
	self, err := os.Executable()
	return filepath.Join(filepath.Dir(self), "..", "lib", "commprof"), err
}
