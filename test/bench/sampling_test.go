package bench_test

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ianlancetaylor/demangle"

	"commprof/internal/stats"
	"commprof/profile"
	"commprof/profile/saved"
	"commprof/test/rig"
)

const mostSlowdown, mostDisagreement, leastUnwound = 0.01, 0.03, 0.98

func onTwoCores(command ...string) []string {
	return append([]string{"mpirun.openmpi", "--bind-to", "core", "-n", "2"}, command...)
}

func profiled(command []string) []string {
	return append([]string{rig.Commprof(), "run", "-o", "out", "--"}, command...)
}

// BenchmarkSamplingCost runs programs under commprof run with and without sampling. The ranks have all the cores, so what the
// sampler uses is taken from them too.
func BenchmarkSamplingCost(b *testing.B) {
	const rounds = 2
	shell := newShell(b)
	shell.Timeout = 2 * time.Minute
	tools := []tool{{"without", []string{"COMMPROF_CONFIG=" + shell.Write("off.toml", "collector.samples = false")}}, {name: "with"}}
	run := func(t tool, command ...string) string {
		shell.Must("rm", "-rf", "out")
		return shell.With(t.environment...).Must(profiled(onTwoCores(command...))...)
	}
	detours := rig.OpenMPI().Build(shell, "detours", "-O2", rig.App("detours.c"))
	lost := interleave(tools, rounds, func(t tool) float64 {
		share, err := strconv.ParseFloat(strings.TrimSpace(run(t, detours)), 64)
		rig.Check(b, err)
		return 1 + share
	})
	// The machine's own interruptions vary by more than sampling adds, and can only add themselves.
	slowdown := slices.Min(lost[1]) / slices.Min(lost[0])
	if slowdown > 1+mostSlowdown {
		b.Errorf("sampling takes %.2f%% of the time", 100*(slowdown-1))
	}
	shell.Must("sh", "-ec", applications()[1].prepare)
	seconds := interleave(tools, wholeRunRounds, func(t tool) float64 {
		run(t, applications()[1].command...)
		return shell.Report("out").Job.Seconds()
	})
	printTable(b, []string{
		"sampling, 2 ranks on 2 cores\twith / without (quartiles)",
		fmt.Sprintf("60 s in lockstep\t%s, and %.4f by the least of each", ratios(lost[1], lost[0]), slowdown),
		fmt.Sprintf("LAMMPS, %.1f s\t%s", stats.Quantile(seconds[0], 0.5), ratios(seconds[1], seconds[0])),
	})
}

// BenchmarkHotspotsAgainstPerf has perf record the very run that commprof samples, at twenty times the rate or more.
func BenchmarkHotspotsAgainstPerf(b *testing.B) {
	for _, application := range []application{
		{"LAMMPS", `sed 's/^run.*/run 10000/' /usr/share/lammps/examples/melt/in.melt >melt`,
			onTwoCores("lmp", "-in", "melt", "-log", "none")},
		{"GROMACS", `cp "$0"/water.* . && gmx_mpi solvate -cs spc216 -box 3.72412 1.86206 1.86206 -p water.top -o water.gro &&
			gmx_mpi grompp -f water.mdp -c water.gro -p water.top -o water.tpr`,
			onTwoCores("gmx_mpi", "mdrun", "-s", "water.tpr", "-ntomp", "1", "-pin", "off", "-nsteps", "-1", "-maxh", "0.004")},
		{"QuantumESPRESSO", `sed 's/ecutwfc = 40/ecutwfc = 90/; s/^4 4 4/10 10 10/' "$0"/silicon.in >silicon.in`,
			onTwoCores("pw.x", "-in", "silicon.in")},
		{"OpenFOAM", `sh "$0"/cavity.sh`, onTwoCores("icoFoam", "-parallel")},
		{"NumPy", `cp "$0"/arrays.py .`, []string{"/usr/bin/python3", "arrays.py"}},
	} {
		b.Run(application.name, func(b *testing.B) {
			shell := newShell(b).With("WM_PROJECT_DIR=/usr/share/openfoam")
			shell.Timeout = 5 * time.Minute
			shell.Must("sh", "-ec", application.prepare, rig.Path("test", "bench", "testdata"))
			shell.Must(slices.Concat([]string{"perf", "record", "-q", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "-F", "1999", "--"},
				profiled(application.command))...)
			ours, theirs, report := ourFunctions(b, shell), perfsFunctions(shell), shell.Report("out")
			rows := []string{fmt.Sprintf("%s, %.0f s\tperf, %%\tcommprof, %%", application.name, report.Job.Seconds())}
			for _, function := range slices.Compact(heaviest(theirs, append(heaviest(theirs, nil)[:5], heaviest(ours, nil)[:5]...))) {
				rows = append(rows, fmt.Sprintf("%.60s\t%.1f\t%.1f", function, 100*theirs[function], 100*ours[function]))
				if math.Abs(theirs[function]-ours[function]) > mostDisagreement {
					b.Errorf("they disagree on %s", function)
				}
			}
			unwinding := report.Unwinding
			if unwinding.OwnShare+unwinding.InferredShare < leastUnwound && len(unwinding.Stops) == 0 {
				b.Errorf("too few stacks are unwound, and it does not say where they stop: %+v", unwinding)
			}
			own, inferred := 100*unwinding.OwnShare, 100*unwinding.InferredShare
			printTable(b, append(rows, fmt.Sprintf("unwound, and inferred\t\t%.1f + %.1f", own, inferred)))
		})
	}
}

