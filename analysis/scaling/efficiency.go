package scaling

import (
	"math"
	"slices"
	"strings"

	"commprof/internal/stats"
)

// PerSize is the efficiency of a study over the problem's size alone: the size done in a second, against the smallest run.
const PerSize = "size"

// Limit is the largest value of the main parameter that keeps an efficiency.
type Limit struct {
	Scaling    string             `json:"scaling"`
	Efficiency float64            `json:"efficiency"`
	From       map[string]float64 `json:"from"` // the run that counts as 100%
	Largest    Estimate           `json:"largest"`
	Horizon    float64            `json:"horizon"` // the search ends here, so this value means "or more"
}

// yardstick compares runs with the first on a path.
type yardstick struct {
	scaling string
	way     path
	first   float64
}

func (y yardstick) efficiency(x, firstTime, time float64) float64 {
	const most = 1e6
	efficiency := max(0, firstTime) / max(time, firstTime/most, 1e-300)
	switch y.scaling {
	case Strong:
		efficiency *= y.first / x
	case PerSize:
		efficiency *= x / y.first
	}
	return min(most, efficiency)
}

func (a *analysis) judgeEfficiency() {
	if slices.ContainsFunc(a.measured.Points, func(point Point) bool { return stats.Mean(point.Values) <= 0 }) {
		a.note(Note{Kind: TimesNotPositive})
		return
	}
	if !a.chooseScaling() {
		return
	}
	main := yardstick{a.Scaling, a.along(a.target), a.least(a.main)}
	a.Forecast.Efficiency = new(a.modelledEfficiency(main, a.target[a.main]).estimate())
	a.Trends.Efficiency = &Trend{Measured: a.measuredEfficiency(main)}
	for _, x := range a.drawnValues() {
		a.Trends.Efficiency.Modelled = append(a.Trends.Efficiency.Modelled, Reading{x, a.modelledEfficiency(main, x).estimate()})
	}
	a.Limits = append(a.Limits, a.limit(main))
	if a.Scaling == PerSize {
		return
	}
	a.Maps = a.maps()
	size := a.second()
	if size < 0 {
		return
	}
	for _, value := range slices.Backward(a.parameters[size].Values) {
		if value != a.target[size] {
			a.Limits = append(a.Limits, a.limit(yardstick{a.Scaling, a.along(a.moved(a.target, size, value)), main.first}))
		}
	}
	if a.Scaling == Strong && a.least(size) > 0 && likeRanks(a.parameters[size].Name) == 0 {
		a.Limits = append(a.Limits, a.limit(yardstick{Weak, func(x float64) []float64 {
			return a.moved(main.way(x), size, a.least(size)*x/main.first)
		}, main.first}))
	}
}

// second returns the modelled parameter that stands for the problem's size beside the ranks, or -1.
func (a *analysis) second() int {
	second := -1
	for _, parameter := range a.free {
		if parameter != a.main && (second < 0 || isSize(a.parameters[parameter].Name) && !isSize(a.parameters[second].Name)) {
			second = parameter
		}
	}
	return second
}

func isSize(name string) bool {
	name = strings.ToLower(name)
	return name == "n" || strings.Contains(name, Size)
}

func (a *analysis) chooseScaling() bool {
	if a.main != a.ranks {
		if isSize(a.Over) && a.least(a.main) > 0 && (a.ranks >= 0 || !a.getsShorter()) { // else it is the n of mpirun -n
			a.Scaling = PerSize
		} else if a.ranks < 0 {
			a.note(Note{Kind: RanksUnknown})
		}
		return a.Scaling != ""
	}
	size := slices.IndexFunc(a.parameters, func(parameter Parameter) bool { return isSize(parameter.Name) })
	switch {
	case a.question.Scaling != "":
		a.Scaling = a.question.Scaling
	case size >= 0 && a.parameters[size].Role == Tied && a.leader[size] == a.main:
		a.followSize(size)
	case size >= 0 || a.second() >= 0:
		if a.Scaling = Strong; size >= 0 && !a.getsShorter() {
			a.note(Note{Kind: SizeMayBePerRank, Name: a.parameters[size].Name})
		}
	case a.getsShorter():
		a.Scaling, a.ScalingGuessed = Strong, true
	default:
		a.Scaling, a.ScalingGuessed = Weak, true
	}
	return true
}

