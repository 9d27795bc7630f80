package comparison

import (
	"testing"

	"commprof/analysis/compare"
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/report"
	"commprof/test/rig"
)

func timeOf(sampled bool, seconds ledger.Buckets) *ledger.Time {
	account := ledger.TimeOf(seconds.Sum(), seconds)
	account.Sampled, account.WaitSource = sampled, ledger.Estimated
	return &account
}

func bucket(name string, a, b float64) compare.Bucket {
	return compare.Bucket{Name: name, CoreSeconds: compare.Pair[float64]{A: a, B: b}, Difference: b - a}
}

// forms gives the text, the page, and the text of the PDF.
func forms(t *testing.T, c *compare.Comparison) (texts []string) {
	t.Helper()
	worded, shell := JSONOf(c), rig.NewShell(t)
	for _, format := range []report.Format{report.Text, report.HTML, report.PDF} {
		content, err := report.Answer(worded, Build(worded, format != report.Text), format)
		if err != nil {
			t.Fatal(err)
		}
		texts = append(texts, string(content))
	}
	texts[2] = shell.Must("pdftotext", "-layout", shell.Write("compare.pdf", texts[2]), "-")
	return texts
}

func TestEveryFormHasTheLedgersAndTheHotSpots(t *testing.T) {
	c := &compare.Comparison{WholeJobs: true, Verdict: compare.Slower, Pair: compare.Pair[compare.Side]{
		A: compare.Side{Seconds: 1000, Complete: true, Time: timeOf(true, ledger.Buckets{Compute: 3000, IO: 1000})},
		B: compare.Side{Seconds: 2000, Complete: true, Time: timeOf(true, ledger.Buckets{Compute: 5500, IO: 500, Asleep: 2000})},
	}}
	c.Buckets = []compare.Bucket{bucket("compute", 3000, 5500), bucket("mpi_wait", 0, 0), bucket("io", 1000, 500),
		bucket("asleep", 0, 2000)}
	c.Hotspots = []compare.Hotspot{{
		Place:  summary.Place{Function: "solve", File: "/src/a.c", Line: 7},
		Timing: compare.Timing{Seconds: compare.Pair[float64]{A: 60, B: 2560}},
	}}
	texts := forms(t, c)
	for _, text := range texts {
		rig.CheckContains(t, text, "start to its end", "Computing", "2,500", "Asleep", "a.c:7", "41 min 40 s")
	}
	rig.CheckContains(t, texts[0], "Computing 3,000 5,500 +2,500 75% 69% File I/O 1,000 500 -500", "In all 4,000 8,000 +4,000")
}

func TestUnlikeLedgersStandApart(t *testing.T) {
	c := &compare.Comparison{Pair: compare.Pair[compare.Side]{
		A: compare.Side{Time: timeOf(false, ledger.Buckets{Compute: 8, MPIWait: 2})},
		B: compare.Side{Time: timeOf(true, ledger.Buckets{Compute: 3, Asleep: 5, MPIWait: 4})},
	}, Buckets: []compare.Bucket{bucket("mpi_wait", 2, 4), bucket(compare.Rest, 8, 8)}}
	rig.CheckContains(t, forms(t, c)[0], "Waiting in MPI ~2.0 ~4.0 +2.0", "All the rest 8.0 8.0 same", "Outside MPI 8.0 - - 80% -",
		"Computing - 3.0 - - 25%", "Only B was sampled")
}
