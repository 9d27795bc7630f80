package scaling

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// describe fills in the public form of the best fit.
func (m *Model) describe(names []string, measured sample) {
	largest := measured.at[len(measured.at)-1]
	m.Constant, m.Terms = tidy(m.best.coefficients[0]), []Term{}
	if math.Abs(m.Constant) < exact*slices.Min(measured.scale) {
		m.Constant = 0
	}
	for j, product := range m.best.terms[:m.best.count()] {
		term := Term{Coefficient: tidy(m.best.coefficients[j+1])}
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
	m.Formula = m.formula()
}

// tidy drops the digits that only rounding made.
func tidy(value float64) float64 { return significant(value, 11) }

func significant(value float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(value, 'g', digits, 64), 64)
	return rounded
}

func (m *Model) formula() string {
	var parts []string
	if m.Constant != 0 || len(m.Terms) == 0 {
		parts = append(parts, short(m.Constant))
	}
	for _, term := range m.Terms {
		above, below := short(term.Coefficient), ""
		for _, factor := range term.Factors {
			if factor.Exponent > 0 {
				above += " * " + power(factor.Parameter, factor.Exponent)
			} else if factor.Exponent < 0 {
				below += " / " + power(factor.Parameter, -factor.Exponent)
			}
			if factor.LogExponent > 0 {
				above += " * " + power("log2("+factor.Parameter+")", float64(factor.LogExponent))
			}
		}
		parts = append(parts, above+below)
	}
	return strings.ReplaceAll(strings.Join(parts, " + "), " + -", " - ")
}

func short(value float64) string {
	if size := math.Abs(value); size >= 100 && size < 1e6 {
		return strconv.FormatFloat(value, 'f', 0, 64)
	}
	return strings.NewReplacer("e+0", "e", "e+", "e", "e-0", "e-").Replace(strconv.FormatFloat(value, 'g', 3, 64))
}

func power(base string, exponent float64) string {
	for below := 2.0; exponent != math.Trunc(exponent) && below <= 5; below++ {
		if above := math.Round(exponent * below); math.Abs(above-exponent*below) < 1e-9 {
			return fmt.Sprintf("%s^(%g/%g)", base, above, below)
		}
	}
	if exponent == 1 {
		return base
	}
	return fmt.Sprintf("%s^%g", base, exponent)
}
