// Package scale words a scaling study as a document.
package scale

import (
	"embed"
	"fmt"
	"strings"
	"text/template"

	"commprof/analysis/scaling"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/wording"
)

//go:embed words
var files embed.FS

// book says what is found. The tests say every branch of it, so none fails.
var book = wording.Open(files, template.FuncMap{
	"name":       document.Name,
	"callpath":   callpath,
	"metric":     metricName,
	"efficiency": efficiency,
	"miss":       miss,
	"limitRange": limitRange,
	"isPoor":     func(model *scaling.Model) bool { return model.Error > scaling.PoorFit },
})

// builder has exported methods for the words to use.
type builder struct {
	*scaling.Study
	forText bool // which has room for only one graph
}

// Document puts the forecast first, then what it rests on.
func Document(study *scaling.Study, forText bool) *document.Document {
	b := builder{study, forText}
	said, _ := book.Say("study", b)
	d := &document.Document{Title: said.One("title"), Facts: b.facts(said.One("scaling")), Footer: said.One("footer")}
	d.Tone, d.Verdict, d.Lead = document.Neutral, said.One("verdict"), said.One("lead")
	d.Cautions = append(document.Each(Notes(study.Notes), document.Sentence), said["caution"]...)
	if study.Forecast == nil {
		if d.Opening = b.runsToAdd(); len(study.Models) > 0 {
			d.Sections = b.modelSections()
		}
		return d
	}
	if study.Dominant != nil {
		d.Opening = []document.Block{document.Paragraph(said.One("dominant"))}
	}
	toAdd := document.Section{Heading: "Runs to add", Blocks: b.runsToAdd()}
	d.Sections = append(document.WithContent(toAdd, b.wholeSection(), b.partSection(), b.limitSection(), b.mapSection()),
		b.modelSections()...)
	return d
}

func (b builder) facts(kindOfScaling string) document.Facts {
	runs := words.Counted(b.Runs, "run") + " at " + words.Counted(b.Points, "point") +
		document.OnlyIf(b.Repeat && len(b.RunsToAdd) == 0, ". Running each 3 times would narrow the ranges.")
	facts := document.Facts{{Label: "Measured", Value: runs}}
	for _, parameter := range b.Parameters {
		fact := document.Fact{Label: document.Capitalised(parameter.Name), Value: listed(parameter.Values)}
		if parameter.Name != scaling.Ranks && parameter.Name != scaling.Size {
			fact = document.Fact{Label: "Parameter", Value: setting(parameter.Name, fact.Value)}
		}
		fact.Value += document.OnlyIf(parameter.Role == scaling.Tied, " (in step, so not modelled apart)")
		facts = append(facts, fact)
	}
	if b.Scaling != "" {
		facts = append(facts, document.Fact{Label: "Scaling", Value: kindOfScaling})
	}
	return facts
}

// Expected words the forecast, with a range if one is given.
func (b builder) Expected(span string) string {
	metric := b.Forecast.Metric
	switch amount := b.amount(metric)(b.Forecast.Prediction.Value) + document.OnlyIf(span != "", " ("+span+")"); {
	case b.Program != "" && metric == scaling.Time:
		return "a run time of " + amount
	case b.Program != "":
		return amount + " for each rank's " + metricName(metric)
	default:
		return metricName(metric) + " " + amount
	}
}

func (b builder) Range() string           { return interval(b.Forecast.Prediction, b.amount(b.Forecast.Metric)) }
func (b builder) EfficiencyRange() string { return interval(*b.Forecast.Efficiency, efficiency) }

// Smallest names the run that counts as 100% efficient.
func (b builder) Smallest() string { return setting(b.Over, exactly(b.Trends.Values[0])) }

// Rival is the part that is likeliest to lead in the dominant one's place.
func (b builder) Rival() (rival scaling.Part) {
	for _, part := range b.Forecast.Parts {
		if part.Callpath != b.Dominant.Callpath && part.Chance > rival.Chance {
			rival = part
		}
	}
	return rival
}

// IsMPI reports whether a callpath starts with an MPI function.
func (builder) IsMPI(path string) bool {
	call, _ := scaling.CallOf(path)
	return call != ""
}

func limitRange(limit scaling.Limit) string {
	return interval(limit.Largest, func(value float64) string { return limitValue(limit, value) })
}

func limitValue(limit scaling.Limit, value float64) string {
	if value >= limit.Horizon {
		return "over " + roughly(limit.Horizon)
	}
	return roughly(value)
}

func (b builder) runsToAdd() []document.Block {
	if len(b.RunsToAdd) == 0 {
		return nil
	}
	text := "Add these runs, or others as far apart." +
		document.OnlyIf(b.Repeat, " Running each point 3 times also shows how much is noise.")
	blocks := []document.Block{document.Paragraph(text), document.Code(document.Each(b.RunsToAdd, b.toRun))}
	if b.Program != "" && b.Points == 1 && b.Runs > 1 {
		blocks = append(blocks, document.Paragraph("If these runs differ in the problem's size, "+
			"give the sizes with --sizes, or next time with --profile-comm=size=N."))
	}
	return blocks
}

// toRun gives sbatch's options for a profile, and the parameters for JSON Lines.
func (b builder) toRun(place map[string]float64) string {
	plain := func(name string) string { return strings.ReplaceAll(exactly(place[name]), ",", "") }
	if _, sized := place[scaling.Size]; b.Program != "" {
		return fmt.Sprintf("sbatch --ntasks=%s --profile-comm%s ...",
			plain(scaling.Ranks), document.OnlyIf(sized, "=size="+plain(scaling.Size)))
	}
	assignment := func(parameter scaling.Parameter) string {
		return document.Name(parameter.Name) + "=" + plain(parameter.Name)
	}
	return "  " + strings.Join(document.Each(b.Parameters, assignment), " ")
}
