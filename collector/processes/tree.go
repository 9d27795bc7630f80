package processes

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"github.com/prometheus/procfs"
)

// mostProcesses bounds the work that a job can make of one look.
const mostProcesses = 4096

// state changes when a process runs another program or loads a library, as the size of its address space then does.
type state struct {
	pid           int
	user, group   uint32
	name          string
	started, size uint64
}

func stateOf(pid int) (state, bool) {
	process, err := procfs.NewProc(pid)
	if err != nil {
		return state{}, false
	}
	stat, err := process.Stat()
	folder, gone := os.Stat(fmt.Sprint("/proc/", pid))
	if err != nil || gone != nil {
		return state{}, false
	}
	owner, _ := folder.Sys().(*syscall.Stat_t)
	return state{pid, owner.Uid, owner.Gid, stat.Comm, stat.Starttime, uint64(stat.VSize)}, true
}

// tree remembers the descendants of some processes, since finding them takes a file for every thread.
type tree struct {
	roots, members []int
	newest         string // the node's latest process id at that time
	isThorough     bool   // it went through all the threads of ranks
	looks          int
}

func (t *tree) descendants(roots []int, ranks map[int]int) []int {
	load, _ := os.ReadFile("/proc/loadavg")
	newest := string(load[strings.LastIndexByte(string(load), ' ')+1:])
	// Ranks' other threads seldom start a program, and where ranks are many they would be most of the cost.
	const ranksPerLook = 16
	t.looks++
	isThorough := t.looks%(1+len(ranks)/ranksPerLook) == 0
	if newest == t.newest && slices.Equal(roots, t.roots) && (t.isThorough || !isThorough) {
		return t.members
	}
	all := slices.Clone(roots)
	for next := 0; next < len(all) && len(all) < mostProcesses; next++ {
		if _, isRank := ranks[all[next]]; isRank && !isThorough {
			all = append(all, listed(fmt.Sprintf("/proc/%d/task/%[1]d/children", all[next]))...)
		} else {
			all = append(all, children(all[next])...)
		}
	}
	*t = tree{roots, all[len(roots):min(len(all), len(roots)+mostProcesses)], newest, isThorough, t.looks}
	return t.members
}

func children(parent int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", parent))
	for _, list := range lists {
		pids = append(pids, listed(list)...)
	}
	return pids
}

func listed(path string) (pids []int) {
	content, _ := os.ReadFile(path) // the thread may have ended
	for word := range strings.FieldsSeq(string(content)) {
		if pid, err := strconv.Atoi(word); err == nil {
			pids = append(pids, pid)
		}
	}
	return pids
}
