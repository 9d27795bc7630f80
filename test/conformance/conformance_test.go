// Package conformance_test runs part of MPICH's own test suite, bare and profiled.
package conformance_test

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"

	"commprof/test/rig"
)

// More ranks than this poll against each other for the cores of a small machine.
const mostRanks = 2

// The folders under errors pass invalid arguments, which the probe reads before the MPI can refuse them.
func folders() []string {
	return []string{"init", "pt2pt", "topo", "errors/coll", "errors/comm", "errors/datatype", "errors/io", "errors/pt2pt", "errors/rma"}
}

func suite(below ...string) string {
	return rig.Path(append([]string{"build", "suite"}, below...)...)
}

// program is a line of one of the suite's test lists.
type program struct {
	name  string
	ranks int
}

// programs returns those that need no arguments or settings, each once.
func programs(t *testing.T) []program {
	var all []program
	for _, folder := range folders() {
		list, err := os.ReadFile(suite(folder, "testlist"))
		if err != nil {
			t.Fatal(err)
		}
		for line := range strings.Lines(string(list)) {
			words := strings.Fields(line)
			if len(words) != 2 || strings.HasPrefix(words[0], "#") {
				continue
			}
			name := filepath.Join(folder, words[0])
			ranks, err := strconv.Atoi(words[1])
			if err == nil && ranks <= mostRanks && !slices.ContainsFunc(all, func(p program) bool { return p.name == name }) {
				all = append(all, program{name, ranks})
			}
		}
	}
	return all
}

// passed is the suite's own rule.
func passed(result rig.Result) bool {
	return result.Status == 0 && strings.Contains(result.Stdout, "No Errors")
}

func TestMPICHSuiteHasTheSameOutcomesProfiled(t *testing.T) {
	if _, err := os.Stat(suite("installed")); err != nil {
		t.Skip("MPICH's test suite is absent: run scripts/install-suite build/suite")
	}
	all := programs(t)
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		// A program that reads a variable before setting it, as pt2pt/rqstatus does, would otherwise pass or fail by what the stack held.
		compiler := slices.Concat(mpi.C,
			[]string{"-w", "-ftrivial-auto-var-init=zero", "-I" + suite("include"), "-I" + suite("dtpools", "include")})
		shell.Must(slices.Concat(compiler,
			[]string{"-c", suite("util", "mtest.c"), suite("util", "mtest_common.c"), suite("util", "mtest_single.c")})...)
		support, _ := filepath.Glob(filepath.Join(shell.Folder, "*.o"))
		var tried, passing atomic.Int32
		t.Cleanup(func() {
			if passing.Load() < tried.Load()/2 {
				t.Errorf("only %d of %d programs build and pass bare, too few to show anything", passing.Load(), tried.Load())
			}
		})
		for _, program := range all {
			t.Run(program.name, func(t *testing.T) {
				t.Parallel()
				tried.Add(1)
				shell := rig.NewShell(t, mpi.Environment...)
				built := shell.Run(slices.Concat(compiler, []string{"-o", "program", suite(program.name + ".c")}, support, mpi.Link)...)
				if built.Status != 0 {
					t.Skipf("it does not build from one source file with this MPI:\n%s", built.Stderr)
				}
				if compare(t, shell, mpi.Launch(program.ranks, "./program")) {
					passing.Add(1)
				}
			})
		}
	})
}

// compare runs a command both ways, and returns whether it passed.
func compare(t *testing.T, shell rig.Shell, command []string) bool {
	bare := shell.Run(command...)
	profiled, report := shell.Profile(command...)
	if passed(bare) != passed(profiled) {
		t.Fatalf("bare: %+v\nprofiled: %+v", bare, profiled)
	}
	if len(report.Worlds) == 0 {
		t.Error("the probe did not see its MPI")
	}
	return passed(bare)
}
