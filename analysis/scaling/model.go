package scaling

import (
	"hash/fnv"
	"math"
	"math/rand/v2"
	"slices"

	"gonum.org/v1/gonum/floats"

	"commprof/internal/stats"
)

// Confidence is how often an interval should hold the truth.
const Confidence = 0.9

// drawCount is how many of the models that could be true stand for a model's uncertainty.
const drawCount = 400

// Model is Constant plus the sum of the Terms. Coefficient, Exponent and LogExponent repeat the first term, and its first factor.
type Model struct {
	Callpath    string  `json:"callpath"`
	Metric      string  `json:"metric"`
	Constant    float64 `json:"constant"`
	Coefficient float64 `json:"coefficient"`
	Exponent    float64 `json:"exponent"`
	LogExponent int     `json:"log_exponent"`

	Terms      []Term   `json:"terms"` // the largest at the largest run first
	Points     int      `json:"points"`
	Outliers   int      `json:"outliers"`   // repeats that were left out
	Error      float64  `json:"error"`      // mean relative error on a point that is left out
	Prediction Estimate `json:"prediction"` // at the study's target

	series *Series
	free   []int
	shapes []shape
	draws  []draw                     // the best fit first
	floor  float64                    // no prediction is lower
	isZero func(place []float64) bool // if set, the places where the value is taken to be 0
}

// Term is a coefficient times its factors.
type Term struct {
	Coefficient float64  `json:"coefficient"`
	Factors     []Factor `json:"factors"`
}

// Factor is parameter^Exponent · log2(parameter)^LogExponent.
type Factor struct {
	Parameter   string  `json:"parameter"`
	Exponent    float64 `json:"exponent"`
	LogExponent int     `json:"log_exponent"`
}

// Estimate is a value and its interval, at the Confidence.
type Estimate struct {
	Value float64 `json:"value"`
	Low   float64 `json:"low"`
	High  float64 `json:"high"`
}

func estimateOf(value float64, draws []float64) Estimate {
	const tail = (1 - Confidence) / 2
	return Estimate{value, min(value, stats.Quantile(draws, tail)), max(value, stats.Quantile(draws, 1-tail))}
}

// draw is one model that could be true, and the luck of one run.
type draw struct {
	form
	coefficients       coefficients
	relative, absolute float64
}

// modelOf returns nil if the values are too large to work with.
func modelOf(series *Series, points []Point, names []string, free []int) *Model {
	points, free = withoutIdleParameters(points, free)
	m := &Model{Callpath: series.Callpath, Metric: series.Metric, Points: len(points), series: series, free: free, shapes: allShapes()}
	measured := sampleOf(points, free)
	f, fits, unexplained := fitWithNoise(measured, m.shapes)
	if len(fits) == 0 {
		return nil
	}
	best, _ := f.solve(fits[0].form)
	m.Error, m.Outliers = f.leftOutError(), measured.outliers
	if slices.Min(measured.mean) < 0 {
		m.floor = math.Inf(-1)
	}
	isSome := func(point Point) bool { return slices.Min(point.Values) != 0 || slices.Max(point.Values) != 0 }
	if !slices.ContainsFunc(series.Points, isSome) {
		m.isZero = func([]float64) bool { return true }
	}
	seed := fnv.New64()
	_, _ = seed.Write([]byte(series.Callpath + series.Metric))
	random := rand.New(rand.NewPCG(seed.Sum64(), 0))
	m.draws = append([]draw{{form: best.form, coefficients: best.coefficients}}, f.draw(fits, unexplained, random)...)
	m.describe(best, pick(names, free), measured)
	return m
}

// fitWithNoise finds the forms together with the kind of noise. `unexplained` is the variance that the fitter's sample no longer shows.
func fitWithNoise(measured sample, shapes []shape) (f *fitter, fits []fit, unexplained float64) {
	const poor, useless = 0.1, 0.5
	f = newFitter(measured, shapes)
	if fits = searchForms(f); len(fits) == 0 {
		return f, nil, 0
	}
	// Where no form comes as close as the repeats come to each other, their number would only give false confidence.
	noise, freedom := measured.pureError()
	if freedom > 0 && fits[0].misfit > float64(fits[0].freedom)*(lackOfFit(freedom)*noise+exact*exact) {
		f = newFitter(measured.averaged(), shapes)
		fits, unexplained = searchForms(f), noise
	}
	if total := stats.Mean(f.repeats) * float64(len(f.repeats)); len(fits) > 0 && f.relative > 0 && fits[0].misfit > poor*poor*total {
		other := newFitter(f.blunted(), shapes)
		// A model far below the values is off by at most 100%, which flatters it.
		isUseless := fits[0].misfit > useless*useless*total
		if others := searchForms(other); len(others) > 0 && (isUseless || others[0].score+other.handicap() < fits[0].score+f.handicap()) {
			return other, others, unexplained
		}
	}
	return f, fits, unexplained
}

