package scaling

import (
	"cmp"
	"math"
	"slices"
)

// shape is x^exponent · log2(x)^logs.
type shape struct {
	exponent float64
	logs     int
	cost     float64 // how much evidence it needs beyond a plain shape's, as a logarithm of odds
}

// allShapes returns the constant, Extra-P's 42 rising shapes, and falling ones for strong scaling.
func allShapes() []shape {
	shapes := []shape{{}, {0, 1, 0}, {0, 2, 1}, {-1, 1, 2}}
	add := func(mostLogs int, cost float64, exponents ...float64) {
		for _, exponent := range exponents {
			for logs := range mostLogs + 1 {
				shapes = append(shapes, shape{exponent, logs, cost + []float64{0, 0.75, 2}[logs]})
			}
		}
	}
	add(2, 0, 1)
	add(2, 0.5, 0.5, 2)
	add(2, 1.25, 1.0/3, 2.0/3, 1.5)
	add(1, 1.25, 3)
	add(2, 2, 0.25, 0.75, 2.5)
	add(1, 2, 1.25, 4.0/3)
	add(0, 2.5, 0.8, 5.0/3, 1.75, 2.25, 7.0/3, 8.0/3, 2.75)
	add(0, 0, -1)
	add(0, 1.25, -0.5, -1.0/3, -2.0/3)
	add(0, 2.5, -0.25, -0.75, -0.8, -1.25, -1.5, -2)
	return shapes
}

func (s shape) of(x float64) float64 {
	value := math.Pow(x, s.exponent)
	for range s.logs {
		value *= math.Log2(x)
	}
	return value
}

// suits keeps logarithms from values below 1, as Extra-P does, and powers from where they are undefined.
func (s shape) suits(least float64) bool {
	return least >= 1 || s.logs == 0 && (least > 0 || s.exponent >= 0 && (least == 0 || s.exponent == math.Trunc(s.exponent)))
}

const maxTerms = 4

// product is a term without its coefficient: for each free parameter, an index into the shapes.
type product [MaxParameters]uint8

// form is a model without its coefficients. Unused terms are zero, and come last.
type form struct {
	terms      [maxTerms]product
	noConstant bool
}

func (f form) count() int {
	if at := slices.Index(f.terms[:], product{}); at >= 0 {
		return at
	}
	return maxTerms
}

// with replaces a term, and keeps equal forms equal.
func (f form) with(at int, term product) form {
	f.terms[at], f.noConstant = term, false
	slices.SortFunc(f.terms[:], func(a, b product) int { return cmp.Compare(b.order(), a.order()) })
	return f
}

// hasBefore reports whether an earlier term has this one's shape for a parameter.
func (f form) hasBefore(at, parameter int) bool {
	return slices.ContainsFunc(f.terms[:at], func(earlier product) bool { return earlier[parameter] == f.terms[at][parameter] })
}

func (p product) order() (order uint32) {
	for _, index := range p {
		order = order<<8 | uint32(index)
	}
	return order
}
