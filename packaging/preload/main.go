// Preload makes the folder that LD_PRELOAD names. It has a subfolder for each value of the loader's ${PLATFORM}, with a
// link to the probe, or for a 32-bit platform an empty library.
//
// usage: preload FOLDER
package main

import (
	"debug/elf"
	"errors"
	"log"
	"os"
	"path/filepath"
	"runtime"

	"commprof/probe/preload"
)

type architecture struct {
	wide, narrow []string // the platforms of 64-bit and 32-bit programs
	machine      elf.Machine
	flags        uint32 // of a 32-bit library
}

func main() {
	const armEABI5 = 5 << 24
	// The kernel names the platform, but on Intel's processors glibc has names of its own.
	known, ok := map[string]architecture{
		"amd64": {[]string{"x86_64", "haswell", "xeon_phi"}, []string{"i686", "i586"}, elf.EM_386, 0},
		"arm64": {[]string{"aarch64"}, []string{"v8l", "v7l"}, elf.EM_ARM, armEABI5},
	}[runtime.GOARCH]
	if !ok || len(os.Args) != 2 {
		log.Fatal("usage, on x86-64 or AArch64: preload FOLDER")
	}
	if err := known.fill(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}

func (a architecture) fill(folder string) error {
	var failures []error
	place := func(platform string) string {
		path := filepath.Join(folder, platform)
		failures = append(failures, os.MkdirAll(path, 0o755))
		return filepath.Join(path, preload.ProbeName)
	}
	// A shell or make expands the token to nothing, and musl does not expand it at all.
	err := errors.Join(os.RemoveAll(folder), os.Symlink("../"+preload.ProbeName, place("")))
	for _, platform := range append(a.wide, preload.PlatformToken) {
		err = errors.Join(err, os.Symlink("../../"+preload.ProbeName, place(platform)))
	}
	for _, platform := range a.narrow {
		library, encoding := emptyLibrary(a.machine, a.flags)
		err = errors.Join(err, encoding, os.WriteFile(place(platform), library, 0o644))
	}
	return errors.Join(append(failures, err)...)
}
