package segment

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
)

// freezerOf takes a process's list of cgroups, and gives the file that says whether it is frozen. Slurm suspends a job so under
// proctrack/cgroup, and the process then only seems to sleep.
func freezerOf(cgroups []byte, root string) (path string) {
	for line := range strings.Lines(string(cgroups)) {
		_, rest, _ := strings.Cut(strings.TrimSpace(line), ":")
		switch controllers, group, _ := strings.Cut(rest, ":"); {
		case !filepath.IsLocal("." + group): // of another namespace
		case controllers == "freezer":
			return filepath.Join(root, "freezer", group, "freezer.state")
		case controllers == "":
			path = filepath.Join(root, group, "cgroup.events")
		}
	}
	return path
}

func isFrozen(freezer string) bool {
	state, _ := os.ReadFile(freezer) // a process may have no such file
	return bytes.Contains(state, []byte("frozen 1")) || bytes.HasPrefix(state, []byte("FROZEN"))
}
