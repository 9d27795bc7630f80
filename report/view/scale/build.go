// Package scale words a scaling study as a document.
package scale

import (
	"cmp"
	"fmt"
	"strings"

	"commprof/analysis/scaling"
	"commprof/internal/words"
	"commprof/report/document"
)

type builder struct {
	*scaling.Study
	forText bool // which has room for only one graph
}

// Document puts the forecast first, then what it rests on.
func Document(study *scaling.Study, forText bool) *document.Document {
	b := builder{study, forText}
	d := &document.Document{Title: "Scaling of " + b.subject(), Facts: b.facts()}
	d.Tone = document.Neutral
	for _, note := range Notes(study.Notes) {
		d.Cautions = append(d.Cautions, document.Sentence(note))
	}
	if study.Forecast == nil {
		d.Verdict = "Too few runs to model " + b.subject()
		d.Lead = "A model needs 3 values of a parameter, and 5 to be relied on."
		d.Opening = b.runsToAdd()
		if len(study.Models) > 0 {
			d.Verdict, d.Sections = "Too few runs to forecast "+b.subject(), b.modelSections()
		}
		return d
	}
	if d.Verdict, d.Lead = b.verdict(), b.lead(); len(study.Limits) > 0 {
		d.Verdict += b.held()
	}
	if len(study.RunsToAdd) > 0 {
		d.Cautions = append(d.Cautions, "These models are rough, as they rest on few runs. See \"Runs to add\".")
	}
	if study.Dominant != nil {
		d.Opening = []document.Block{document.Paragraph(b.dominance())}
	}
	toAdd := document.Section{Heading: "Runs to add", Blocks: b.runsToAdd()}
	d.Sections = append(document.WithContent(toAdd, b.wholeSection(), b.partSection(), b.limitSection(), b.mapSection()),
		b.modelSections()...)
	d.Footer = "A range should hold " + words.Percent(study.Confidence) + " of runs, if the program goes on as it did. " +
		"It cannot foresee a change beyond the measured runs, such as a full cache or another switch."
	return d
}

func (b builder) subject() string {
	return cmp.Or(document.Name(b.Program), "the program")
}

func (b builder) facts() document.Facts {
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
		facts = append(facts, document.Fact{Label: "Scaling", Value: b.scalingKind()})
	}
	return facts
}

func (b builder) scalingKind() string {
	switch {
	case b.Scaling == scaling.PerSize:
		return "over the size alone: efficiency is the size done in a second, against the smallest run"
	case b.Scaling == scaling.Weak && b.ScalingGuessed:
		return "weak, guessed because more ranks did not shorten the work. If the problem was the same in all runs, add --scaling strong."
	case b.Scaling == scaling.Weak:
		return "weak: each rank's work stays the same, so the time should too"
	case b.ScalingGuessed:
		return "strong, guessed because more ranks shortened the work. If each rank's part was the same, add --scaling weak."
	default:
		return "strong: the problem stays the same, so twice the ranks should halve the time"
	}
}

func (b builder) verdict() string {
	if len(b.Limits) == 0 {
		return fmt.Sprintf("At %s, expect %s", b.run(b.Target), b.expected(b.amount(b.Forecast.Metric)(b.Forecast.Prediction.Value)))
	}
	limit, subject := b.Limits[0], cmp.Or(document.Name(b.Program), "The program")
	switch largest, wanted := limit.Largest.Value, efficiency(limit.Efficiency); {
	case largest >= limit.Horizon && limit.Largest.Low < limit.Horizon:
		return fmt.Sprintf("%s keeps %s efficiency up to %s, and probably beyond", subject, wanted, b.about(limit.Largest.Low))
	case largest >= limit.Horizon:
		return fmt.Sprintf("%s shows no sign of falling below %s efficiency", subject, wanted)
	case largest <= limit.From[b.Over]:
		return fmt.Sprintf("%s falls below %s efficiency right after %s", subject, wanted, setting(b.Over, exactly(limit.From[b.Over])))
	default:
		return fmt.Sprintf("%s keeps %s efficiency up to about %s", subject, wanted, b.about(largest))
	}
}

