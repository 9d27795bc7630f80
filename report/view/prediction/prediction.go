// Package prediction words what commprof predict found.
package prediction

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"commprof/analysis/predict"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
)

// Document lays a prediction out.
func Document(p *JSON) *document.Document {
	d := &document.Document{Title: "commprof predict: " + document.Name(p.Program), Facts: facts(p), Footer: footer(p)}
	d.Verdict, d.Lead, d.Tone = verdict(p), lead(p), document.Neutral
	if p.Prefix {
		d.Cautions = append(d.Cautions, fmt.Sprintf("The trace covers only the first %s of the %s that were run, and so do these times.",
			words.Time(p.Measured), words.Time(p.Run)))
	}
	for _, note := range p.Notes {
		d.Cautions = append(d.Cautions, document.Sentence(note))
	}
	if p.Surface != nil {
		d.Opening = append(d.Opening, surfaces(p))
	}
	d.Opening = append(d.Opening, times(p)...)
	addUnmodelled(d, p)
	return d
}

// muchUnmodelled is the share of the ranks' time from which such calls may hide what a network would save.
const muchUnmodelled = 0.05

// addUnmodelled gives the calls as much room as their time deserves.
func addUnmodelled(d *document.Document, p *JSON) {
	var names []string
	for _, call := range p.Unmodelled {
		names = append(names, call.Call)
	}
	seconds, share := p.UnmodelledTime()
	if share >= muchUnmodelled {
		d.Cautions = append(d.Cautions,
			fmt.Sprintf("Calls that are not modelled took %s of the ranks' time, and no network changes that here.", words.Percent(share)))
	}
	if share >= 0.001 {
		d.Sections = append(d.Sections, unmodelled(p.Unmodelled))
	} else if len(names) > 0 {
		d.Opening = append(d.Opening, document.Note(fmt.Sprintf("Not modelled: calls with no message to replay (%s), %s in all.",
			document.Sentence(strings.Join(names, ", ")), words.Time(seconds))))
	}
}

func times(p *JSON) []document.Block {
	table := document.Table{Columns: document.Headings(1, "Machine", "Time", "Change")}
	rows := []Alternative{{Name: "measured", Predicted: p.Measured}}
	if p.Baseline != nil {
		rows = append(rows, Alternative{Name: "the same machine, replayed", Predicted: p.Baseline.Seconds})
	}
	name := "predicted"
	switch isBound := p.Method == predict.ByBound; {
	case p.Machine.Ideal:
		name = "an infinitely fast network" + document.OnlyIf(isBound, ", lower bound")
	case isBound:
		name = "lower bound"
	}
	rows = append(append(rows, Alternative{Name: name, Predicted: p.Predicted}), p.Alternatives...)
	longest := slices.MaxFunc(rows, func(a, b Alternative) int { return cmp.Compare(a.Predicted, b.Predicted) }).Predicted
	var notes []document.Block
	for i, r := range rows {
		against := document.Value{Text: change(r.Predicted, p.Measured), Order: r.Predicted}
		if i == 0 {
			against = document.Value{}
		} else if r.Preset {
			r.Name += " *"
			notes = []document.Block{document.Note("* A preset, from nominal and assumed figures that were not measured.")}
		}
		row := table.Add(document.Value{Text: r.Name}, document.TimeValue(r.Predicted), against)
		row.Bar = []document.Slice{{Share: stats.ShareOf(r.Predicted, longest), Role: document.Amount}}
	}
	return append([]document.Block{table}, notes...)
}

// mostShown keeps a sign from standing before ">99.9%".
const mostShown = 0.999

// change is short, for a cell.
func change(seconds, measured float64) string {
	switch ratio := seconds / measured; {
	case measured == 0:
		return document.Dash().Text
	case ratio >= 2:
		return factor(ratio) + "x"
	case math.Abs(ratio-1) < 0.001:
		return "0%"
	case ratio > 1:
		return "+" + words.Percent(ratio-1)
	default:
		return "-" + words.Percent(min(1-ratio, mostShown))
	}
}

func factor(ratio float64) string {
	if ratio < 9.95 {
		return fmt.Sprintf("%.1f", ratio)
	}
	return words.Grouped(uint64(min(1e18, math.Round(ratio))))
}

