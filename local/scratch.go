package local

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"commprof/internal/release"
	"commprof/probe/preload"
)

// scratch is a private folder on this node for the ranks' segments.
type scratch struct {
	folder *os.File // locked while in use
	probe  string
}

func newScratch() (*scratch, error) {
	libraries, err := release.LibraryFolder()
	if err != nil {
		return nil, err
	}
	probe := filepath.Join(libraries, preload.ProbeName)
	if _, err := os.Stat(probe); err != nil {
		return nil, fmt.Errorf("the probe is missing from this installation: %w", err)
	}
	pattern := fmt.Sprintf("commprof-run-%d-*", os.Geteuid())
	var failures []error
	for _, parent := range []string{"/dev/shm", os.TempDir()} {
		sweep(filepath.Join(parent, pattern))
		path, err := os.MkdirTemp(parent, pattern)
		if err == nil {
			return furnish(path, probe)
		}
		failures = append(failures, err)
	}
	return nil, errors.Join(failures...)
}

func furnish(path, probe string) (*scratch, error) {
	folder, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	s := &scratch{folder: folder, probe: probe}
	err = errors.Join(unix.Flock(int(folder.Fd()), unix.LOCK_EX), os.Mkdir(s.ranks(), 0o700))
	if !preload.CanLoad(probe) {
		s.probe = filepath.Join(path, "lib", preload.ProbeName)
		err = errors.Join(err, os.Symlink(filepath.Dir(probe), filepath.Dir(s.probe)))
	}
	if err != nil {
		s.remove()
		return nil, err
	}
	return s, nil
}

func (s *scratch) ranks() string { return filepath.Join(s.folder.Name(), "ranks") }

func (s *scratch) remove() {
	_ = os.RemoveAll(s.folder.Name())
	_ = s.folder.Close()
}

// isScratch tells our folder from one that a user happened to name alike.
func isScratch(path string) bool {
	entries, _ := os.ReadDir(path)
	return len(entries) > 0 && !slices.ContainsFunc(entries, func(entry os.DirEntry) bool {
		isOurs := entry.Name() == "ranks" && entry.IsDir() || entry.Name() == "lib" && entry.Type() == os.ModeSymlink
		return !isOurs
	})
}

// sweep removes the folders of runs that were killed outright. A new folder may not be locked yet.
func sweep(pattern string) {
	paths, _ := filepath.Glob(pattern)
	for _, path := range paths {
		if !isScratch(path) {
			continue
		}
		fd, err := unix.Open(path, unix.O_RDONLY|unix.O_DIRECTORY|unix.O_NOFOLLOW|unix.O_CLOEXEC, 0)
		if err != nil {
			continue
		}
		var stat unix.Stat_t
		if unix.Fstat(fd, &stat) == nil && int(stat.Uid) == os.Geteuid() && time.Since(time.Unix(stat.Mtim.Unix())) > time.Minute &&
			unix.Flock(fd, unix.LOCK_EX|unix.LOCK_NB) == nil {
			_ = os.RemoveAll(path)
		}
		_ = unix.Close(fd)
	}
}
