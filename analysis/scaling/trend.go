package scaling

// mostTrends is how many parts have a trend.
const mostTrends = 5

// Trends are what there is to draw, over the main parameter.
type Trends struct {
	Values     []float64 // that it has in the runs
	Whole      Trend
	Efficiency *Trend
	Parts      []Trend // as the forecast's first parts
}

// Trend is the measurements on the way to the target, and the model along it.
type Trend struct {
	Measured []Reading
	Modelled []Reading
}

// Reading is a value at a value of the main parameter. A measured one has no interval.
type Reading struct {
	At float64
	Estimate
}

// path gives the place for each value of the main parameter.
type path func(x float64) []float64

func (a *analysis) along(through []float64) path {
	return func(x float64) []float64 { return a.moved(through, a.main, x) }
}

func (a *analysis) drawnValues() []float64 {
	return steps(min(a.least(a.main), a.target[a.main]), max(a.most(a.main), a.target[a.main]), 40)
}

func (a *analysis) trend(measured *Series, models ...*Model) (trend Trend) {
	way := a.along(a.target)
	for _, x := range a.parameters[a.main].Values {
		for _, value := range measured.valuesAt(way(x)) {
			trend.Measured = append(trend.Measured, Reading{x, Estimate{Value: value}})
		}
	}
	for _, x := range a.drawnValues() {
		trend.Modelled = append(trend.Modelled, Reading{x, sumAt(models, way(x), true).estimate()})
	}
	return trend
}
