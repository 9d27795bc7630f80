package bench_test

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/analysis/compare"
	"commprof/internal/stats"
	"commprof/report/view/comparison"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

// BenchmarkCompare counts how often the first part is the planted cause, and how often like runs are called different.
// Each run of a kind is held against each plain run.
func BenchmarkCompare(b *testing.B) {
	const rounds = 6
	mpi, shell := rig.OpenMPI(), newShell(b).With("MESSAGES=2000")
	app := mpi.Build(shell, "changes", "-O1", rig.App("changes.c"))
	rebuilt := mpi.Build(shell, "rebuilt", "-O2", "-DWORK_FACTOR=1.3", rig.App("changes.c"))
	shell.Must("sh", "-c", "mkdir new; mv "+rebuilt+" new/changes")
	lammps := []string{"lmp", "-screen", "none", "-log", "none", "-in", shell.Write("in.melt", strings.Join([]string{
		"units lj", "lattice fcc 0.8442", "region box block 0 10 0 10 0 10", "create_box 1 box", "create_atoms 1 box", "mass 1 1.0",
		"velocity all create 3.0 87287", "pair_style lj/cut 2.5", "pair_coeff 1 1 1.0 1.0 2.5", "fix 1 all nve", "run 400\n",
	}, "\n"))}
	kinds := []struct {
		name, knob string
		command    []string
		against    int // the kind that is A
		cause      compare.Cause
		says       string
	}{
		{"like runs", "", []string{app}, 0, "", ""},
		{"like runs of LAMMPS", "", lammps, 1, "", ""},
		{"more computation", "WORK=0.013", []string{app}, 0, compare.Computation, ""},
		{"a late rank", "LATE=0.003", []string{app}, 0, compare.Imbalance, "rank 1 "},
		{"more messages", "MESSAGES=12000", []string{app}, 0, compare.CallCount, "in exchange"},
		{"larger messages", "BYTES=32000", []string{app}, 0, compare.MessageSize, "in exchange"},
		{"a lower eager limit", "OMPI_MCA_btl_vader_eager_limit=256", []string{app}, 0, compare.CallSpeed, "btl_vader_eager_limit"},
		{"TCP for shared memory", "OMPI_MCA_btl=self,tcp", []string{app}, 0, compare.CallSpeed, "transport"},
		{"a rebuild", "", []string{"new/changes"}, 0, compare.Computation, "a new build"},
	}
	folder := func(kind, round int) string { return fmt.Sprint("run", kind, "-", round) }
	for round := range rounds {
		for i, kind := range kinds {
			shell.With(strings.Fields(kind.knob)...).Must(slices.Concat(
				[]string{rig.Commprof(), "run", "-o", folder(i, round), "--", "mpirun.openmpi", "--bind-to", "core", "-n", "2"},
				kind.command)...)
		}
	}
	rows := []string{"B has\tA takes, s\tB over A\tpairs\tright\twithin noise\ta wrong cause"}
	for i, kind := range kinds {
		var seconds, ratios []float64
		var right, silent int
		for pair := range rounds * rounds {
			if i == kind.against && pair/rounds == pair%rounds {
				continue
			}
			var c comparison.JSON
			if err := json.Unmarshal([]byte(shell.Must(rig.Commprof(), "compare", folder(kind.against, pair/rounds),
				folder(i, pair%rounds), "--format", "json")), &c); err != nil {
				b.Fatal(err)
			}
			seconds, ratios = append(seconds, c.A.Seconds), append(ratios, 1+c.Relative)
			switch first := c.Parts[0]; {
			case len(c.Parts) == 1 && kind.cause == "":
				right, silent = right+1, silent+1
			case len(c.Parts) == 1:
				silent++
			case c.Verdict == compare.Slower && first.Cause == kind.cause &&
				strings.Contains(first.Text+strings.Join(first.Suspects, " "), kind.says):
				right++
			}
		}
		wrong := len(ratios) - silent
		if kind.cause != "" {
			wrong -= right
		}
		rows = append(rows, fmt.Sprintf("%s\t%.2f\t%.2f (%.2f-%.2f)\t%d\t%d\t%d\t%d",
			kind.name, stats.Quantile(seconds, 0.5), stats.Quantile(ratios, 0.5),
			slices.Min(ratios), slices.Max(ratios), len(ratios), right, silent, wrong))
	}
	printTable(b, rows)
}

// timeEarlierJobs returns the median and the longest time of the query for a mail's line, over the last jobs of an invented year.
func timeEarlierJobs(b *testing.B, db *store.Store) string {
	var last []centre.Record
	year := database.Year()
	if err := db.EachRecord(b.Context(), database.Cluster, year.Before.Add(-2*time.Hour), year.Before, func(r centre.Record) error {
		last = append(last, r)
		return nil
	}); err != nil {
		b.Fatal(err)
	}
	var seconds []float64
	for _, record := range last {
		began := time.Now()
		if _, err := db.LikeRecords(b.Context(), record); err != nil {
			b.Fatal(err)
		}
		seconds = append(seconds, time.Since(began).Seconds())
	}
	return fmt.Sprintf("earlier jobs for a mail, the slowest and the median\t%d\t%.4f\t%.4f\t",
		len(last), slices.Max(seconds), stats.Quantile(seconds, 0.5))
}