func surfaces(p *JSON) document.Surfaces {
	across, down := document.Axis{Title: "bandwidth"}, document.Axis{Title: "latency"}
	for _, bandwidth := range p.Surface.Bandwidths {
		across.Labels = append(across.Labels, rate(bandwidth))
	}
	var doublings [][]float64
	for i, latency := range p.Surface.Latencies {
		down.Labels, doublings = append(down.Labels, delay(latency)), append(doublings, nil)
		for _, seconds := range p.Surface.Predicted[i] {
			doublings[i] = append(doublings[i], math.Log2(seconds/p.Measured))
		}
	}
	name, shading := "Predicted time", document.Shading{Better: -1}
	if p.Method == predict.ByBound {
		name = "Lower bound of the time"
	}
	return document.Surfaces{
		document.SurfaceOf(name, across, down, doublings, shading, func(v float64) string { return words.Time(p.Measured * math.Exp2(v)) }),
		document.SurfaceOf("Against the measured time", across, down, doublings, shading, func(v float64) string {
			return change(math.Exp2(v), 1)
		}),
	}
}

func unmodelled(calls []predict.Unmodelled) document.Section {
	const most = 10
	table := document.Table{Columns: document.Headings(1, "Call", "Count", "Time, all ranks")}
	for _, call := range document.First(calls, most) {
		table.Add(document.NameValue(call.Call), document.CountValue(call.Count), document.TimeValue(call.Seconds))
	}
	section := document.Section{
		Heading: "Not modelled", About: "These calls keep their measured time on every machine.", Blocks: []document.Block{table},
	}
	if len(calls) > most {
		section.Blocks = append(section.Blocks, document.Note(fmt.Sprintf("--format json has %d more.", len(calls)-most)))
	}
	return section
}

func facts(p *JSON) document.Facts {
	list := document.Facts{
		{Label: "Program", Value: fmt.Sprintf("%s, %s on %s", document.Name(p.Program),
			words.Counted(p.Ranks, "rank"), words.Counted(p.Nodes, "node"))},
	}
	if p.Baseline != nil && !p.Baseline.Calibrated.IsZero() {
		date := p.Baseline.Calibrated.Format(time.DateOnly)
		list = append(list, document.Fact{Label: "Baseline", Value: "the machine that it ran on, as calibrated on " + date})
	}
	if p.Machine.Ideal {
		return list
	}
	if about := strings.TrimSuffix(document.Sentence(p.Machine.Description), "."); about != "" {
		dated := document.OnlyIf(!p.Machine.Calibrated.IsZero(), "; dated "+p.Machine.Calibrated.Format(time.DateOnly))
		list = append(list, document.Fact{Label: "Model", Value: about + dated})
	}
	for _, level := range p.Machine.Levels {
		source, known := map[string]string{
			predict.FromModel: "", predict.FromOptions: "", predict.FromCalibration: ", from the calibration",
		}[level.Source]
		if !known {
			source = ", assumed by the preset " + level.Source
		}
		if p.Machine.Latency != "" && p.Machine.Bandwidth != "" {
			source = ""
		}
		list = append(list, document.Fact{
			Label: map[string]string{"node": "Memory", "cluster": "Network", "wan": "Wide area"}[level.Name],
			Value: fmt.Sprintf("%s and %s %s%s", delay(level.Latency),
				rate(level.Bandwidth)+document.OnlyIf(level.Bandwidth == nil, " bandwidth"), Where(level.Name), source),
		})
	}
	return list
}

func footer(p *JSON) string {
	return document.Joined(" ", "Times run from MPI_Init's return to MPI_Finalize's entry.",
		document.OnlyIf(p.Machine.Ideal && p.Nodes < p.Ranks, "The network includes the memory through which a node's ranks talk."),
		document.OnlyIf(p.Machine.Ideal && p.Surface == nil && p.Method == predict.ByReplay,
			"For other machines, see --latency, --bandwidth, --model, --ranks-per-node and --sweep."))
}

func delay(seconds float64) string { return short(words.Time(seconds)) }

func rate(bytes *float64) string {
	if bytes == nil {
		return "infinite"
	}
	return short(words.Bytes(uint64(math.Round(*bytes)))) + "/s"
}

// short turns "2.00 us" into "2 us".
func short(amount string) string {
	number, unit, _ := strings.Cut(amount, " ")
	if strings.Contains(number, ".") {
		number = strings.TrimSuffix(strings.TrimRight(number, "0"), ".")
	}
	return number + " " + unit
}