func (b builder) expected(amount string) string {
	switch metric := b.Forecast.Metric; {
	case b.Program != "" && metric == scaling.Time:
		return "a run time of " + amount
	case b.Program != "":
		return amount + " for each rank's " + metricName(metric)
	default:
		return metricName(metric) + " " + amount
	}
}

func (b builder) lead() string {
	format := b.amount(b.Forecast.Metric)
	if len(b.Limits) == 0 {
		if span := interval(b.Forecast.Prediction, format); span != "" {
			return "The likely range is " + span + "."
		}
		return "The models fit the measurements closely."
	}
	limit, text := b.Limits[0], ""
	switch span := b.limitRange(limit); {
	case limit.Largest.Low >= limit.Horizon:
		text = "The search for a limit ended at " + b.about(limit.Horizon) + ". "
	case span != "":
		text = "The limit's likely range is " + span + ". "
	}
	return fmt.Sprintf("%sAt %s, expect %s, and %s efficiency against the run at %s.", text, b.run(b.Target),
		b.expected(withInterval(b.Forecast.Prediction, format)), withInterval(*b.Forecast.Efficiency, efficiency),
		setting(b.Over, exactly(limit.From[b.Over])))
}

func (b builder) limitRange(limit scaling.Limit) string {
	return interval(limit.Largest, func(value float64) string { return limitValue(limit, value) })
}

func limitValue(limit scaling.Limit, value float64) string {
	if value >= limit.Horizon {
		return "over " + roughly(limit.Horizon)
	}
	return roughly(value)
}

func (b builder) dominance() string {
	dominant, kind, verb := b.Dominant, "part", "will be"
	if call, _ := scaling.CallOf(dominant.Callpath); call != "" {
		kind = "MPI site"
	}
	if dominant.Chance < 0.9 || dominant.Model.Error > scaling.PoorFit {
		verb = "may be"
	}
	var rival scaling.Part
	for _, part := range b.Forecast.Parts {
		if part.Callpath != dominant.Callpath && part.Chance > rival.Chance {
			rival = part
		}
	}
	text := fmt.Sprintf("At %s, %s %s the largest %s, with %s of the %s, against %s in the largest run so far.",
		b.run(b.Target), callpath(dominant.Callpath), verb, kind, words.Percent(dominant.Share),
		metricName(b.Forecast.Metric), words.Percent(dominant.ShareNow))
	if dominant.From > 0 {
		text += fmt.Sprintf(" It passes %s at about %s.", callpath(dominant.Overtakes), b.about(dominant.From))
	}
	if dominant.Model.Error > scaling.PoorFit {
		text += " Its model is poor: it is off by " + miss(dominant.Model) + " on a point that is left out."
	}
	if dominant.Chance < 0.9 {
		text += fmt.Sprintf(" The chance that it leads is %s, and that of %s is %s.",
			words.Percent(dominant.Chance), callpath(rival.Callpath), words.Percent(rival.Chance))
	}
	if rising := dominant.Rising; rising != nil {
		text += fmt.Sprintf(" %s gains most, from %s to %s.",
			callpath(rising.Callpath), words.Percent(rising.ShareNow), words.Percent(rising.Share))
	}
	return text
}

func (b builder) runsToAdd() []document.Block {
	if len(b.RunsToAdd) == 0 {
		return nil
	}
	var lines document.Code
	for _, place := range b.RunsToAdd {
		lines = append(lines, b.toRun(place))
	}
	text := "Add these runs, or others as far apart." +
		document.OnlyIf(b.Repeat, " Running each point 3 times also shows how much is noise.")
	blocks := []document.Block{document.Paragraph(text), lines}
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
	var settings []string
	for _, parameter := range b.Parameters {
		settings = append(settings, document.Name(parameter.Name)+"="+plain(parameter.Name))
	}
	return "  " + strings.Join(settings, " ")
}
