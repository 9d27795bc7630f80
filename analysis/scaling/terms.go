package scaling

import (
	"cmp"
	"math"
	"slices"
	"strconv"
)

// describe fills in the public form of the best fit.
func (m *Model) describe(best fit, names []string, measured sample) {
	largest := measured.at[len(measured.at)-1]
	m.Constant, m.Terms = tidy(best.coefficients[0]), []Term{}
	if math.Abs(m.Constant) < exact*slices.Min(measured.scale) {
		m.Constant = 0
	}
	for j, product := range best.terms[:best.count()] {
		term := Term{Coefficient: tidy(best.coefficients[j+1])}
		for i, name := range names {
			if shape := m.shapes[product[i]]; product[i] > 0 {
				term.Factors = append(term.Factors, Factor{name, shape.exponent, shape.logs})
			}
		}
		m.Terms = append(m.Terms, term)
	}
	weight := func(term Term) float64 {
		value := term.Coefficient
		for _, factor := range term.Factors {
			value *= shape{exponent: factor.Exponent, logs: factor.LogExponent}.of(largest[slices.Index(names, factor.Parameter)])
		}
		return math.Abs(value)
	}
	slices.SortStableFunc(m.Terms, func(a, b Term) int { return cmp.Compare(weight(b), weight(a)) })
	if len(m.Terms) > 0 {
		m.Coefficient, m.Exponent, m.LogExponent = m.Terms[0].Coefficient, m.Terms[0].Factors[0].Exponent, m.Terms[0].Factors[0].LogExponent
	}
}

// tidy drops the digits that only rounding made.
func tidy(value float64) float64 { return Significant(value, 11) }

// Significant rounds to some digits.
func Significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}
