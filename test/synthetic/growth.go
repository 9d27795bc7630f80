package synthetic

import (
	"fmt"
	"math"
	"math/rand/v2"
	"strings"
)

// Growth is Constant + Coefficient · p^Exponent · log2(p)^Logs.
type Growth struct {
	Constant, Coefficient, Exponent float64
	Logs                            int
}

// At returns the true value.
func (g Growth) At(p float64) float64 {
	return g.Constant + g.Coefficient*math.Pow(p, g.Exponent)*math.Pow(math.Log2(p), float64(g.Logs))
}

// UsualGrowths are the shapes that programs mostly have. They lack their coefficients.
func UsualGrowths() []Growth {
	return []Growth{
		{Logs: 1}, {Logs: 2}, {Exponent: 0.5}, {Exponent: 1}, {Exponent: 1, Logs: 1}, {Exponent: 1.5},
		{Exponent: 2}, {Exponent: 2, Logs: 1}, {Exponent: 3}, {Exponent: -1},
	}
}

// ExtraPGrowths are the 42 shapes that Extra-P tries.
func ExtraPGrowths() []Growth {
	growths := []Growth{{Logs: 1}, {Logs: 2}}
	for mostLogs, exponents := range [][]float64{
		{4.0 / 5, 5.0 / 3, 7.0 / 4, 9.0 / 4, 7.0 / 3, 8.0 / 3, 11.0 / 4}, {5.0 / 4, 4.0 / 3, 3},
		{1.0 / 4, 1.0 / 3, 1.0 / 2, 2.0 / 3, 3.0 / 4, 1, 3.0 / 2, 2, 5.0 / 2},
	} {
		for _, exponent := range exponents {
			for logs := range mostLogs + 1 {
				growths = append(growths, Growth{Exponent: exponent, Logs: logs})
			}
		}
	}
	return growths
}

// Scaled gives a shape the constant 10, and a term that is from a tenth to ten times as large where it is least, between the two ends.
func (g Growth) Scaled(random *rand.Rand, from, to float64) Growth {
	if g == (Growth{}) {
		return Growth{Constant: 10}
	}
	g.Coefficient = 1
	g.Constant, g.Coefficient = 10, math.Pow(10, 2*random.Float64())/min(g.At(from), g.At(to))
	return g
}

// Noisy multiplies a value by a normal factor around 1.
func Noisy(random *rand.Rand, value, noise float64) float64 {
	return value * (1 + noise*random.NormFloat64())
}

// Line writes noisy repeats of a time in Extra-P's JSON Lines. `params` is the inside of an object.
func Line(random *rand.Rand, params, callpath string, value, noise float64, repeats int) string {
	values := make([]string, repeats)
	for i := range values {
		values[i] = fmt.Sprint(Noisy(random, value, noise))
	}
	return fmt.Sprintf(`{"params":{%s},"callpath":%q,"metric":"time","value":[%s]}`+"\n", params, callpath, strings.Join(values, ","))
}
