// Package sampling_test holds the ledger and the hot spots against real programs whose answers are known by construction.
package sampling_test

import (
	"fmt"
	"math"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/prometheus/procfs"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/profile"
	"commprof/report/view/reasons"
	"commprof/test/rig"
)

// tolerance is what the manual promises of a share. Without samples in the kernel, its work on files is a rougher estimate.
const tolerance, roughTolerance = 0.03, 0.05

const scenes = "known_time.c"

func build(t *testing.T, compiler string) rig.Shell {
	t.Helper()
	if runtime.NumCPU() < 2 {
		t.Skip("on one core, the programs' threads share it")
	}
	shell := rig.NewShell(t)
	shell.Must(compiler, "-O2", "-g", "-fopenmp", "-Wall", "-Werror", "-D_GNU_SOURCE", "-o", "known", rig.App(scenes), "-lm")
	return shell
}

// verdict gathers what is wrong with one run.
type verdict struct {
	rig.Report
	t        *testing.T
	output   string
	problems []string
}

func (v *verdict) want(holds bool, format string, values ...any) {
	if !holds {
		v.problems = append(v.problems, fmt.Sprintf(format, values...))
	}
}

func (v *verdict) near(what string, got, want float64) {
	v.want(math.Abs(got-want) <= tolerance, "%s is %.3f, and should be %.3f", what, got, want)
}

// shares compares every bucket.
func (v *verdict) shares(want ledger.Buckets) { v.sharesWithin(tolerance, want) }

func (v *verdict) sharesWithin(tolerance float64, want ledger.Buckets) {
	got := v.Time.Shares
	for i, share := range got.All() {
		if math.Abs(*share-*want.All()[i]) > tolerance {
			v.want(false, "the shares are %+.3v, and should be %+v", got, want)
			return
		}
	}
}

func (v *verdict) cores(want float64) {
	got := v.Time.CoreSeconds / v.Job.Seconds()
	v.want(math.Abs(got-want) < 0.02*want, "it held %g cores", got)
}

func (v *verdict) isAt(what string, place samples.Place, app, mark string) {
	line := rig.Marked(v.t, app, mark)
	v.want(filepath.Base(place.File) == app && place.Line == line, "%s is at %+v, and should be at %s:%d", what, place, app, line)
}

func first[Item any](items []Item, is func(Item) bool) (found Item) {
	if at := slices.IndexFunc(items, is); at >= 0 {
		return items[at]
	}
	return found
}

func (v *verdict) hotspot(function string) samples.Hotspot {
	return first(v.Hotspots, func(spot samples.Hotspot) bool { return spot.Function == function })
}

func (v *verdict) wait(state profile.State) samples.Wait {
	return first(v.Waits, func(wait samples.Wait) bool { return wait.State == state })
}

func (v *verdict) program(name string) samples.Program {
	return first(v.Programs, func(program samples.Program) bool { return program.Name == name })
}

func (v *verdict) file(name string) samples.File {
	return first(v.Files, func(file samples.File) bool { return filepath.Base(file.Path) == name })
}

func (v *verdict) hasGap(code string) bool {
	return slices.ContainsFunc(v.NotMeasured, func(gap reasons.NotMeasured) bool { return gap.Reason == code })
}

// says looks in the first lines of the text report.
func (v *verdict) says(shell rig.Shell, phrases ...string) {
	front, _, _ := strings.Cut(shell.Must(rig.Commprof(), "report", "out"), "\n\n")
	for _, phrase := range phrases {
		v.want(strings.Contains(strings.Join(strings.Fields(front), " "), phrase), "it does not say %q in:\n%s", phrase, front)
	}
}

// check gives a program three runs to come out right, as samples vary and other work on the machine takes its CPUs. A run that
// queued for those has other answers than it was built to have, and does not count.
func check(t *testing.T, shell rig.Shell, judge func(*verdict), command ...string) {
	t.Helper()
	checkWith(t, shell, nil, judge, command...)
}

// checkWith runs commprof itself under another command.
func checkWith(t *testing.T, shell rig.Shell, wrapper []string, judge func(*verdict), command ...string) {
	t.Helper()
	const mostWrong, mostDisturbed = 3, 4
	shell.T = t
	for wrong, disturbed := 0, 0; ; {
		shell.Must("rm", "-rf", "out")
		if wrapper == nil {
			wrapper = []string{rig.Commprof()}
		}
		before := othersSeconds(t)
		result := shell.Run(slices.Concat(wrapper, []string{"run", "-o", "out", "--"}, command)...)
		taken := othersSeconds(t) - before
		v := &verdict{Report: shell.Report("out"), t: t, output: result.Stdout}
		if sum := v.Time.Shares.Sum(); math.Abs(sum-1) > 1e-6 || !v.Time.Sampled {
			t.Fatalf("the shares sum to %g: %+v\n%s", sum, v.Time, result.Stderr)
		}
		judge(v)
		t.Logf("%+.3v\n%s", v.Time.Shares, strings.Join(v.problems, "\n"))
		switch {
		case len(v.problems) == 0:
			return
		case taken > tolerance/3*v.Time.CoreSeconds && v.Time.Shares.Queued > tolerance:
			if disturbed++; disturbed == mostDisturbed {
				t.Skipf("other work on this machine took the CPUs in %d runs", disturbed)
			}
		default:
			if wrong++; wrong == mostWrong {
				t.Fatalf("%d runs were wrong", wrong)
			}
		}
	}
}

// othersSeconds is the CPU time that has gone to anything but this test's commands, a hypervisor included.
func othersSeconds(t *testing.T) float64 {
	system, err := procfs.NewDefaultFS()
	rig.Check(t, err)
	stat, err := system.Stat()
	rig.Check(t, err)
	var own syscall.Rusage
	rig.Check(t, syscall.Getrusage(syscall.RUSAGE_CHILDREN, &own))
	all := stat.CPUTotal
	return all.User + all.Nice + all.System + all.IRQ + all.SoftIRQ + all.Steal - float64(own.Utime.Nano()+own.Stime.Nano())/1e9
}
