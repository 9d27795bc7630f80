package processes

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/prometheus/procfs"
)

// mostProcesses bounds the work that a job can make of one look.
const mostProcesses = 4096

// identity changes when a process runs another program, or its id is reused.
type identity struct {
	pid     int
	started uint64
	name    string
}

func identify(pid int) (identity, error) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return identity{}, err
	}
	stat, err := process.Stat()
	return identity{pid, stat.Starttime, stat.Comm}, err
}

// IsNamed reports whether a process runs the program of that name. An id from another namespace may be anyone's here.
func IsNamed(pid int, name string) bool {
	found, err := identify(pid)
	return err == nil && found.name == name
}

// descendants leaves out the skipped processes, and all that they started.
func descendants(parents []int, skipped map[int]bool) []identity {
	var found []identity
	for ; len(parents) > 0; parents = parents[1:] {
		for _, pid := range children(parents[0]) {
			if skipped[pid] || len(found) == mostProcesses {
				continue
			}
			if child, err := identify(pid); err == nil {
				found, parents = append(found, child), append(parents, pid)
			}
		}
	}
	return found
}

func children(parent int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		content, _ := os.ReadFile(list) // the thread may have ended
		for word := range strings.FieldsSeq(string(content)) {
			if pid, err := strconv.Atoi(word); err == nil {
				pids = append(pids, pid)
			}
		}
	}
	return pids
}
