package overview

import (
	"bytes"
	"encoding/csv"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/centre"
	"commprof/report"
	"commprof/test/database"
)

func invented(jobs int, allJobs bool, change func(*centre.Record)) *centre.Summary {
	year := database.Year()
	tally := centre.NewTally(centre.Query{Period: year, By: centre.ByApplication}, allJobs)
	for record := range database.Records(jobs, year) {
		change(&record)
		tally.Add(&record)
	}
	return tally.Summary()
}

func rendered(t *testing.T, summary *centre.Summary, format report.Format, table string) string {
	t.Helper()
	content, err := Render(summary, format, 15, table)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestNamesStayText(t *testing.T) {
	const hostile = "</script><img src=x>\x1b[2J"
	summary := invented(20, true, func(r *centre.Record) {
		r.Application = hostile
		r.Details = centre.Details{
			Libraries: []string{hostile}, Nodes: []string{hostile}, Troubles: []centre.Trouble{{Node: hostile, Slow: true}},
		}
	})
	if page := rendered(t, summary, report.HTML, ""); strings.Contains(page, "<img") ||
		!strings.Contains(page, "&lt;img") || !strings.Contains(page, `class="calendar"`) {
		t.Error("the page runs a name, or lacks it")
	}
	for _, format := range []report.Format{report.Text, report.CSV, report.JSON} {
		if output := rendered(t, summary, format, "nodes"); strings.Contains(output, "\x1b") || !strings.Contains(output, "script") {
			t.Errorf("%s: %q", format, output)
		}
	}
}

func TestNamesNeverBecomeFormulas(t *testing.T) {
	for name, want := range map[string]string{
		"=1+1": "'=1+1", "+a": "'+a", "-a": "'-a", "@a": "'@a", "\t =a": "'=a",
		"a;=b": "a;'=b", `"=a`: `'"=a`, "a\n=b": "a =b", "a-b, c": "a-b, c",
	} {
		summary := invented(1, true, func(r *centre.Record) { r.Application, r.Flops = name, nil })
		lines, err := csv.NewReader(bytes.NewBufferString(rendered(t, summary, report.CSV, "groups"))).ReadAll()
		if err != nil || lines[0][0] != "application" || lines[1][0] != want ||
			lines[1][slices.Index(lines[0], "flops_per_rank_second")] != "" {
			t.Errorf("%q gave %q, %v", name, lines, err)
		}
	}
}

func TestEveryFormOfEverySummary(t *testing.T) {
	for want, summary := range map[string]*centre.Summary{
		"Profiled jobs lost about": invented(20000, true, func(*centre.Record) {}),
		"Your profiled jobs":       invented(9, false, func(*centre.Record) {}),
		"No profiled job ended":    invented(0, true, nil),
		"but none could be judged": invented(3, true, func(r *centre.Record) {
			r.Sums, r.Details = centre.Sums{Jobs: 1}, centre.Details{}
		}),
		"No profiled job of yours ende": invented(0, false, nil),
	} {
		text := rendered(t, summary, report.Text, "")
		if !strings.Contains(text, want) || !strings.Contains(rendered(t, summary, report.HTML, ""), want) ||
			strings.Contains(text, "NaN") {
			t.Errorf("want %q in:\n%s", want, text)
		}
		for line := range strings.Lines(text) {
			if len(line) > 80 {
				t.Errorf("too wide: %s", line)
			}
		}
		for table := range strings.SplitSeq(strings.Replace(Tables, " or ", ", ", 1), ", ") {
			_, err := Render(summary, report.CSV, 0, table)
			if refused := table == "nodes" && !summary.AllJobs; refused != (err != nil) {
				t.Errorf("%s: %v", table, err)
			}
		}
	}
}
