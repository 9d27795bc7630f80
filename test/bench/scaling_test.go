package bench_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"commprof/analysis/scaling"
	"commprof/internal/stats"
	"commprof/report/view/scale"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

func studyOf(shell rig.Shell, arguments ...string) (study scale.JSON) {
	if err := json.Unmarshal([]byte(shell.Must(append([]string{rig.Commprof(), "scale", "--format", "json"}, arguments...)...)),
		&study); err != nil {
		shell.T.Fatal(err)
	}
	return study
}

// BenchmarkScalingRecovery models noisy values of known functions at 4 to 64 ranks, and forecasts a run at 512.
func BenchmarkScalingRecovery(b *testing.B) {
	const trials = 420
	shell, random := newShell(b), rand.New(rand.NewPCG(1, 1))
	rows := []string{"truth\trepeats\tnoise\tright shape\tconstant within 10%\tmedian miss at 512\trange holds"}
	for _, set := range []struct {
		name   string
		shapes []synthetic.Growth
	}{{"constant", []synthetic.Growth{{}}}, {"10 usual", synthetic.UsualGrowths()}, {"all 42", synthetic.ExtraPGrowths()}} {
		for _, design := range []struct {
			repeats int
			noise   float64
		}{{5, 0}, {5, 0.01}, {5, 0.05}, {5, 0.1}, {1, 0.01}, {1, 0.05}} {
			var lines strings.Builder
			truths := make([]synthetic.Growth, trials)
			for i := range truths {
				truths[i] = set.shapes[i%len(set.shapes)].Scaled(random, 4, 64)
				for p := 4.0; p <= 64; p *= 2 {
					lines.WriteString(synthetic.Line(random, fmt.Sprint(`"p":`, p),
						strconv.Itoa(i), truths[i].At(p), design.noise, design.repeats))
				}
			}
			var shapes, constants, held int
			var misses []float64
			count := func(counter *int, holds bool) {
				if holds {
					*counter++
				}
			}
			for i, model := range studyOf(shell, shell.Write("known.jsonl", lines.String())).Models {
				truth := truths[i]
				run := synthetic.Noisy(random, truth.At(512), design.noise)
				count(&shapes, len(model.Terms) < 2 && model.Exponent == truth.Exponent && model.LogExponent == truth.Logs)
				count(&constants, math.Abs(model.Constant/truth.Constant-1) < 0.1)
				count(&held, run > model.Prediction.Low*(1-1e-6) && run < model.Prediction.High*(1+1e-6))
				misses = append(misses, math.Abs(model.Prediction.Value/truth.At(512)-1))
			}
			rows = append(rows, fmt.Sprintf("%s\t%d\t%.0f%%\t%.0f%%\t%.0f%%\t%.1f%%\t%.0f%%", set.name, design.repeats, 100*design.noise,
				100.0*float64(shapes)/trials, 100.0*float64(constants)/trials, 100*stats.Quantile(misses, 0.5), 100.0*float64(held)/trials))
		}
	}
	printTable(b, rows)
}

// BenchmarkScalingLimit finds where strong scaling of 1000/p + c·log2(p) falls below 80%, from runs at 4 to 64 ranks.
func BenchmarkScalingLimit(b *testing.B) {
	const trials = 100
	shell, random := newShell(b), rand.New(rand.NewPCG(2, 2))
	rows := []string{"noise\tmedian miss of the limit\trange holds"}
	for _, noise := range []float64{0.01, 0.05, 0.1} {
		var misses []float64
		held := 0
		for range trials {
			talk := 0.02 * math.Pow(20, random.Float64())
			time := func(p float64) float64 { return 1000/p + talk*math.Log2(p) }
			truth := 4.0
			for 4*time(4)/((truth+1)*time(truth+1)) >= 0.8 {
				truth++
			}
			var lines strings.Builder
			for p := 4.0; p <= 64; p *= 2 {
				params := fmt.Sprint(`"p":`, p)
				lines.WriteString(synthetic.Line(random, params, "compute", 1000/p, noise, 3) +
					synthetic.Line(random, params, "MPI_Allreduce", time(p)-1000/p, noise, 3))
			}
			found := studyOf(shell, shell.Write("known.jsonl", lines.String())).Limits[0].Largest
			if misses = append(misses, math.Abs(found.Value/truth-1)); truth >= found.Low && truth <= found.High {
				held++
			}
		}
		rows = append(rows, fmt.Sprintf("%.0f%%\t%.1f%%\t%d%%", 100*noise, 100*stats.Quantile(misses, 0.5), 100*held/trials))
	}
	printTable(b, rows)
}

