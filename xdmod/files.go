package xdmod

import (
	"bytes"
	"cmp"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"commprof/internal/atomicfile"
	"commprof/internal/userfile"
)

//go:embed module
var embedded embed.FS

// files maps paths below XDMoD's configuration folder to their content.
type files map[string][]byte

// A stage is a part of the module that may only be present when the stages before it work.
type stage int

const (
	definitions stage = iota // inert until a pipeline names them
	pipelines                // parsed by every ETL run of the site
	realmFiles               // need the tables
	jobViewer                // part of every query for a job's details
)

func stageOf(name string) stage {
	switch folder := path.Dir(name); {
	case folder == "etl/etl.d":
		return pipelines
	case strings.HasPrefix(folder, "etl/"):
		return definitions
	case folder == "rawstatistics.d":
		return jobViewer
	}
	return realmFiles
}

// moduleFiles reads the module's files, and no others, from a configuration folder.
func moduleFiles(folder fs.FS) (_ files, err error) {
	found := files{}
	for _, pattern := range []string{"*.d/mpicomm.json", "rawstatistics.d/25_mpicomm.json", "etl/etl.d/mpicomm.json", "etl/*.d/mpicomm/*"} {
		names, _ := fs.Glob(folder, pattern) // it refuses only a malformed pattern
		for _, name := range names {
			if info, err := fs.Stat(folder, name); err != nil || info.IsDir() {
				continue // not a file of ours, and it must not stop a rollback
			}
			if found[name], err = fs.ReadFile(folder, name); err != nil {
				return nil, err
			}
		}
	}
	return found, nil
}

func shippedFiles() (files, error) {
	folder, _ := fs.Sub(embedded, "module") // it refuses only a malformed name
	return moduleFiles(folder)
}

func (s Site) installedFiles() (files, error) { return moduleFiles(os.DirFS(s.Config)) }

// edits are the installed files that this release would not write: a site's own changes, or an earlier release's files.
func (s Site) edits() (files, error) {
	shipped, err := shippedFiles()
	present, unread := s.installedFiles()
	maps.DeleteFunc(present, func(name string, content []byte) bool { return bytes.Equal(content, shipped[name]) })
	return present, errors.Join(err, unread)
}

// editsFolder lies outside the configuration folder, where XDMoD would read a copy as one more file.
func (s Site) editsFolder() string { return s.Config + ".before-commprof" }

// EditsNote says where an install or an uninstall keeps what it replaces, if there is any such file now.
func (s Site) EditsNote() string {
	if edits, _ := s.edits(); len(edits) == 0 {
		return ""
	}
	return "The module's files that differed from this release's are kept in " + s.editsFolder() + ".\n"
}

func (s Site) keepEdits() error {
	edits, err := s.edits()
	for name, content := range edits {
		path := filepath.Join(s.editsFolder(), name)
		if err = cmp.Or(err, os.MkdirAll(filepath.Dir(path), userfile.PrivateFolder)); err == nil {
			_, err = userfile.Write(path, userfile.Private, userfile.Bytes(content))
		}
	}
	if err != nil {
		return fmt.Errorf("cannot keep the module's present files in %s: %w", s.editsFolder(), err)
	}
	return nil
}

// place makes the site's files of the given stages, in that order, equal to those wanted.
func (s Site) place(wanted files, stages ...stage) error {
	present, err := s.installedFiles()
	if err != nil {
		return err
	}
	for _, stage := range stages {
		for _, name := range slices.Sorted(maps.Keys(wanted)) {
			if old, found := present[name]; stageOf(name) == stage && (!found || !bytes.Equal(old, wanted[name])) {
				err = errors.Join(err, writeForAll(filepath.Join(s.Config, name), wanted[name]))
			}
		}
		for name := range present {
			if _, keep := wanted[name]; stageOf(name) == stage && !keep {
				err = errors.Join(err, remove(filepath.Join(s.Config, name)))
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// writeForAll ignores the umask, because a file that the web server cannot read stops the portal.
func writeForAll(name string, content []byte) error {
	if folder := filepath.Dir(name); !exists(folder) {
		if err := os.Mkdir(folder, 0o755); err != nil {
			return err
		}
		if err := os.Chmod(folder, 0o755); err != nil {
			return err
		}
	}
	if err := atomicfile.Write(name, content, 0o644); err != nil {
		return err
	}
	return os.Chmod(name, 0o644)
}

// remove takes a folder of the module's own away with its last file. Rmdir spares a site's link to a folder.
func remove(name string) error {
	err := os.Remove(name)
	if folder := filepath.Dir(name); filepath.Base(folder) == "mpicomm" {
		_ = syscall.Rmdir(folder)
	}
	return err
}
