package bench_test

import (
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/predict"
	"commprof/internal/stats"
	"commprof/test/rig"
)

const predictionRounds = 5

// link is a way between two ranks.
type link struct {
	name  string
	nodes int
	limit string // for tc tbf, on each node's way out
}

// testbed runs two ranks in the test cluster, each on a core of its own.
type testbed struct {
	rig.Cluster
	runs int
}

func newTestbed(b *testing.B) *testbed {
	t := &testbed{Cluster: rig.StartCluster(b, "predict")}
	t.Must("sh", "-ec", `cp "$0"/* "$1"`, rig.Path("test", "bench", "testdata"), t.Scratch+"/home/root")
	t.shell(`cat >pin <<-'END'
		#!/bin/sh
		exec taskset -c "$SLURM_PROCID" "$@"
		END
		chmod +x pin
		sed 's/^4 4 4/6 6 6/' silicon.in >silicon-fine.in
		srun -n 1 gmx_mpi solvate -cs spc216 -box 3.72412 1.86206 1.86206 -p water.top -o water.gro
		srun -n 1 gmx_mpi grompp -f water.mdp -c water.gro -p water.top -o water.tpr`)
	return t
}

func (t *testbed) shell(script string) string {
	return t.OnNode("head", "export OMPI_MCA_mpi_yield_when_idle=0 OMP_NUM_THREADS=1 OPENBLAS_NUM_THREADS=1\n"+script)
}

// use shapes the link, and returns the launcher.
func (t *testbed) use(l link) string {
	script := "tc qdisc replace dev eth0 root noqueue"
	if l.limit != "" {
		script = "tc qdisc replace dev eth0 root tbf latency 100ms " + l.limit
	}
	t.OnNode("node1", script)
	t.OnNode("node2", script)
	return fmt.Sprintf("srun -N %d -n 2", l.nodes)
}

// run returns the folder of the profile.
func (t *testbed) run(launcher, options, command string) string {
	t.runs++
	folder := fmt.Sprint("run", t.runs)
	t.shell(fmt.Sprintf("%s commprof run -o %s --with %s -- ./pin %s", launcher, folder, options, command))
	return folder
}

func (t *testbed) predict(arguments string) (result predict.Prediction) {
	if err := json.Unmarshal([]byte(t.shell("commprof predict --format json "+arguments)), &result); err != nil {
		t.T.Fatal(err)
	}
	if result.Method != predict.ByReplay || result.Prefix {
		t.T.Fatalf("predict %s did not replay a whole trace: %+v", arguments, result)
	}
	return result
}

// BenchmarkPrediction traces programs over shared memory, predicts them over slower links, and runs them there.
// A prediction knows a link only from commprof calibrate. Each round repeats all of it.
func BenchmarkPrediction(b *testing.B) {
	links := []link{
		{"shared memory", 1, ""},
		{"TCP", 2, ""},
		{"TCP at 2 Gbit/s", 2, "rate 2gbit burst 64kb"},
		{"TCP at 1 Gbit/s", 2, "rate 1gbit burst 16kb"},
	}
	programs := []struct{ name, command string }{
		{"LAMMPS", "lmp -in liquid.in -log none"},
		{"GROMACS", "gmx_mpi mdrun -s water.tpr -ntomp 1 -pin off -reprod -noconfout -nobackup"},
		{"Quantum ESPRESSO", "pw.x -in silicon-fine.in"},
	}
	t := newTestbed(b)
	type which struct{ program, link int }
	predicted, measured := map[which][]float64{}, map[which][]float64{}
	for range predictionRounds {
		for i, l := range links {
			summary := t.shell(fmt.Sprintf("commprof calibrate -o link%d.toml -- %s ./pin", i, t.use(l)))
			fmt.Printf("%-18s%s\n", l.name, strings.Split(summary, "\n")[1])
		}
		for p, program := range programs {
			traced := t.run(t.use(links[0]), "trace,nopapi,nompit", program.command)
			for i, l := range links {
				profiled := t.run(t.use(l), "nopapi,nompit", program.command)
				report := rig.ParseReport(b, t.shell("commprof report --format json "+profiled))
				result := t.predict(fmt.Sprintf("%s --model link%d.toml --ranks-per-node %d", traced, i, 2/l.nodes))
				at := which{p, i}
				predicted[at], measured[at] = append(predicted[at], result.Predicted), append(measured[at], report.Worlds[0].Seconds)
			}
		}
	}

	rows := []string{"program\tlink\tpredicted, s (range)\tmeasured, s (range)\tx shared memory\terror"}
	spread := func(values []float64) string {
		return fmt.Sprintf("%.3f (%.3f-%.3f)", stats.Quantile(values, 0.5), slices.Min(values), slices.Max(values))
	}
	var misses []float64
	for p, program := range programs {
		for i, l := range links {
			at := which{p, i}
			actual := stats.Quantile(measured[at], 0.5)
			miss := stats.Quantile(predicted[at], 0.5)/actual - 1
			if l.nodes > 1 {
				misses = append(misses, math.Abs(miss))
			}
			rows = append(rows, fmt.Sprintf("%s\t%s\t%s\t%s\t%.2f\t%+.1f%%",
				program.name, l.name, spread(predicted[at]), spread(measured[at]),
				actual/stats.Quantile(measured[which{p, 0}], 0.5), 100*miss))
		}
	}
	printTable(b, append(rows, fmt.Sprintf("between nodes\tmedian error %.1f%%\tworst %.1f%%",
		100*stats.Quantile(misses, 0.5), 100*slices.Max(misses))))
}
