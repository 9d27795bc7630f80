package xdmod

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"syscall"
)

// WatchLogs returns a function that gives XDMoD the logs that its tools have since created as root. Its own account
// could not open them, and every ETL run would die of that.
func (s Site) WatchLogs() (handOver func() error) {
	constants, _ := os.ReadFile(filepath.Join(s.Share, "configuration", "constants.php"))
	match := regexp.MustCompile(`define\(\s*['"]LOG_DIR['"]\s*,\s*['"]([^'"]+)['"]\s*\)`).FindSubmatch(constants)
	if match == nil || os.Geteuid() != 0 {
		return func() error { return nil }
	}
	folder := string(match[1])
	before := logsIn(folder)
	uid, gid := ownerOf(append([]string{folder}, before...))
	return func() (err error) {
		for _, name := range logsIn(folder) {
			if !slices.Contains(before, name) {
				err = errors.Join(err, giveAway(name, uid, gid))
			}
		}
		return err
	}
}

func logsIn(folder string) (names []string) {
	entries, _ := os.ReadDir(folder)
	for _, entry := range entries {
		if entry.Type().IsRegular() && filepath.Ext(entry.Name()) == ".log" {
			names = append(names, filepath.Join(folder, entry.Name()))
		}
	}
	return names
}

// ownerOf goes by the first path that is not root's alone.
func ownerOf(paths []string) (uid, gid int) {
	for _, path := range paths {
		var stat syscall.Stat_t
		if syscall.Stat(path, &stat) == nil && (stat.Uid != 0 || stat.Gid != 0) {
			return int(stat.Uid), int(stat.Gid)
		}
	}
	return -1, -1
}

// giveAway takes no link of either kind, because the web server can write to the folder.
func giveAway(name string, uid, gid int) error {
	file, err := os.OpenFile(name, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	var stat syscall.Stat_t
	if err := syscall.Fstat(int(file.Fd()), &stat); err != nil || stat.Uid != 0 || stat.Nlink != 1 {
		return err
	}
	return file.Chown(uid, gid)
}
