package local

import (
	"crypto/rand"
	"errors"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"time"

	"commprof/internal/config"
	"commprof/profile/withhold"
)

// OwnFilter withholds values with the user's own key, which is made when it is first needed. Where it cannot be kept, as in a home
// that is read-only or does not answer, the hashes hold for this process only. The settings may be nil.
func OwnFilter(settings *config.Config) withhold.Filter {
	return withhold.New(func() []byte { return unlessStuck(func() []byte { return ownKey(keyPath()) }) }, settings)
}

// Shown returns a command line as it may be printed or kept.
func Shown(line []string) []string {
	filter := OwnFilter(nil)
	shown := unlessStuck(func() []string {
		return filter.Words(line, func(name string) bool {
			if _, err := os.Lstat(name); err == nil {
				return true
			}
			_, err := exec.LookPath(name)
			return err == nil
		})
	})
	if shown == nil {
		shown = filter.Words(line, func(string) bool { return false })
	}
	return shown
}

// unlessStuck gives the zero value if a file system does not answer.
func unlessStuck[T any](work func() T) (result T) {
	const patience = 3 * time.Second
	done := make(chan T, 1)
	go func() { done <- work() }()
	select {
	case result = <-done:
	case <-time.After(patience):
	}
	return result
}

func keyPath() string {
	if folder := os.Getenv("XDG_STATE_HOME"); filepath.IsAbs(folder) {
		return filepath.Join(folder, "commprof", "key")
	}
	// Under sudo the home may be another user's, who could not use folders that root made there.
	if home, err := os.Stat(os.Getenv("HOME")); err != nil || !isOwn(home) {
		return ""
	}
	return filepath.Join(os.Getenv("HOME"), ".local", "state", "commprof", "key")
}

func isOwn(info fs.FileInfo) bool { return int(info.Sys().(*syscall.Stat_t).Uid) == os.Geteuid() }

// ownKey takes no key that someone else could know.
func ownKey(path string) []byte {
	if !filepath.IsAbs(path) {
		return nil
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		makeKey(path)
	}
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() || info.Mode()&0o077 != 0 || !isOwn(info) {
		return nil
	}
	key, _ := os.ReadFile(path)
	return key
}

// makeKey links a finished file into place, so that ranks which start together all end up with the first one's.
func makeKey(path string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	file, err := os.CreateTemp(filepath.Dir(path), ".key-")
	if err != nil {
		return
	}
	defer func() { _ = os.Remove(file.Name()) }()
	if _, err := file.WriteString(rand.Text() + "\n"); errors.Join(err, file.Close()) == nil {
		_ = os.Link(file.Name(), path)
	}
}
