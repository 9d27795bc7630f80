package pattern

import (
	"cmp"
	"slices"
)

// survey describes the edges that are still free. Candidates are guessed from it, and judged against it.
type survey struct {
	*board
	freeBytes   float64
	freeEdges   int
	density     float64  // of the pairs that no term has, those that carry bytes
	weights     []uint64 // a sorted sample of the edges' bytes
	sent        []flow   // by rank, as is the next
	received    []flow
	byDistance  []flow // by (receiver - sender) mod ranks
	outstanding []int  // as byDistance, the edges, free or not, that are heavier than a dense background
}

type flow struct {
	edges int
	bytes uint64
}

func (f *flow) add(bytes uint64) { f.edges, f.bytes = f.edges+1, f.bytes+bytes }

func (b *board) survey() *survey {
	s := &survey{
		board: b, sent: make([]flow, b.ranks), received: make([]flow, b.ranks),
		byDistance: make([]flow, b.ranks), outstanding: make([]int, b.ranks),
	}
	for _, owner := range b.owner {
		if owner == 0 {
			s.freeEdges++
		}
	}
	if s.freeEdges == 0 {
		return s
	}
	senders := 0
	for _, excused := range b.excused {
		if !excused {
			senders++
		}
	}
	s.density = float64(s.freeEdges) / float64(max(s.freeEdges, senders*(b.ranks-1)-(len(b.Edges)-s.freeEdges)))
	s.sampleWeights()
	s.tally()
	b.visits += len(b.Edges)
	return s
}

// sampleWeights takes one free edge at random from each of a few thousand equal runs.
func (s *survey) sampleWeights() {
	run, random := 1+s.freeEdges/4096, fixedRandom()
	seen, next := 0, random.IntN(run)
	for i, owner := range s.owner {
		if owner != 0 {
			continue
		}
		if seen == next {
			s.weights = append(s.weights, s.Edges[i].Bytes)
			next = len(s.weights)*run + random.IntN(run)
		}
		seen++
	}
	slices.Sort(s.weights)
}

func (s *survey) tally() {
	var background uint64
	if s.ranks > smallWorld && s.density > 0.5 {
		background = s.weights[len(s.weights)*3/4]
	}
	for i, edge := range s.Edges {
		distance := int(edge.To - edge.From)
		if distance < 0 {
			distance += s.ranks
		}
		if edge.Bytes > background {
			s.outstanding[distance]++
		}
		if s.owner[i] == 0 {
			s.sent[edge.From].add(edge.Bytes)
			s.received[edge.To].add(edge.Bytes)
			s.byDistance[distance].add(edge.Bytes)
		}
	}
	for _, sent := range s.sent {
		s.freeBytes += float64(sent.bytes)
	}
}

// chance is how likely a free pair of ranks, picked at random, is to carry at least so many bytes.
func (s *survey) chance(bytes uint64) float64 {
	lighter, _ := slices.BinarySearch(s.weights, bytes)
	return s.density * float64(max(1, len(s.weights)-lighter)) / float64(len(s.weights))
}

// heaviest returns the indices of the flows with the most bytes, among those with enough edges.
func heaviest(flows []flow, leastEdges, count int) []int {
	var indices []int
	for i, f := range flows {
		if f.edges >= leastEdges {
			indices = append(indices, i)
		}
	}
	slices.SortStableFunc(indices, func(a, b int) int { return cmp.Compare(flows[b].bytes, flows[a].bytes) })
	return indices[:min(count, len(indices))]
}