// BenchmarkScalingLAMMPS models LAMMPS's melt, and forecasts a larger run that the models have not seen.
// Two cores cannot time more ranks, so over ranks it forecasts only what does not depend on the clock.
func BenchmarkScalingLAMMPS(b *testing.B) {
	shell := newShell(b)
	example, err := os.ReadFile("/usr/share/lammps/examples/melt/in.melt")
	if err != nil {
		b.Fatal(err)
	}
	shell.Write("melt", strings.NewReplacer("0 10 0 10 0 10", "0 $n 0 $n 0 $n", "run\t\t250", "run $s").Replace(string(example)))
	run := func(ranks, edge, steps, repeat int) string {
		folder, binding := fmt.Sprintf("%d-%d-%d-%d", ranks, edge, steps, repeat), "none"
		if ranks == 2 {
			binding = "core"
		}
		shell.With(fmt.Sprint("OMPI_MCA_mpi_yield_when_idle=", ranks > 2)).Must(rig.Commprof(), "run",
			"-o", folder, "--with", fmt.Sprint("nopapi,nompit,size=", 4*edge*edge*edge), "--",
			"mpirun.openmpi", "--oversubscribe", "--bind-to", binding, "-n", strconv.Itoa(ranks),
			"lmp", "-in", "melt", "-var", "n", strconv.Itoa(edge), "-var", "s", strconv.Itoa(steps), "-log", "none", "-screen", "none")
		return folder
	}
	rows := []string{"left out\tof\tmodel\tforecast\trange\tmeasured\tmiss"}
	check := func(at string, known, leftOut []string, series ...[2]string) {
		models := studyOf(shell, append([]string{"--at", at}, known...)...).Models
		lines := shell.Must(append([]string{rig.Commprof(), "scale", "--format", "jsonl"}, leftOut...)...)
		for line := range strings.Lines(lines) {
			var truth struct {
				Callpath, Metric string
				Value            []float64
			}
			if err := json.Unmarshal([]byte(line), &truth); err != nil {
				b.Fatal(err)
			}
			if slices.Contains(series, [2]string{truth.Callpath, truth.Metric}) {
				model := models[slices.IndexFunc(models, func(model scale.Model) bool {
					return model.Callpath == truth.Callpath && model.Metric == truth.Metric
				})]
				forecast, measured := model.Prediction, stats.Quantile(truth.Value, 0.5)
				rows = append(rows, fmt.Sprintf("%s\t%s %s\t%s\t%.3g\t%.3g to %.3g\t%.3g\t%+.1f%%",
					at, truth.Callpath, truth.Metric, model.Formula,
					forecast.Value, forecast.Low, forecast.High, measured, 100*(forecast.Value/measured-1)))
			}
		}
	}
	var sizes, larger, ranks []string
	for repeat := range 3 {
		for _, edge := range []int{8, 10, 13, 16, 20} {
			sizes = append(sizes, run(2, edge, 100, repeat))
		}
		larger = append(larger, run(2, 40, 100, repeat))
	}
	sent, sends := [2]string{"MPI_Send", scaling.BytesSent}, [2]string{"MPI_Send", scaling.Count}
	check("size=256000", sizes, larger, [2]string{scaling.WholeRun, scaling.Time}, [2]string{"MPI_Send", scaling.Time}, sent)
	for _, count := range []int{8, 12, 18, 27, 36} {
		ranks = append(ranks, run(count, 24, 20, 0))
	}
	check("ranks=64", ranks, []string{run(64, 24, 20, 0)}, sent, sends)
	printTable(b, rows)
}
