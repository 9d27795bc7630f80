// Package trials words the result of commprof tune.
package trials

import (
	"embed"
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"
	"text/template"

	"commprof/analysis/tuning"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/wording"
)

//go:embed words
var files embed.FS

// book says how the tuning came out. The tests say every branch of it, so none fails.
var book = wording.Open(files, template.FuncMap{
	"name":        document.Name,
	"sentence":    document.Sentence,
	"capitalised": document.Capitalised,
	"saving":      percent,
	"interval":    interval,
	"mayNarrow":   func(r *JSON) bool { return !tuning.IsSettled(r.Pairs) && r.Gain.Share > tuning.LeastGain },
})

// Document words a result.
func Document(r *JSON) *document.Document {
	d := &document.Document{Title: r.said.One("title"), Footer: r.said.One("footer")}
	d.Tone, d.Verdict, d.Lead, d.Cautions = document.Neutral, r.said.One("verdict"), r.said.One("lead"), r.said["caution"]
	switch r.Outcome {
	case tuning.Gained:
		d.Tone, d.Opening = document.Good, []document.Block{document.Code(document.Verbatim(strings.Join(r.Paste, "\n")))}
	case tuning.Unfinished:
		if d.Tone = document.Bad; r.Result.Candidate != nil {
			d.Opening = []document.Block{document.Paragraph(r.said.One("best")), document.Code(r.Result.Candidate.Settings.Assignments())}
		}
	}
	for _, note := range r.Notes {
		d.Opening = append(d.Opening, document.Paragraph(document.Sentence(note)))
	}
	d.Facts = document.Facts{
		{Label: "Command", Value: document.Sentence(r.Command)},
		{Label: "Library", Value: document.Name(r.Library) + ", " + words.Counted(r.Ranks, "rank")},
		{Label: "Cost", Value: fmt.Sprintf("%s in %s, of a budget of %s",
			words.Counted(r.Runs, "run"), words.Time(r.UsedSeconds), words.Time(r.BudgetSeconds))},
		{Label: "Output", Value: document.Sentence(filepath.Join(r.Folder, "run-*.log"))},
		{Label: "Profile", Value: document.Sentence(ReportCommand(r.Folder))},
	}
	d.Sections = document.WithContent(confirmation(r), knobs(r), scenarios(r))
	return d
}

func interval(gain *tuning.Gain) string {
	return fmt.Sprintf("%s (%s to %s at %.0f%% confidence)",
		percent(gain.Share), percent(gain.Low), percent(gain.High), 100*gain.Confidence)
}

func percent(share float64) string {
	switch {
	case share < -9.99:
		return "below -999%"
	case math.Abs(share) < 0.0005:
		return "0%"
	case math.Abs(share) < 0.0995:
		return fmt.Sprintf("%.1f%%", 100*share)
	default:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
}

func confirmation(r *JSON) document.Section {
	const about = "Whole runs of the command with no profiler, in pairs whose order was drawn by lot."
	if len(r.Pairs) == 0 {
		return document.Section{}
	}
	byDefault, best := document.Curve{Name: "default"}, document.Curve{Name: "best of the search"}
	for i, pair := range r.Pairs {
		byDefault.Points = append(byDefault.Points, document.XY{X: float64(i + 1), Y: pair.Default})
		best.Points = append(best.Points, document.XY{X: float64(i + 1), Y: pair.Tuned})
	}
	pairs := document.Ruler{Title: "pair", Format: func(at float64) string {
		return document.OnlyIf(at != 0 && at == math.Trunc(at), words.Quantity(at))
	}}
	graph := document.GraphOf("Time of each run", pairs, document.Ruler{Title: "time", Format: words.Time}, byDefault, best)
	return document.Section{Heading: "Confirmation", About: about, Blocks: []document.Block{document.Graphs{graph}}}
}

func knobs(r *JSON) document.Section {
	section := document.Section{
		Heading: "What was varied", About: "The share is that of the first run which these calls took, on the rank where they took most.",
	}
	table := document.Table{Columns: []document.Column{{Name: "Setting"}, {Name: "Share", Numeric: true}, {Name: "Why", Sentence: true}}}
	for _, knob := range r.Knobs {
		table.AddText(knob.Name, words.Percent(knob.Share), knob.Why)
		section.Blocks = []document.Block{table}
	}
	return section
}

func scenarios(r *JSON) document.Section {
	const about = "Median time from MPI_Init to MPI_Finalize, under the profiler. So few runs rank the scenarios, but prove no gain."
	section := document.Section{Heading: "The search", About: about}
	if len(r.Scenarios) == 1 {
		return section
	}
	table := document.Table{Columns: document.Headings(1, "Scenario", "Runs", "Time", "Change")}
	var dropped document.Notes
	var untried int
	var slowest float64
	for _, scenario := range r.Scenarios {
		slowest = max(slowest, scenario.Typical())
	}
	for i, scenario := range r.Scenarios {
		switch seconds := scenario.Typical(); {
		case !scenario.Fault.IsSound():
			dropped = append(dropped, document.Fact{
				Label: "Dropped: " + scenario.Name,
				Value: document.Sentence("It " + scenario.Dropped + ". See " + lastLog(scenario.Scenario) + "."),
			})
		case len(scenario.Seconds) == 0:
			untried++
		default:
			change := document.Dash().Text
			if i > 0 {
				change = fmt.Sprintf("%+.1f%%", 100*(seconds/r.Scenarios[0].Typical()-1))
			}
			depth := max(0, len(scenario.Choices)-1)
			name := document.OnlyIf(depth > 0, "and ") + nameOf(scenario.Choices[depth:])
			row := table.AddText(name, fmt.Sprint(len(scenario.Seconds)), words.Time(seconds), change)
			row.Depth, row.Bar = depth, []document.Slice{{Share: seconds / slowest, Role: document.Amount}}
		}
	}
	section.Blocks = []document.Block{table}
	if slices.ContainsFunc(table.Rows, func(row document.Row) bool { return row.Depth > 0 }) {
		section.Blocks = append(section.Blocks,
			document.Note("A row that starts with \"and\" adds to the best of the rows before it that are indented less."))
	}
	if untried > 0 {
		section.Blocks = append(section.Blocks, document.Note("There was no time for "+words.Counted(untried, "more scenario")+"."))
	}
	if dropped != nil {
		section.Blocks = append(section.Blocks, dropped)
	}
	return section
}
