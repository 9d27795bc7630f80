// Package trials words the result of commprof tune.
package trials

import (
	"fmt"
	"math"
	"path/filepath"
	"slices"
	"strings"

	"commprof/analysis/tuning"
	"commprof/internal/words"
	"commprof/report/document"
)

// Document words a result.
func Document(r *JSON) *document.Document {
	program := document.Name(r.Program)
	d := &document.Document{
		Title: "Tuning " + program, Footer: "Made by commprof tune. Its folder has this as result.txt, .json, .html and .pdf.",
	}
	d.Tone, d.Verdict, d.Lead = document.Neutral, "Nothing beat the default", lead(r)
	switch r.Outcome {
	case tuning.Gained:
		d.Tone, d.Verdict = document.Good, fmt.Sprintf("%s takes %s less time with these settings", program, percent(r.Gain.Share))
		d.Opening = []document.Block{document.Code(document.Verbatim(strings.Join(r.Paste, "\n")))}
		if r.Why != "" {
			d.Cautions = append(d.Cautions, "The confirmation was cut short: "+document.Sentence(r.Why)+".")
		}
	case tuning.NothingToTune:
		d.Verdict = "Nothing beat the default: there is nothing to tune"
	case tuning.Unfinished:
		d.Tone, d.Verdict = document.Bad, "Tuning did not finish, and no gain is confirmed"
		d.Opening = bestSoFar(r)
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

func lead(r *JSON) string {
	why, candidate := document.Capitalised(document.Sentence(r.Why))+".", document.Sentence(r.Candidate)
	switch {
	case r.Outcome == tuning.Gained:
		return fmt.Sprintf(
			"The best scenario is \"%s\". In %d pairs of fresh runs it saved %s of the whole command's time, start-up included. "+
				"That holds for this input on these nodes. Paste this into the job's script, before the launcher:",
			candidate, len(r.Pairs), interval(r.Gain))
	case r.Outcome == tuning.NoGain && r.Gain != nil:
		more := document.OnlyIf(!tuning.IsSettled(r.Pairs) && r.Gain.Share > tuning.LeastGain, " A larger budget would narrow that.")
		return fmt.Sprintf("The best of the search, \"%s\", showed no clear gain in %d pairs of fresh runs: %s.%s",
			candidate, len(r.Pairs), interval(r.Gain), more)
	case r.Why == "":
		return "No scenario was faster in the search, so there was none to confirm."
	default:
		return why
	}
}

func bestSoFar(r *JSON) []document.Block {
	if r.Result.Candidate == nil {
		return nil
	}
	text := "The best so far, which may owe its place to chance, is \"" + r.Candidate + "\"."
	if r.Gain != nil {
		text += fmt.Sprintf(" In %d pairs of fresh runs it saved %s.", len(r.Pairs), interval(r.Gain))
	}
	return []document.Block{document.Paragraph(text + " It sets:"), document.Code(r.Result.Candidate.Settings.Assignments())}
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
		return document.OnlyIf(at != 0 && at == math.Trunc(at), document.Quantity(at))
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
