package scaling

import (
	"cmp"
	"slices"
)

// search is the forms that were tried on a sample.
type search struct {
	*fitter
	tried map[form]bool
	fits  []fit
}

// searchForms returns the plausible fits, the best first. The constant is always tried.
func searchForms(f *fitter) []fit {
	s := &search{fitter: f, tried: map[form]bool{}}
	s.try(form{})
	if len(s.fits) == 0 || s.fits[0].misfit < exact*exact {
		return s.fits
	}
	if len(f.columns) == 1 {
		s.tryAll()
	} else {
		s.climb()
	}
	s.prune()
	return s.fits
}

func (s *search) try(candidate form) {
	terms := candidate.count()
	if s.tried[candidate] || terms > 0 && len(s.mean) < 2*terms+1 || !s.canTell(candidate) {
		return
	}
	s.tried[candidate] = true
	result, ok := s.solve(candidate)
	if !ok {
		return
	}
	if len(s.columns) > 1 || terms < 2 || slices.Min(result.coefficients[:]) >= 0 {
		s.fits = append(s.fits, result)
	}
	if result.coefficients[0] < 0 && terms > 0 {
		candidate.noConstant = true
		s.try(candidate)
	}
}

// canTell asks two more of a parameter's values for each further shape that it has.
func (s *search) canTell(candidate form) bool {
	for parameter, values := range s.values {
		shapes := 0
		for j, term := range candidate.terms[:candidate.count()] {
			if term[parameter] > 0 && !candidate.hasBefore(j, parameter) {
				shapes++
			}
		}
		if shapes > 1 && values < 2*shapes+1 {
			return false
		}
	}
	return true
}

func (s *search) prune() {
	const hopeless, least, most = 15, 40, 2000
	slices.SortStableFunc(s.fits, func(a, b fit) int { return cmp.Compare(a.score, b.score) })
	for end := least; end < len(s.fits); end++ {
		if s.fits[end].score > s.fits[0].score+hopeless || end == most {
			s.fits = s.fits[:end]
		}
	}
}

func (s *search) suitable(parameter int) (indices []uint8) {
	for index, column := range s.columns[parameter] {
		if column != nil {
			indices = append(indices, uint8(index))
		}
	}
	return indices
}

// tryAll is for one parameter. Values that start by falling may also be a falling term plus a rising one,
// as a strong-scaling run's time is, but then with no negative coefficient.
func (s *search) tryAll() {
	indices := s.suitable(0)[1:]
	for _, index := range indices {
		single := form{}.with(0, product{index})
		s.try(single)
		if s.shapes[index].exponent < 0 && len(s.mean) > 1 && s.mean[1] < 0.9*s.mean[0] {
			for _, other := range indices {
				if s.shapes[other].exponent >= 0 {
					s.try(single.with(1, product{other}))
				}
			}
		}
	}
}

// climb is for several parameters, whose forms are too many to try. It changes the best few of each length until none improves.
func (s *search) climb() {
	const breadth, mostRounds = 2, 12
	changed := map[form]bool{}
	for range mostRounds {
		slices.SortStableFunc(s.fits, func(a, b fit) int { return cmp.Compare(a.score, b.score) })
		var next []form
		var taken [maxTerms + 1]int
		s.fits = slices.DeleteFunc(s.fits, func(candidate fit) bool {
			terms := candidate.count()
			taken[terms]++
			if candidate.noConstant = false; taken[terms] <= breadth && !changed[candidate.form] {
				next, changed[candidate.form] = append(next, candidate.form), true
			}
			return taken[terms] > 300
		})
		if len(next) == 0 {
			return
		}
		for _, from := range next {
			s.tryNeighbours(from)
		}
	}
}

func (s *search) tryNeighbours(from form) {
	terms := from.count()
	for at, term := range from.terms[:min(terms+1, maxTerms, len(s.columns)+1)] {
		s.try(from.with(at, product{}))
		for parameter := range s.columns {
			for _, index := range s.suitable(parameter) {
				changed := term
				changed[parameter] = index
				s.try(from.with(at, changed))
				if at < terms {
					s.try(from.everywhere(parameter, term[parameter], index))
				}
			}
		}
		s.tryMixtures(from, at)
	}
}

// everywhere changes a parameter's shape in all terms that have it.
func (f form) everywhere(parameter int, old, index uint8) form {
	for at := range f.count() {
		if f.terms[at][parameter] == old {
			f.terms[at][parameter] = index
		}
	}
	return f.with(0, f.terms[0])
}

// tryMixtures puts in one term's place the products of the shapes that the form has already.
func (s *search) tryMixtures(from form, at int) {
	mixtures := []product{{}}
	for parameter := range s.columns {
		for _, mixture := range slices.Clone(mixtures) {
			for _, term := range from.terms[:from.count()] {
				if mixture[parameter] = term[parameter]; !slices.Contains(mixtures, mixture) {
					mixtures = append(mixtures, mixture)
				}
			}
		}
	}
	for _, mixture := range mixtures {
		s.try(from.with(at, mixture))
	}
}