// lackOfFit is a ratio of the misfit's variance to the repeats' that chance seldom gives, by the repeats' degrees of freedom.
func lackOfFit(freedom float64) float64 { return 4 + 40/freedom }

// draw chooses forms by how likely the measurements make them, and coefficients by how loosely those are known.
func (f *fitter) draw(fits []fit, moreVariance float64, random *rand.Rand) []draw {
	noise, repeats := f.pureError()
	squares := func(candidate fit) float64 { return candidate.misfit + noise*repeats + exact*exact }
	freedom := max(1, repeats+float64(len(f.mean)-fits[0].count()-1))
	var total float64
	weights := make([]float64, len(fits))
	for i, candidate := range fits {
		// There are hundreds of ways to add a term, and together they should be no likelier than a few.
		further := 2.5 * float64(max(0, candidate.count()-max(1, fits[0].count())))
		total += math.Exp(min(100, fits[0].cost-candidate.cost-further+freedom/2*math.Log(squares(fits[0])/squares(candidate))))
		weights[i] = total
	}
	draws := make([]draw, drawCount)
	for i := range draws {
		at, _ := slices.BinarySearch(weights, total*random.Float64())
		chosen, _ := f.solve(fits[at].form)
		sigma := math.Sqrt(squares(chosen) / chiSquared(random, max(1, repeats+float64(chosen.freedom))))
		var steps coefficients
		for first, last := chosen.span(); first <= last; first++ {
			steps[first] = sigma * random.NormFloat64()
		}
		draws[i] = draw{form: chosen.form, coefficients: f.backSubstitute(chosen.form, steps)}
		floats.Add(draws[i].coefficients[:], chosen.coefficients[:])
		luck := math.Sqrt(sigma*sigma+moreVariance) * random.NormFloat64()
		draws[i].relative, draws[i].absolute = luck*f.relative, luck*f.absolute
	}
	return draws
}

func chiSquared(random *rand.Rand, freedom float64) (sum float64) {
	if freedom > 30 {
		return freedom * math.Pow(1-2/(9*freedom)+random.NormFloat64()*math.Sqrt(2/(9*freedom)), 3) // Wilson and Hilferty's approximation
	}
	for range int(freedom) {
		sum += math.Pow(random.NormFloat64(), 2)
	}
	return sum
}

// curve is a model's values at one place, for each of its draws. The first is the best fit's.
type curve []float64

func (c curve) best() float64      { return c[0] }
func (c curve) estimate() Estimate { return estimateOf(c[0], c[1:]) }

// at takes all of the experiment's parameters. With luck, the draws are of single runs and not of their mean.
func (m *Model) at(place []float64, luck bool) curve {
	const most = 1e150
	values := make(curve, len(m.draws))
	if m.isZero != nil && m.isZero(place) {
		return values
	}
	factors := make([][]float64, len(m.free))
	for i, parameter := range m.free {
		for _, shape := range m.shapes {
			factors[i] = append(factors[i], shape.of(place[parameter]))
		}
	}
	for at := range m.draws {
		d := &m.draws[at]
		value := d.coefficients[0]
		for j, term := range d.terms[:d.count()] {
			product := d.coefficients[j+1]
			for i := range factors {
				product *= factors[i][term[i]]
			}
			value += product
		}
		if luck {
			value += value*d.relative + d.absolute
		}
		if !math.IsNaN(value) {
			values[at] = max(m.floor, -most, min(most, value))
		}
	}
	return values
}

// sumAt adds models up, draw by draw.
func sumAt(models []*Model, place []float64, luck bool) curve {
	sum := make(curve, 1+drawCount)
	for _, model := range models {
		floats.Add(sum, model.at(place, luck))
	}
	return sum
}