// heaviest sorts some names, or all.
func heaviest(shares map[string]float64, names []string) []string {
	if names == nil {
		names = slices.Collect(maps.Keys(shares))
	}
	slices.SortFunc(names, func(a, b string) int { return cmp.Or(cmp.Compare(shares[b], shares[a]), cmp.Compare(a, b)) })
	return names
}

// commonName is what both tools can tell. Perf knows no Python, and does not know where a function without a name starts.
func commonName(function, module string) string {
	switch base := filepath.Base(module); {
	case strings.HasPrefix(base, "python3") || module == "":
		return "Python"
	case function == "":
		return base + ", unnamed"
	}
	return strings.Trim(function, "_")
}

func asShares(seconds map[string]float64) map[string]float64 {
	var all float64
	for _, part := range seconds {
		all += part
	}
	for name := range seconds {
		seconds[name] /= all
	}
	return seconds
}

// ourFunctions gives the shares of computing outside the kernel.
func ourFunctions(b *testing.B, shell rig.Shell) map[string]float64 {
	whole, err := saved.Load(filepath.Join(shell.Folder, "out", profile.FileName))
	rig.Check(b, err)
	samples, _ := profile.Find[profile.Samples](whole)
	shares := map[string]float64{}
	for _, stack := range samples.Stacks {
		frames := slices.DeleteFunc(samples.FramesOf(stack), func(frame profile.Frame) bool { return frame.Inlined })
		if stack.State == profile.StateCompute && !stack.InKernel && len(frames) > 0 && frames[0].Module.Kind != profile.ModuleMPI {
			shares[commonName(frames[0].Function, frames[0].Module.Path)] += stack.Seconds
		}
	}
	return asShares(shares)
}

// perfsFunctions leaves out commprof itself and MPI, by their modules.
func perfsFunctions(shell rig.Shell) map[string]float64 {
	counts := map[string]float64{}
	ofMPI := regexp.MustCompile(`libmpi|libopen-|/mca_|libpmix|commprof|libevent|libhwloc`)
	for _, match := range regexp.MustCompile(`(?m)^ *[0-9a-f]+ (.*) \((.*)\)$`).FindAllStringSubmatch(
		shell.Must("perf", "script", "--fields", "ip,sym,dso", "--no-demangle"), -1) {
		symbol, module := strings.TrimPrefix(match[1], "[unknown]"), match[2]
		if !ofMPI.MatchString(module) {
			symbol, _, _ = strings.Cut(strings.Replace(symbol, "_MOD_", "::", 1), ".")
			counts[commonName(demangle.Filter(symbol, demangle.NoParams, demangle.NoTemplateParams), module)]++
		}
	}
	return asShares(counts)
}
