package withhold

import (
	"strings"

	"commprof/profile"
)

// Likeness is what can be said of two texts that have been through filters.
type Likeness int

// The likenesses.
const (
	Same    Likeness = iota
	Unknown          // they agree as far as they are shown
	Different
)

// ShareKey reports whether the hashes in two commands, and in their settings, can be compared.
func ShareKey(a, b *profile.Filtered) bool {
	return a != nil && b != nil && a.Key != "" && a.Key == b.Key
}

// Compare is for texts that were filtered with different keys, or none. Only what they show can set them apart.
func Compare(a, b string) (likeness Likeness) {
	wordsA, wordsB := strings.Split(a, " "), strings.Split(b, " ")
	if len(wordsA) != len(wordsB) {
		return Different
	}
	for i := range wordsA {
		switch {
		case mayHide(wordsA[i], wordsB[i]) || mayHide(wordsB[i], wordsA[i]):
			likeness = Unknown
		case wordsA[i] != wordsB[i]:
			return Different
		}
	}
	return likeness
}

// mayHide allows for the name of a file that only the other side could find.
func mayHide(word, other string) bool {
	start, _, isMarked := strings.Cut(word, markStart)
	value, startsAlike := strings.CutPrefix(other, start)
	return isMarked && startsAlike && !isHarmless(value)
}
