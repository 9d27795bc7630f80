package scaling

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"gonum.org/v1/gonum/floats"

	"commprof/internal/stats"
)

// Forecast is the whole run at the target.
type Forecast struct {
	Callpath   string    `json:"callpath,omitempty"` // of the whole run's model; empty where the parts' models were added up
	Metric     string    `json:"metric"`
	Prediction Estimate  `json:"prediction"`
	Efficiency *Estimate `json:"efficiency"`
	Parts      []Part    `json:"parts"` // the largest first
}

// Part is a callpath that overlaps no other.
type Part struct {
	Callpath string  `json:"callpath"`
	ShareNow float64 `json:"share_now"` // at the largest run
	Share    float64 `json:"share"`     // at the target
	Chance   float64 `json:"chance"`    // that it is the largest there, apart from the time outside MPI

	Model *Model `json:"-"`
}

// Dominant is the part, other than the time outside MPI, that will be the largest at the target.
type Dominant struct {
	Part
	Overtakes string  `json:"overtakes,omitempty"` // the part that leads at the largest run, if that is another
	From      float64 `json:"from,omitempty"`      // the main parameter's value at which it does so
	Rising    *Part   `json:"rising,omitempty"`    // another part, if its share grows more
}

func (a *analysis) forecast(metric string) {
	own := a.divide(metric)
	if own == nil && len(a.parts) == 0 {
		return
	}
	a.Forecast = &Forecast{Metric: metric}
	if a.whole, a.measured = a.parts, sumOf(a.parts); own != nil {
		// A part that grows fast may be too small, so far, to show in the whole's own model.
		if a.measured = own.series; len(a.parts) > 0 && a.hidesGrowth(own) {
			a.note(Note{Kind: PartsAddedUp})
		} else {
			a.whole, a.Forecast.Callpath = []*Model{own}, own.Callpath
			if sumAt(a.parts, a.target, false).best() > 2*own.Prediction.Value {
				a.note(Note{Kind: PartsFarAbove})
			}
		}
	}
	a.Forecast.Prediction = sumAt(a.whole, a.target, true).estimate()
	a.rankParts()
	if miss := weightedError(a.whole, a.largest()); miss > PoorFit {
		a.note(Note{Kind: NoModelFits, Share: miss})
	}
	a.Trends.Whole = a.trend(a.measured, a.whole...)
	if isTime(metric) || a.question.Metric != "" && a.question.Scaling != "" {
		a.judgeEfficiency()
	}
}

// PoorFit is the error beyond which a model is not to be trusted.
const PoorFit = 0.2

// weightedError weighs the models' errors by their values at a place.
func weightedError(models []*Model, place []float64) float64 {
	var sum, weights float64
	for _, model := range models {
		weight := math.Abs(model.at(place, false).best())
		sum, weights = sum+weight*model.Error, weights+weight
	}
	return sum / max(weights, 1e-300)
}

func (a *analysis) hidesGrowth(own *Model) bool {
	const clearly = 1.15
	now := sumAt(a.parts, a.largest(), false).best() / own.at(a.largest(), false).best()
	return now < 1.5 && weightedError(a.parts, a.target) < PoorFit &&
		sumAt(a.parts, a.target, false).estimate().Low > clearly*max(1, now)*own.Prediction.Value
}

// divide finds the parts, and returns the model of the whole run if there is one.
func (a *analysis) divide(metric string) (whole *Model) {
	models := slices.DeleteFunc(slices.Clone(a.Models), func(model *Model) bool { return model.Metric != metric })
	children := map[string][]*Model{}
	for _, model := range models {
		if cut := strings.LastIndex(model.Callpath, Separator); cut > 0 {
			children[model.Callpath[:cut]] = append(children[model.Callpath[:cut]], model)
		}
	}
	var guessed string
	for _, model := range models {
		isNamedWhole := slices.Contains([]string{WholeRun, DefaultCallpath, "total", "runtime", "overall"}, strings.ToLower(model.Callpath))
		below := sumOf(children[model.Callpath])
		includes := isSum(model.series, below, 0.25)
		if includes && !isNamedWhole && !isSum(model.series, below, 1e-3) {
			guessed = cmp.Or(guessed, model.Callpath)
		}
		isRoot := includes && !slices.ContainsFunc(models, func(other *Model) bool {
			return other != model && !strings.HasPrefix(other.Callpath, model.Callpath+Separator)
		})
		if whole == nil && (isNamedWhole || isRoot || len(models) == 1) {
			whole = model
		} else if !includes {
			a.parts = append(a.parts, model)
		}
	}
	if guessed != "" {
		a.note(Note{Kind: TakenToInclude, Name: guessed})
	}
	return whole
}

