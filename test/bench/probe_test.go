// Package bench_test measures what the probe costs, beside a floor and any peers, in one run.
package bench_test

import (
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"text/tabwriter"
	"time"

	"commprof/internal/stats"
	"commprof/test/rig"
)

const perCallRounds, wholeRunRounds = 5, 15

// tool is a way to run a program: the variables that its ranks get.
type tool struct {
	name        string
	environment []string
}

// profilers returns commprof, as the plugin loads it, and each NAME=PATH[,VARIABLE=VALUE…] of PEERS.
func profilers(b *testing.B) []tool {
	segments, err := os.MkdirTemp("/dev/shm", "commprof-bench-") //nolint:usetesting // it must be in memory, as /run is
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		if written, _ := filepath.Glob(segments + "/*.segment"); len(written) == 0 {
			b.Error("the probe recorded nothing, so its figures are not its cost")
		}
		_ = os.RemoveAll(segments)
	})
	tools := []tool{{"commprof", []string{"LD_PRELOAD=" + rig.Probe(), "COMMPROF_DIR=" + segments}}}
	for peer := range strings.FieldsSeq(os.Getenv("PEERS")) {
		name, rest, _ := strings.Cut(peer, "=")
		words := strings.Split(rest, ",")
		if _, err := os.Stat(words[0]); err != nil || !filepath.IsAbs(words[0]) {
			b.Fatalf("PEERS: %q must be NAME=/absolute/path.so, of a file that exists", peer)
		}
		tools = append(tools, tool{name, append([]string{"LD_PRELOAD=" + words[0]}, words[1:]...)})
	}
	return tools
}

// newShell leaves Open MPI to spin on its own cores, as it does in production.
func newShell(b *testing.B) rig.Shell {
	return rig.NewShell(b, append(rig.OpenMPI().Environment, "OMPI_MCA_mpi_yield_when_idle=0",
		"OMP_NUM_THREADS=1", "OPENBLAS_NUM_THREADS=1")...)
}

func (t tool) run(shell rig.Shell, ranks int, command ...string) string {
	return shell.Must(slices.Concat([]string{"mpirun.openmpi", "--bind-to", "core", "-n", strconv.Itoa(ranks), "env"},
		t.environment, command)...)
}

// interleave measures every tool once a round, in a new order each time. It returns samples by tool and round.
func interleave[Sample any](tools []tool, rounds int, measure func(tool) Sample) [][]Sample {
	samples := make([][]Sample, len(tools))
	for range rounds {
		for _, i := range rand.Perm(len(tools)) {
			samples[i] = append(samples[i], measure(tools[i]))
		}
	}
	return samples
}

// ratios gives the median and the quartiles of a tool against the baseline, round by round.
func ratios(values, baseline []float64) string {
	each := make([]float64, len(values))
	for i := range values {
		each[i] = values[i] / baseline[i]
	}
	return fmt.Sprintf("%.3f (%.3f-%.3f)", stats.Quantile(each, 0.5), stats.Quantile(each, 0.25), stats.Quantile(each, 0.75))
}

func printTable(b *testing.B, rows []string) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 3, ' ', 0)
	_, _ = fmt.Fprintf(table, "\n%s\n\n", strings.Join(rows, "\n"))
	if err := table.Flush(); err != nil {
		b.Fatal(err)
	}
	b.ReportMetric(0, "ns/op") // hides a figure that means nothing here
}

func BenchmarkPerCall(b *testing.B) {
	shell, mpi := newShell(b), rig.OpenMPI()
	app := mpi.Build(shell, "per_call", "-O2", "-fno-plt", rig.App("per_call.c"))
	floor := mpi.Build(shell, "libfloor.so", "-O2", "-fno-plt", "-shared", "-fPIC", rig.App("floor.c"))
	tools := append([]tool{{"floor", []string{"LD_PRELOAD=" + floor}}}, profilers(b)...)
	tools = slices.Insert(tools, 2, tracers(b, tools[1])...)
	samples := interleave(tools, perCallRounds, func(t tool) (added [2]float64) {
		output := t.run(shell, 1, app)
		_ = os.RemoveAll(app + "_trace") // EZTrace's
		if _, err := fmt.Sscanf(regexp.MustCompile(`(?m)^added .*`).FindString(output), "added %f %f", &added[0], &added[1]); err != nil {
			b.Fatalf("%v in:\n%s", err, output)
		}
		return added
	})

	mix := func(tool, which int) (values []float64) {
		for _, sample := range samples[tool] {
			values = append(values, sample[which])
		}
		return values
	}
	rows := []string{"added to each call\texchange, ns\tx floor (quartiles)\tempty poll, ns\tx floor (quartiles)"}
	for i, t := range tools {
		rows = append(rows, fmt.Sprintf("%s\t%.1f\t%s\t%.1f\t%s", t.name,
			stats.Quantile(mix(i, 0), 0.5), ratios(mix(i, 0), mix(0, 0)), stats.Quantile(mix(i, 1), 0.5), ratios(mix(i, 1), mix(0, 1))))
	}
	printTable(b, rows)
}

type application struct {
	name, prepare string
	command       []string
}

func applications() []application {
	return []application{
		{"hpcc", `sed 's/^2 *Ps/1 Ps/' /usr/share/doc/hpcc/examples/_hpccinf.txt >hpccinf.txt`, []string{"hpcc"}},
		{"LAMMPS", `sed 's/^run.*/run 1500/' /usr/share/lammps/examples/melt/in.melt >melt`,
			[]string{"lmp", "-in", "melt", "-log", "none"}},
		{"QuantumESPRESSO", `cp "$0"/silicon.in .`, []string{"pw.x", "-in", "silicon.in"}},
	}
}

// BenchmarkWholeRuns times everything from mpirun's start to its exit. "bare again" shows the noise.
func BenchmarkWholeRuns(b *testing.B) {
	for _, application := range applications() {
		b.Run(application.name, func(b *testing.B) {
			shell := newShell(b)
			shell.Must("sh", "-ec", application.prepare, rig.Path("test", "bench", "testdata"))
			tools := append([]tool{{name: "bare"}, {name: "bare again"}}, profilers(b)...)
			tools[0].run(shell, 2, application.command...) // warms the page cache
			seconds := interleave(tools, wholeRunRounds, func(t tool) float64 {
				start := time.Now()
				t.run(shell, 2, application.command...)
				return time.Since(start).Seconds()
			})
			rows := []string{application.name + ", 2 ranks\tseconds\tx bare (quartiles)"}
			for i, t := range tools {
				rows = append(rows, fmt.Sprintf("%s\t%.2f\t%s", t.name, stats.Quantile(seconds[i], 0.5), ratios(seconds[i], seconds[0])))
			}
			printTable(b, rows)
		})
	}
}
