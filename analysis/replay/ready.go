package replay

import "math/bits"

// readySet gives ranks in sweeps, from the lowest to the highest, so that neighbours find each other's records in the cache.
type readySet struct {
	words []uint64
	at    int // the word that the sweep has reached
	count int
}

func (s *readySet) add(rank int32) {
	s.words[rank/64] |= 1 << (rank % 64)
	if s.count++; s.count == 1 {
		s.at = int(rank / 64)
	}
}

func (s *readySet) take() int {
	for s.words[s.at] == 0 {
		if s.at++; s.at == len(s.words) {
			s.at = 0
		}
	}
	word := s.words[s.at]
	s.words[s.at] = word & (word - 1)
	s.count--
	return 64*s.at + bits.TrailingZeros64(word)
}
