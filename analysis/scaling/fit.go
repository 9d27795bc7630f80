package scaling

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"commprof/internal/stats"
)

// exact is the relative error below which fits are equally good.
const exact = 1e-9

// What a form's parts cost, as logarithms of odds, besides their shapes.
const (
	termCost     = 3.5
	factorCost   = 1.0
	pairCost     = 2.0 // of hundreds of pairs, one will fit a few points by chance
	negativeCost = 2.0 // time and counts are sums of parts that are not negative
)

// coefficients has the constant first.
type coefficients [maxTerms + 1]float64

// fit is a form with its best coefficients.
type fit struct {
	form
	coefficients coefficients
	cost         float64
	score        float64 // by cross-validation, plus the cost; the least wins
	misfit       float64 // the weighted sum of the squared residuals of the points' means
	freedom      int     // points less coefficients
}

// fitter does weighted least squares on one sample. Its buffers hold the last fit's QR decomposition.
// A search tries thousands of tiny fits, and gonum's QR takes three times as long for each without giving the leverages.
type fitter struct {
	sample
	shapes  []shape
	columns [][][]float64 // by parameter, shape and point; nil for a shape that does not suit
	values  []int         // how many each parameter has
	weight  []float64

	q        [maxTerms + 1][]float64
	r        [maxTerms + 1]coefficients
	residual []float64
	leverage []float64
}

func newFitter(s sample, shapes []shape) *fitter {
	points := len(s.mean)
	f := &fitter{sample: s, shapes: shapes, residual: make([]float64, points), leverage: make([]float64, points)}
	for i := range f.q {
		f.q[i] = make([]float64, points)
	}
	for i, scale := range s.scale {
		f.weight = append(f.weight, math.Sqrt(s.repeats[i])/scale)
	}
	for parameter := range s.at[0] {
		values := distinct(s.at, parameter)
		columns := make([][]float64, len(shapes))
		for index, shape := range shapes {
			if index == 0 || len(values) > 1 && shape.suits(values[0]) {
				for _, place := range s.at {
					columns[index] = append(columns[index], shape.of(place[parameter]))
				}
			}
		}
		f.columns, f.values = append(f.columns, columns), append(f.values, len(values))
	}
	return f
}

// span returns the first and the last index of the coefficients that a form uses.
func (f form) span() (first, last int) {
	if f.noConstant {
		first = 1
	}
	return first, f.count()
}

// solve fails where the points cannot tell the form's terms apart.
func (f *fitter) solve(form form) (result fit, ok bool) {
	first, last := form.span()
	result = fit{form: form, freedom: len(f.mean) - (last - first + 1)}
	clear(f.leverage)
	floats.MulTo(f.residual, f.mean, f.weight)
	for j := first; j <= last; j++ {
		column := f.q[j]
		copy(column, f.weight)
		for parameter := range f.columns {
			if j > 0 && form.terms[j-1][parameter] > 0 {
				floats.Mul(column, f.columns[parameter][form.terms[j-1][parameter]])
			}
		}
		whole := floats.Dot(column, column)
		for k := first; k < j; k++ {
			f.r[k][j] = project(column, f.q[k])
		}
		rest := floats.Dot(column, column)
		if !(rest > whole*1e-18) || math.IsInf(whole, 0) {
			return result, false
		}
		f.r[j][j] = math.Sqrt(rest)
		for i := range column {
			column[i] /= f.r[j][j]
			f.leverage[i] += column[i] * column[i]
		}
		result.coefficients[j] = project(f.residual, column)
	}
	result.coefficients, result.misfit = f.backSubstitute(form, result.coefficients), floats.Dot(f.residual, f.residual)
	result.cost = f.costOf(result)
	result.score = f.crossValidate() + result.cost
	return result, math.Abs(result.score)+floats.Dot(result.coefficients[:], result.coefficients[:]) < math.MaxFloat64
}

func (f *fitter) backSubstitute(form form, values coefficients) coefficients {
	first, last := form.span()
	for j := last; j >= first; j-- {
		for k := j + 1; k <= last; k++ {
			values[j] -= f.r[j][k] * values[k]
		}
		values[j] /= f.r[j][j]
	}
	return values
}

// crossValidate scores the last fit by how well it predicts each measurement when that is left out.
// Least squares gives that error without a new fit, as the residual over 1 less the leverage.
func (f *fitter) crossValidate() float64 {
	var squares, count float64
	for i, residual := range f.residual {
		kept := max(1-f.leverage[i]/f.repeats[i], leastKept)
		squares += (residual*residual + f.scatter[i]/f.scale[i]/f.scale[i]) / kept / kept
		count += f.repeats[i]
	}
	// Few measurements cannot tell noise from growth, but noise is seldom large.
	usualNoise := 0.25
	if count < enoughValues {
		usualNoise = 0.08
	}
	return count/2*math.Log(squares/count+exact*exact) +
		min(termCost+factorCost, floats.Dot(f.residual, f.residual)/count/usualNoise/usualNoise)
}

// leastKept keeps a point at the edge, which the others can hardly predict, from deciding alone.
const leastKept = 0.3

// leftOutError is the last fit's mean relative error on whole points that are left out: Extra-P's SMAPE, as a share.
func (f *fitter) leftOutError() float64 {
	var errors []float64
	for i, measured := range f.mean {
		predicted := measured - f.residual[i]/f.weight[i]/max(1-f.leverage[i], 1e-6)
		if sum := math.Abs(measured) + math.Abs(predicted); sum > 0 {
			errors = append(errors, 2*math.Abs(measured-predicted)/max(sum, exact*f.scale[i], f.scale[i]*boolean(measured == 0)))
		}
	}
	return stats.Mean(errors)
}

func boolean(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}

func (f *fitter) costOf(result fit) float64 {
	cost := negativeCost * boolean(result.coefficients[0] < -exact*f.scale[0] && result.count() > 0)
	if len(f.columns) == 1 && result.count() > 1 {
		cost += pairCost
	}
	for j, term := range result.terms[:result.count()] {
		cost += termCost + negativeCost*float64(result.count())*boolean(result.coefficients[j+1] < 0)
		for parameter, index := range term {
			// Less and less of something that rises would end below 0.
			if shape := f.shapes[index]; result.coefficients[j+1] < 0 && (shape.exponent > 0 || shape.logs > 0) {
				cost += negativeCost
			}
			if index > 0 && !result.hasBefore(j, parameter) {
				cost += factorCost + f.shapes[index].cost
			}
		}
	}
	return cost
}

// project takes from a vector its part along a unit vector, and returns that part's length.
func project(vector, unit []float64) float64 {
	length := floats.Dot(vector, unit)
	floats.AddScaled(vector, -length, unit)
	return length
}
