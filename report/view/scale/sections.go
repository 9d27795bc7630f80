package scale

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"commprof/analysis/scaling"
	"commprof/internal/words"
	"commprof/report/document"
)

// A table of parts has at least and at most so many rows. Between those, it ends where the share gets slight.
const leastParts, mostParts, slightShare = 3, 10, 0.005

func curveOf(name string, trend scaling.Trend, banded bool) document.Curve {
	value := func(r scaling.Reading) document.XY { return document.XY{X: r.At, Y: r.Value} }
	curve := document.Curve{Name: name, Points: document.Each(trend.Measured, value), Line: document.Each(trend.Modelled, value)}
	if banded {
		curve.Low = document.Each(trend.Modelled, func(r scaling.Reading) document.XY { return document.XY{X: r.At, Y: r.Low} })
		curve.High = document.Each(trend.Modelled, func(r scaling.Reading) document.XY { return document.XY{X: r.At, Y: r.High} })
	}
	return curve
}

// positive drops what a logarithmic axis has no place for, unless that is all.
func positive(curve document.Curve) document.Curve {
	least := math.Inf(1)
	for _, point := range curve.Points {
		if point.Y < 0 {
			return curve
		} else if point.Y > 0 {
			least = min(least, point.Y)
		}
	}
	if !math.IsInf(least, 0) {
		curve.Points = slices.DeleteFunc(curve.Points, func(point document.XY) bool { return point.Y == 0 })
		curve.Line = slices.DeleteFunc(curve.Line, func(point document.XY) bool { return point.Y < least/100 })
	}
	return curve
}

func (b builder) across() document.Ruler {
	binary := !slices.ContainsFunc(b.Trends.Values, func(value float64) bool { return math.Mod(math.Log2(value), 1) != 0 })
	return document.Ruler{Title: document.Name(b.Over), Log: true, Binary: binary, Format: words.Quantity}
}

func (b builder) up() document.Ruler {
	return document.Ruler{Title: metricName(b.Forecast.Metric), Log: true, Format: b.amount(b.Forecast.Metric)}
}

// Held names the modelled parameters that a graph or a limit does not vary.
func (b builder) Held() (text string) {
	for _, parameter := range b.Parameters {
		if parameter.Role == scaling.Modelled && parameter.Name != b.Over {
			text += ", at " + setting(parameter.Name, exactly(b.Target[parameter.Name]))
		}
	}
	return text
}

func (b builder) wholeSection() document.Section {
	name := document.Capitalised(metricName(b.Forecast.Metric))
	graphs := document.Graphs{document.GraphOf(name+b.Held(), b.across(), b.up(), positive(curveOf("", b.Trends.Whole, true)))}
	if trend := b.Trends.Efficiency; trend != nil && !b.forText {
		first, last := trend.Modelled[0], trend.Modelled[len(trend.Modelled)-1]
		wanted := b.Limits[0].Efficiency
		graphs = append(graphs, document.GraphOf("Efficiency"+b.Held(), b.across(), document.Ruler{Title: "efficiency", Format: efficiency},
			curveOf("", *trend, true), document.Curve{Line: []document.XY{{X: first.At, Y: wanted}, {X: last.At, Y: wanted}}}))
	}
	model := "The model is the sum of the parts' models."
	for _, each := range b.Models {
		if each.Callpath == b.Forecast.Callpath && each.Metric == b.Forecast.Metric {
			model = fmt.Sprintf("%s = %s, which is off by %s on a point that is left out.",
				metricName(each.Metric), document.Name(formula(each)), miss(each))
		}
	}
	return document.Section{
		Heading: "The whole run", About: "Points are measured, and the line is the model.",
		Blocks: []document.Block{document.Paragraph(model), graphs},
	}
}

func miss(model *scaling.Model) string {
	if model.Error < 1e-6 {
		return "0%"
	}
	return words.Percent(model.Error)
}