func (a *analysis) followSize(size int) {
	first := a.moved(a.target, a.main, a.least(a.main))
	growth := a.largest()[size] / first[size]
	if a.Scaling = Weak; growth < 1 {
		a.Scaling = Strong
		a.note(Note{Kind: SizeIsPerRank})
	} else if perRank := growth * first[a.main] / a.most(a.main); perRank < 0.8 || perRank > 1.25 {
		a.note(Note{Kind: SizePerRankVaries})
	}
}

// getsShorter reports whether the computing, or else the whole, clearly does so as the main parameter grows.
func (a *analysis) getsShorter() bool {
	series := a.measured
	if at := slices.IndexFunc(a.parts, func(model *Model) bool { return model.Callpath == OutsideMPI }); at >= 0 {
		series = a.parts[at].series
	}
	return slices.ContainsFunc(series.Points, func(point Point) bool {
		first := series.valuesAt(a.moved(point.At, a.main, a.least(a.main)))
		return first != nil && stats.Quantile(point.Values, 0.5) < 0.75*stats.Quantile(first, 0.5)
	})
}

func (a *analysis) modelledEfficiency(y yardstick, x float64) curve {
	return y.compare(x, sumAt(a.whole, y.way(y.first), false), sumAt(a.whole, y.way(x), false))
}

func (y yardstick) compare(x float64, first, times curve) curve {
	for i, time := range times {
		times[i] = y.efficiency(x, first[i], time)
	}
	return times
}

// measuredEfficiency compares medians. Where the first run is missing, the model stands in for it.
func (a *analysis) measuredEfficiency(y yardstick) (readings []Reading) {
	first := sumAt(a.whole, y.way(y.first), false).best()
	for _, x := range a.parameters[a.main].Values {
		if values := a.measured.valuesAt(y.way(x)); values != nil {
			if x == y.first {
				first = stats.Quantile(values, 0.5)
			}
			readings = append(readings, Reading{x, Estimate{Value: y.efficiency(x, first, stats.Quantile(values, 0.5))}})
		}
	}
	return readings
}

func (a *analysis) limit(y yardstick) Limit {
	const further, count = 64, 160
	wanted, horizon := a.question.Efficiency, max(further*a.most(a.main), a.target[a.main])
	first := sumAt(a.whole, y.way(y.first), false)
	largest, before := slices.Repeat([]float64{horizon}, drawCount+1), slices.Repeat([]float64{1}, drawCount+1)
	values := steps(y.first, horizon, count)
	for step, x := range values[1:] {
		for i, efficiency := range y.compare(x, first, sumAt(a.whole, y.way(x), false)) {
			if efficiency < wanted && largest[i] == horizon {
				largest[i] = values[step] + (x-values[step])*(before[i]-wanted)/(before[i]-efficiency)
			}
			before[i] = efficiency
		}
	}
	kept, lost := a.bracket(y, horizon)
	found := estimateOf(max(kept, min(lost, largest[0])), largest)
	for _, value := range []*float64{&found.Value, &found.Low, &found.High} {
		if a.isWhole(a.main) {
			*value = math.Floor(tidy(*value))
		}
	}
	return Limit{y.scaling, wanted, a.named(y.way(y.first)), found, horizon}
}

// bracket returns where the measurements themselves put the limit, which a model may not contradict.
func (a *analysis) bracket(y yardstick, horizon float64) (kept, lost float64) {
	readings := a.measuredEfficiency(y)
	kept, lost = y.first, horizon
	for _, reading := range readings {
		if reading.Value < a.question.Efficiency {
			break
		}
		kept = reading.At
	}
	for _, reading := range slices.Backward(readings) {
		if reading.Value >= a.question.Efficiency {
			break
		}
		lost = reading.At * (1 - 1e-6)
	}
	return kept, lost
}
