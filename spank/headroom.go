package main

import (
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"

	"golang.org/x/sys/unix"
)

// privateBytes covers what the probe takes inside a rank, which no one else can be charged for: its tables, the pages of MPI's
// that it changes, and their page tables.
const privateBytes = 2 << 20

// The limits of v2, and that of v1. The limit on swap is left alone: under v2 it is apart, and under v1 Slurm fails a step
// if it finds the two in another order than it left them. There the kernel refuses a limit above that on memory and swap.
var limitFiles = []string{"memory.max", "memory.high", "memory.limit_in_bytes"}

// headroom keeps the memory limits of a job and its steps above Slurm's, by privateBytes for each profiled rank.
type headroom struct {
	reserve func(bytes int64) error // counts the whole of it against the quotas
	changes int                     // inotify
	mutex   sync.Mutex
	ranks   crowd
	limits  map[string]*limit // by path; nil once they are given back
}

type limit struct {
	slurms, written int64
	ranks           crowd
}

type crowd struct {
	processes []int
	most      int // that have run at once; to lower a limit could kill
}

func (c crowd) with(rank int) crowd {
	others := slices.DeleteFunc(slices.Clone(c.processes), func(other int) bool { return other == rank || unix.Kill(other, 0) != nil })
	return crowd{append(others, rank), max(c.most, len(others)+1)}
}

func newHeadroom(reserve func(bytes int64) error) *headroom {
	h := &headroom{reserve: reserve, limits: map[string]*limit{}}
	h.changes, _ = unix.InotifyInit1(unix.IN_CLOEXEC) // without it, the next rank restores the limits
	return h
}

// add makes room for a rank in each of its cgroups, of which the first is the job's. After an error, the rank must not be profiled.
func (h *headroom) add(rank int, cgroups []string) error {
	var paths []string
	for _, cgroup := range cgroups {
		for _, name := range limitFiles {
			if _, isSet := readLimit(filepath.Join(cgroup, name)); isSet {
				paths = append(paths, filepath.Join(cgroup, name))
			}
		}
	}
	if len(paths) == 0 {
		return nil
	}
	h.mutex.Lock()
	defer h.mutex.Unlock()
	if h.limits == nil {
		return errors.New("the job has no profiled step")
	}
	ranks := h.ranks.with(rank)
	if ranks.most > h.ranks.most {
		if err := h.reserve(int64(ranks.most) * privateBytes); err != nil {
			return err
		}
	}
	h.ranks = ranks
	for _, path := range paths {
		if h.limits[path] == nil {
			h.forgetEnded()
			h.limits[path] = &limit{}
			if filepath.Dir(path) == cgroups[0] {
				_, _ = unix.InotifyAddWatch(h.changes, path, unix.IN_MODIFY)
			}
		}
		l := h.limits[path]
		l.ranks = l.ranks.with(rank)
		l.raise(path)
	}
	return nil
}

// giveBack returns to Slurm's limits once no profiled step is left, as the quotas then stop counting the difference.
func (h *headroom) giveBack() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for path, l := range h.limits {
		l.ranks = crowd{}
		l.raise(path)
	}
	h.limits = nil
}

func (h *headroom) forgetEnded() {
	maps.DeleteFunc(h.limits, func(path string, _ *limit) bool { return unix.Access(path, unix.F_OK) != nil })
}

// watch raises the limits again whenever Slurm has written the job's, as it does at the start of each step.
func (h *headroom) watch() {
	for events := make([]byte, 4096); ; h.restore() {
		if _, err := unix.Read(h.changes, events); err != nil && !errors.Is(err, unix.EINTR) {
			return
		}
	}
}

func (h *headroom) restore() {
	h.mutex.Lock()
	defer h.mutex.Unlock()
	for path, l := range h.limits {
		l.raise(path)
	}
}

// raise takes any value that it did not write for Slurm's.
func (l *limit) raise(path string) {
	now, isSet := readLimit(path)
	if now != l.written {
		l.slurms, l.written = now, now
	}
	wanted := l.slurms + int64(l.ranks.most)*privateBytes
	if isSet && wanted != now && writeControl(path, fmt.Sprint(wanted)) == nil {
		l.written = wanted
	}
}

func readLimit(path string) (bytes int64, isSet bool) {
	const unlimited = 1 << 62 // v1 has a large number where v2 has "max"
	text, _ := os.ReadFile(path)
	bytes, err := strconv.ParseInt(strings.TrimSpace(string(text)), 10, 64)
	return bytes, err == nil && bytes < unlimited
}
