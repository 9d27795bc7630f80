package pattern

import (
	"math"

	"gonum.org/v1/gonum/stat"
)

const (
	leastFill     = 0.8  // of a link's edges, those that must carry bytes
	leastEvidence = 5.0  // for a link, in nats
	mostSpread    = 0.27 // mean distance from the weight, as a share of it, for bytes to count as even
	tinyWorld     = 8    // up to here there may be too few edges for any pattern to stand out
	smallWorld    = 128  // up to here a pattern may fill so much of the matrix that it cannot stand out
)

// link is a Link with the rule that gives each rank's receivers.
type link struct {
	Link
	partners func(rank int) span
	fit
}

// fit is how well one weight matches a link's free edges.
type fit struct {
	edges    int     // free, and carrying bytes
	holes    int     // expected, but absent or too light to hold the weight as well as an earlier term's
	shared   int     // an earlier term's
	bytes    float64 // on the free edges
	spread   float64 // their summed distance from the weight
	excess   float64 // of that, what lies beyond twice the weight: something else uses those edges too
	weight   float64
	evidence float64 // minus the logarithm of how likely random edges are to match as well
}

// misfit counts uneven bytes only in part, so that an uneven edge is still better explained than left.
// It adds what a free weight gains by chance, or many short links would always beat a few long ones.
func (f fit) misfit() float64 {
	return f.spread/2 + 0.4*f.excess + 2*(f.spread-f.excess)/float64(f.edges+1) + float64(f.holes)*f.weight
}

func (f fit) gain() float64 { return f.bytes - f.misfit() }

func (f fit) standsOut() bool { return f.evidence >= leastEvidence }

// even allows for the weight having been taken from the same edges, which flatters a short link.
func (f fit) even() bool {
	return f.edges > 0 && f.spread-f.excess+float64(f.holes)*f.weight <= mostSpread*f.weight*float64(f.edges-1)
}

// flat is even with little else on top, which a pattern needs if it is too dense to have a shape.
func (f fit) flat() bool { return f.even() && f.excess <= f.bytes/4 }

// plausible links go on to be judged as part of a term.
func (s *survey) plausible(f fit) bool {
	switch {
	case f.gain() <= 0 || f.edges < min(2, s.ranks-1):
		return false
	case f.standsOut():
		return true
	default:
		return f.holes == 0 && (s.ranks <= smallWorld && f.even() || s.ranks <= tinyWorld && f.evidence > 0.5)
	}
}

// measure gives up, and returns no edges, once the link has clearly too many holes.
func (s *survey) measure(partners func(rank int) span, senders []int, giveUp bool) fit {
	var f fit
	free, taken := s.free[:0], s.taken[:0]
	hopeless := func() bool { return giveUp && f.holes > 5+len(free)+len(taken) }
	s.walk(partners, senders, func(edge int) bool {
		switch {
		case edge == absent:
			f.holes++
		case s.owner[edge] == 0:
			free = append(free, s.Edges[edge].Bytes)
		default:
			taken = append(taken, s.Edges[edge].Bytes)
		}
		return !hopeless()
	})
	s.free, s.taken, f.shared = free, taken, len(taken)
	if len(free) == 0 || hopeless() {
		return f
	}
	weight := median(free)
	f.edges, f.weight = len(free), float64(weight)
	for _, bytes := range taken {
		if bytes < weight/2 {
			f.holes++
		}
	}
	// Edges may stand out by being there at all, or only by being heavier than a background.
	levels := [...]uint64{1, weight / 4, weight - weight/4}
	var reaching [len(levels)]int
	alike := 0
	for _, bytes := range free {
		f.bytes += float64(bytes)
		f.spread += math.Abs(float64(bytes) - f.weight)
		f.excess += max(0, float64(bytes)-2*f.weight)
		if bytes >= weight/4 && bytes/4 <= weight {
			alike++
		}
		for i, level := range &levels {
			if bytes >= level {
				reaching[i]++
			}
		}
	}
	if s.density > 0.5 && float64(alike) < leastFill*float64(f.edges) {
		return f // where most pairs talk, edges that share no weight have nothing in common
	}
	for i, level := range levels {
		f.evidence = max(f.evidence, surprise(reaching[i], f.edges+f.holes, s.chance(level)))
	}
	return f
}

// surprise is the exponent in Chernoff's bound on so many hits. It is 0 if they are too few for a link.
func surprise(hits, tries int, chance float64) float64 {
	fill := float64(hits) / float64(tries)
	if fill < leastFill || fill <= chance {
		return 0
	}
	return float64(tries) * stat.KullbackLeibler([]float64{fill, 1 - fill}, []float64{chance, 1 - chance})
}

// plausibleLinks fits links to the whole matrix, unless a sample already rules them out.
func (s *survey) plausibleLinks(links ...link) []link {
	var kept []link
	for _, l := range links {
		if s.ranks > smallWorld {
			const enough = sampleRanks / 2
			if f := s.measure(l.partners, s.sample, true); f.holes > 5+f.edges+f.shared || f.edges >= enough && !f.standsOut() {
				continue
			}
		}
		if l.fit = s.measure(l.partners, s.everyone, false); s.plausible(l.fit) {
			kept = append(kept, l)
		}
	}
	return kept
}

// credible says whether a term is more than what trying many patterns would find in random edges.
func (s *survey) credible(links []link) bool {
	evidence, bytes, edges, even := 0.0, 0.0, 0, true
	for _, l := range links {
		evidence += max(0, l.evidence-3) // each link was picked from several
		bytes, edges = bytes+l.bytes, edges+l.edges
		even = even && l.even()
	}
	return evidence >= 2*math.Log(float64(s.ranks)) ||
		s.ranks <= smallWorld && even && bytes >= s.freeBytes/2 ||
		s.ranks <= tinyWorld && edges == len(s.Edges) && s.density < 0.75
}