func (b builder) partSection() document.Section {
	parts, format := b.Forecast.Parts, b.amount(b.Forecast.Metric)
	if len(parts) == 0 {
		return document.Section{}
	}
	table := document.Table{Columns: document.Headings(1, "Part", "Share", "Now", "Forecast", "Range")}
	for i, part := range document.First(parts, mostParts) {
		if i >= leastParts && part.Share < slightShare {
			break
		}
		prediction := part.Model.Prediction
		row := table.AddText(callpath(part.Callpath), words.Percent(part.Share), words.Percent(part.ShareNow),
			format(prediction.Value), interval(prediction, format))
		row.Bar = []document.Slice{{Share: part.Share, Role: document.Amount}}
	}
	var curves []document.Curve
	for i, trend := range b.Trends.Parts {
		if parts[i].Share > 0 && i < len(table.Rows) {
			curves = append(curves, positive(curveOf(callpath(parts[i].Callpath), trend, false)))
		}
	}
	about := "Each part's share at " + b.Run(b.Target) + ", and now, in the largest run." +
		document.OnlyIf(b.Program != "", " Figures are the mean rank's.")
	blocks := append([]document.Block{b.nameLast(table.Trimmed())}, document.LeftOut(len(table.Rows), len(parts))...)
	if !b.forText {
		blocks = append(blocks, document.Graphs{document.GraphOf("The largest parts"+b.Held(), b.across(), b.up(), curves...)})
	}
	return document.Section{Heading: "What will dominate", About: about, Blocks: blocks}
}

// nameLast lets a long name wrap in text, where it would be cut if it came first.
func (b builder) nameLast(table document.Table) document.Table {
	if b.forText {
		table.Columns = append(table.Columns[1:], document.Column{Name: table.Columns[0].Name, Sentence: true})
		for i, row := range table.Rows {
			table.Rows[i].Values = slices.Concat(row.Values[1:], row.Values[:1])
		}
	}
	return table
}

func (b builder) limitSection() document.Section {
	if len(b.Limits) < 2 {
		return document.Section{}
	}
	size := b.Maps.SizeName
	table := document.Table{Columns: document.Headings(1, "Problem", "Largest "+document.Name(b.Over), "Range")}
	for _, limit := range b.Limits {
		problem := setting(size, exactly(limit.From[size]))
		if limit.Scaling != b.Scaling {
			problem += ", growing in step (weak)"
		}
		table.AddText(problem, limitValue(limit, limit.Largest.Value), limitRange(limit))
	}
	return document.Section{
		Heading: "How far each problem scales", Blocks: []document.Block{table.Trimmed()},
		About: fmt.Sprintf("The largest run that keeps %s efficiency, against the same problem at %s.",
			efficiency(b.Limits[0].Efficiency), b.Smallest()),
	}
}

// surface labels a map's rows and columns from the last, as a map of changes lacks the first.
func (b builder) surface(name string, cells [][]*float64, shading document.Shading, format func(float64) string) document.Surface {
	orNaN := func(cell *float64) float64 { return *cmp.Or(cell, new(math.NaN())) }
	values := document.Each(cells, func(row []*float64) []float64 { return document.Each(row, orNaN) })
	m := b.Maps
	x := document.Axis{Title: document.Name(b.Over), Labels: document.Each(m.Ranks[len(m.Ranks)-len(cells[0]):], exactly)}
	y := document.Axis{Title: document.Name(m.SizeName), Labels: []string{""}}
	if m.SizeName != "" {
		y.Labels = document.Each(m.Sizes[len(m.Sizes)-len(cells):], exactly)
	}
	return document.SurfaceOf(name, x, y, values, shading, format)
}