// sumOf adds the means, at the places that all the models' series have.
func sumOf(models []*Model) *Series {
	sum := &Series{}
	if len(models) == 0 {
		return sum
	}
	for _, point := range models[0].series.Points {
		total, everywhere := 0.0, true
		for _, model := range models {
			values := model.series.valuesAt(point.At)
			total, everywhere = total+stats.Mean(values), everywhere && values != nil
		}
		if everywhere {
			sum.Points = append(sum.Points, Point{point.At, []float64{total}})
		}
	}
	return sum
}

func isSum(series, sum *Series, tolerance float64) bool {
	return len(sum.Points) > 0 && !slices.ContainsFunc(sum.Points, func(point Point) bool {
		return math.Abs(stats.Mean(series.valuesAt(point.At))-point.Values[0]) > tolerance*math.Abs(point.Values[0])
	})
}

func (a *analysis) rankParts() {
	largest := a.largest()
	now, then := make([]float64, len(a.parts)), make([]float64, len(a.parts))
	leaders, best := make([]*Model, drawCount), slices.Repeat([]float64{math.Inf(-1)}, drawCount)
	for i, model := range a.parts {
		now[i], then[i] = model.at(largest, false).best(), model.Prediction.Value
		if values := model.series.valuesAt(largest); values != nil {
			now[i] = stats.Mean(values)
		}
		for draw, value := range model.at(a.target, false)[1:] {
			if model.Callpath != OutsideMPI && value > best[draw] {
				leaders[draw], best[draw] = model, value
			}
		}
	}
	wins := map[*Model]float64{}
	for _, model := range leaders {
		wins[model]++
	}
	// The parts of a profile make up the whole run. Those of another file may not.
	allNow, all := floats.Sum(now), floats.Sum(then)
	if wholeNow := stats.Mean(a.measured.valuesAt(largest)); allNow < 0.9*wholeNow {
		allNow, all = wholeNow, max(all, a.Forecast.Prediction.Value)
	}
	parts := []Part{}
	for i, m := range a.parts {
		parts = append(parts, Part{m.Callpath, stats.ShareOf(now[i], allNow), stats.ShareOf(then[i], all), wins[m] / drawCount, m})
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(b.Share, a.Share) })
	a.Forecast.Parts = parts
	for _, part := range parts[:min(len(parts), mostTrends)] {
		a.Trends.Parts = append(a.Trends.Parts, a.trend(part.Model.series, part.Model))
	}
	if rivals := slices.DeleteFunc(slices.Clone(parts), func(part Part) bool { return part.Callpath == OutsideMPI }); len(rivals) > 0 {
		a.Dominant = a.dominant(rivals)
	}
}

func (a *analysis) dominant(rivals []Part) *Dominant {
	dominant := &Dominant{Part: rivals[0]}
	gain := func(part Part) float64 { return part.Share - part.ShareNow }
	rising := slices.MaxFunc(rivals, func(a, b Part) int { return cmp.Compare(gain(a), gain(b)) })
	if gain(rising) > max(0.02, gain(dominant.Part)) {
		dominant.Rising = &rising
	}
	leader := slices.MaxFunc(rivals, func(a, b Part) int { return cmp.Compare(a.ShareNow, b.ShareNow) })
	if leader.Model == dominant.Model {
		return dominant
	}
	dominant.Overtakes = leader.Callpath
	for i, x := range steps(a.most(a.main), a.target[a.main], 100) {
		place := a.moved(a.target, a.main, x)
		if a.target[a.main] > a.most(a.main) && dominant.Model.at(place, false).best() > leader.Model.at(place, false).best() {
			dominant.From = boolean(i > 0) * a.rounded(a.main, Significant(x, 2))
			break
		}
	}
	return dominant
}

// steps includes both ends, and is geometric where it can be.
func steps(from, to float64, count int) []float64 {
	values := floats.Span(make([]float64, count), from, to)
	if from > 0 && to > 0 {
		floats.LogSpan(values, from, to)
	}
	values[0], values[count-1] = from, to // exactly
	return values
}
