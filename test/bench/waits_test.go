package bench_test

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"commprof/internal/stats"
	"commprof/profile"
	"commprof/test/rig"
)

// BenchmarkWaitEstimate compares the estimated waiting with the true one, which the program works out from its entry times.
func BenchmarkWaitEstimate(b *testing.B) {
	const rounds = 5
	shell := newShell(b)
	app := rig.OpenMPI().Build(shell, "known_waits", "-O2", rig.App("known_waits.c"))
	rows := []string{"estimate / truth\tlate\t8 B, 1 ms\t8 B, 20 us\t1 MB, 1 ms\t1 MB, 20 us"}
	for _, call := range []string{"recv", "waitall", "allreduce", "bcast"} {
		for _, late := range []string{"always", "sometimes"} {
			row := call + "\t" + late
			for _, size := range [][2]string{{"8", "1000"}, {"8", "20"}, {"1000000", "1000"}, {"1000000", "20"}} {
				var each []float64
				for range rounds {
					result, report := shell.Profile("mpirun.openmpi", "--bind-to", "core", "-n", "2", app, call, size[0], size[1], late)
					truth, err := strconv.ParseFloat(strings.TrimSpace(result.Stdout), 64)
					if err != nil {
						b.Fatal(err, result.Stderr)
					}
					each = append(each, rig.OnlyWorld(b, report).WaitSeconds/truth)
				}
				row += fmt.Sprintf("\t%.2f", stats.Quantile(each, 0.5))
			}
			rows = append(rows, row)
		}
	}
	printTable(b, rows)
}

// BenchmarkWaitStates does the same for the waiting that a trace shows.
func BenchmarkWaitStates(b *testing.B) {
	shell := newShell(b)
	app := rig.OpenMPI().Build(shell, "known_waits", "-O2", "-DSEND=MPI_Send", rig.App("known_waits.c"))
	rows := []string{"traced / truth\t8 B, 1 ms\t8 B, 20 us\t1 MB, 1 ms\t1 MB, 20 us"}
	for _, call := range []string{"recv", "waitall", "allreduce", "bcast"} {
		row := call
		for _, size := range [][2]string{{"8", "1000"}, {"8", "20"}, {"1000000", "1000"}, {"1000000", "20"}} {
			shell.Must("rm", "-rf", "out")
			result, p := shell.Trace("mpirun.openmpi", "--bind-to", "core", "-n", "2", app, call, size[0], size[1], "sometimes")
			truth, err := strconv.ParseFloat(strings.TrimSpace(result.Stdout), 64)
			if err != nil {
				b.Fatal(err, result.Stderr)
			}
			waited := 0.0
			for _, state := range p.Worlds[0].Replay.Waits {
				if call != "recv" || state.Kind == profile.LateSender {
					waited += state.Time.Seconds()
				}
			}
			row += fmt.Sprintf("\t%.3f", waited/truth)
		}
		rows = append(rows, row)
	}
	printTable(b, rows)
}