func (b builder) mapSection() document.Section {
	const mostLabels = 40
	m, largest := b.Maps, 0.05
	if m == nil || max(len(m.Ranks), len(m.Sizes)) > mostLabels {
		return document.Section{}
	}
	for _, change := range slices.Concat(slices.Concat(m.WithSize, m.WithRanks, m.WithBoth)...) {
		if change != nil {
			largest = max(largest, math.Abs(*change))
		}
	}
	change := func(name string, cells [][]*float64) document.Surface {
		return b.surface(name, cells, document.Shading{Better: largest}, func(share float64) string {
			return strings.NewReplacer("+0", "0", "-0", "0").Replace(fmt.Sprintf("%+.0f", 100*share))
		})
	}
	wanted, first := b.Limits[0].Efficiency, b.Smallest()
	measured := b.surface("Efficiency", m.Efficiency, document.Shading{Neutral: wanted, Better: wanted + 0.4}, efficiency)
	withRanks := change(document.Capitalised(b.Scaling)+" scalability: more ranks", m.WithRanks)
	section := document.Section{Heading: "Efficiency maps"}
	if m.SizeName == "" {
		const hint document.Note = "Two more maps appear when each rank count is run with several problem sizes."
		section.About = "Measured efficiency, against the run at " + first +
			", and its change in points on the step that ends in each cell."
		section.Blocks = []document.Block{document.Surfaces{measured, withRanks}, hint}
		return section
	}
	section.About = "Measured efficiency, against the same problem at " + first + ". " +
		"The other maps give its change, in points, on the step that ends in each cell."
	surfaces := document.Surfaces{
		measured, change("Scalability with size: a larger problem", m.WithSize), withRanks, change("Both", m.WithBoth),
	}
	if section.Blocks = []document.Block{surfaces}; b.Scaling == scaling.Strong {
		surfaces[3].Name = "Weak scalability: both"
		section.Blocks = append(section.Blocks,
			document.Note("The last is weak scaling only where size and ranks grow by the same factor."))
	}
	return section
}

// modelSections has one section for each metric, with the largest models.
func (b builder) modelSections() (sections []document.Section) {
	const mostMetrics = 6
	var metrics []string
	for _, model := range b.Models {
		if !slices.Contains(metrics, model.Metric) {
			metrics = append(metrics, model.Metric)
		}
	}
	for _, metric := range document.First(metrics, mostMetrics) {
		sections = append(sections, document.Section{Heading: "Models of " + metricName(metric), Blocks: b.modelTable(metric)})
	}
	sections[0].About = "Error is the mean miss on a point that is left out of the fit. The forecast is at " + b.Run(b.Target) + "." +
		document.OnlyIf(b.Program != "", " Times are in seconds. All but the run's time are the mean rank's.")
	if len(metrics) > mostMetrics {
		last := &sections[mostMetrics-1]
		last.Blocks = append(last.Blocks, document.Note("--format json has the other metrics."))
	}
	return sections
}

func (b builder) modelTable(metric string) []document.Block {
	models, most := b.shownModels(metric), 25
	table := document.Table{
		Columns: append(document.Headings(1, "Callpath", "Error", "Forecast"), document.Column{Name: "Model", Sentence: true}),
	}
	if b.forText {
		if table.Columns, most = table.Columns[1:], 10; metric == scaling.Count || metric == scaling.BytesSent {
			most = 5
		}
	}
	for _, model := range document.First(models, most) {
		name, forecast, law := callpath(model.Callpath), b.amount(metric)(model.Prediction.Value), document.Name(formula(model))
		if b.forText {
			table.AddText(miss(model), forecast, name+" = "+law)
		} else {
			table.AddText(name, miss(model), forecast, law)
		}
	}
	return append([]document.Block{table}, document.LeftOut(most, len(models))...)
}

// shownModels leaves out an MPI call that has only one site, as that says the same.
func (b builder) shownModels(metric string) []*scaling.Model {
	models := slices.DeleteFunc(slices.Clone(b.Models), func(model *scaling.Model) bool { return model.Metric != metric })
	sites := map[string]int{}
	for _, model := range models {
		if call, place := scaling.CallOf(model.Callpath); place != "" {
			sites[call]++
		}
	}
	models = slices.DeleteFunc(models, func(model *scaling.Model) bool { return sites[model.Callpath] == 1 })
	slices.SortStableFunc(models, func(p, q *scaling.Model) int { return cmp.Compare(q.Prediction.Value, p.Prediction.Value) })
	return models
}
