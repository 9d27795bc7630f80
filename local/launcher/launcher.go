// Package launcher reads a line such as "mpirun -n 2", to find the MPI library that it would start.
package launcher

import (
	"context"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"commprof/collector/symbols"
)

// EndsInProgram takes a word for a program if it can be run, and is not an option's value, as in "-p test".
func EndsInProgram(words []string) bool {
	if len(words) == 1 {
		return !Is(words[0])
	}
	return len(programs(words)) > 0
}

// programs finds the words after the launcher's name that can be run.
func programs(words []string) (places []int) {
	for i, word := range words[1:] {
		isHostFile := regexp.MustCompile(`^--?(f|hostfile|machinefile|rankfile|nodefile|wdir|w|F)$`).MatchString(words[i])
		if _, err := exec.LookPath(word); err == nil && !isHostFile && (strings.Contains(word, "/") || !strings.HasPrefix(words[i], "-")) {
			places = append(places, i+1)
		}
	}
	return places
}

// WithoutProgram cuts a line off before a program that is linked to MPI, and names that library.
// Other programs stay, as they may be wrappers such as numactl.
func WithoutProgram(ctx context.Context, words []string) (rest []string, library string) {
	for _, at := range programs(words) {
		path, _ := exec.LookPath(words[at])
		linked, _ := exec.CommandContext(ctx, "ldd", "--", path).Output()
		for _, match := range regexp.MustCompile(`(?m)^\s*libmpi\S* => (/.*) \(0x`).FindAllSubmatch(linked, -1) {
			if library := string(match[1]); symbols.IsMPILibrary(library) {
				return words[:at], library
			}
		}
	}
	return words, ""
}

// Libraries names the MPI libraries to try: those beside the launcher, that of Cray's loaded module, and then those on the loader's path.
func Libraries(launcher, chosen string) []string {
	if chosen != "" {
		return []string{chosen}
	}
	names := []string{"libmpi.so.40", "libmpi.so.12", "libmpich.so.12", "libmpi_cray.so.12"}
	var paths []string
	// srun belongs to no MPI. A loaded module shows itself by its mpirun.
	if mpirun, err := exec.LookPath("mpirun"); err == nil && filepath.Base(launcher) == "srun" {
		launcher = mpirun
	}
	if target, err := filepath.EvalSymlinks(launcher); err == nil {
		launcher = target
	}
	add := func(path string) {
		if _, err := os.Stat(path); err == nil && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	for _, folder := range []string{"lib", "lib64", "lib/release"} {
		folder = filepath.Join(filepath.Dir(launcher), "..", folder)
		for _, name := range append(names, "libmpi.so") {
			add(filepath.Join(folder, name))
		}
		otherVersions, _ := filepath.Glob(filepath.Join(folder, "libmpi.so.*"))
		for _, path := range otherVersions {
			add(path)
		}
	}
	// Cray's file is named after its compiler and that compiler's version, and this link leads to it.
	if module := os.Getenv("CRAY_MPICH_DIR"); module != "" {
		add(filepath.Join(module, "lib", "libmpich.so"))
	}
	return append(paths, names...)
}
