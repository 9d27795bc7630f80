package advice

import (
	"flag"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/findings"
	"commprof/analysis/summary"
	"commprof/report/view/wording"
	"commprof/test/wordingtest"
)

var update = flag.Bool("update", false, "rewrite testdata/examples.txt")

func (e example) report() *summary.Report {
	run := summary.World{Program: "app", Command: "./app -n 3", Ranks: 8, InitSeconds: 28, FinalizeSeconds: new(2.0)}
	run.Seconds, run.Sites = 100, make([]summary.Site, 1)
	site := &run.Sites[0]
	site.Call, site.Count, site.Place = "MPI_Recv", 1000, summary.Place{Function: "halo", File: "/src/halo.c", Line: 7}
	report := &summary.Report{
		Job: summary.Job{ID: 42, CPUs: 16}, Worlds: []summary.World{run},
		Findings: []summary.Finding{{ID: e.id, Evidence: e.evidence, Site: site}},
	}
	for _, change := range e.changes {
		change(report)
	}
	return report
}

func TestTheExamplesReachAllTheWords(t *testing.T) {
	wordingtest.Watch(t, &book)
	var all strings.Builder
	for _, e := range examples() {
		report := e.report()
		f, err := worded(report, report.Findings[0])
		if err != nil || f.Text == "" || f.Action == "" {
			t.Errorf("%s: %+v, %v", e.id, f, err)
		}
		parts := append([]string{"== " + f.Title, f.Text}, f.Evidence...)
		fmt.Fprintf(&all, "%s\n\n", strings.TrimSpace(strings.Join(append(parts, "Do: "+f.Action, f.Paste), "\n")))
	}
	const golden = "testdata/examples.txt"
	if *update {
		if err := os.WriteFile(golden, []byte(all.String()), 0o666); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if difference := cmp.Diff(string(want), all.String()); err != nil || difference != "" {
		t.Errorf("if you meant this, run the test with -update: %v\n%s", err, difference)
	}
}

func TestEveryFindingHasWords(t *testing.T) {
	for _, id := range findings.IDs() {
		if title := Title(id); title == "" || strings.ContainsAny(title, "{:#") {
			t.Errorf("words/%s.txt must start with a line of plain text after \"title: \"", id)
		}
	}
}

func TestAMistakeInTheWordsLeavesTheFinding(t *testing.T) {
	for _, evidence := range []any{nil, findings.Polling{}} {
		f := Of(of("late-sender", evidence, cutByTrace).report())[0]
		if f.Title != "late senders" || f.Site == nil || !strings.Contains(fmt.Sprint(f.Evidence), "Some words are missing") {
			t.Errorf("%+v", f)
		}
	}
}

// A report words its findings several times, and parsing is most of the cost of that.
func TestAFileOfWordsIsParsedOnce(t *testing.T) {
	report := examples()[0].report()
	again := testing.AllocsPerRun(3, func() { Of(report) })
	unparsed := wording.Book{Files: book.Files, Funcs: book.Funcs}
	afresh := testing.AllocsPerRun(3, func() { _, _ = unparsed.Say(report.Findings[0].ID, valuesOf(report, report.Findings[0])) })
	if again > afresh/2 {
		t.Errorf("wording a finding again takes %.0f allocations, and %.0f with parsing", again, afresh)
	}
}
