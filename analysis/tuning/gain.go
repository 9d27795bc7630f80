package tuning

import (
	"math"
	"math/bits"
	"slices"

	"gonum.org/v1/gonum/stat"
	"gonum.org/v1/gonum/stat/distuv"
)

// The terms on which a gain is claimed.
const (
	Confidence = 0.99 // that the interval holds the true gain, at all of the looks together
	LeastGain  = 0.01 // the whole interval must be above it
	LeastPairs = 3
	MostPairs  = firstLook << (looks - 1)
)

// The pairs are judged after 5, 10, 20 and 40, and each look takes an equal part of the risk of a wrong interval.
// If time runs out between two, that last look takes all that is left.
const firstLook, looks = 5, 4

// Pair is two runs, one right after the other, in an order chosen by lot.
type Pair struct {
	Default float64 `json:"default_seconds"`
	Tuned   float64 `json:"tuned_seconds"`
}

// Gain is the share of the default's time that is saved, and its interval.
type Gain struct {
	Share      float64 `json:"share"`
	Low        float64 `json:"low"`
	High       float64 `json:"high"`
	Confidence float64 `json:"confidence"`
}

// IsReal reports whether the gain may be claimed.
func (g Gain) IsReal() bool { return g.Low > LeastGain }

// GainOf needs LeastPairs.
func GainOf(pairs []Pair) Gain {
	mean, standardError, degrees := trimmedMean(pairs)
	risk := (1 - Confidence) / looks
	if !isLook(len(pairs)) {
		risk *= float64(looks - bits.Len(uint(len(pairs)/firstLook)))
	}
	reach := standardError * distuv.StudentsT{Sigma: 1, Nu: float64(degrees)}.Quantile(1-risk/2)
	saved := func(logRatio float64) float64 { return -math.Expm1(-max(logRatio, -100)) }
	return Gain{saved(mean), saved(mean - reach), saved(mean + reach), Confidence}
}

// IsSettled reports whether more pairs would be wasted: the gain is known well enough, or all of them could hardly show one.
func IsSettled(pairs []Pair) bool {
	count := len(pairs)
	if !isLook(count) {
		return false
	}
	gain := GainOf(pairs)
	mean, standardError, _ := trimmedMean(pairs)
	isHopeless := mean < LeastGain+standardError*math.Sqrt(float64(count)/MostPairs)
	return count >= MostPairs || isHopeless || gain.IsReal() && gain.Low > 0.6*gain.Share
}

func isLook(pairs int) bool {
	return pairs%firstLook == 0 && bits.OnesCount(uint(pairs/firstLook)) == 1
}

// trimmedMean is Tukey and McLaughlin's, of the pairs' log ratios.
// A sixth goes from each end, so that a launcher's odd stall does not hide a gain.
func trimmedMean(pairs []Pair) (mean, standardError float64, degrees int) {
	ratios := make([]float64, len(pairs))
	for i, pair := range pairs {
		ratios[i] = math.Log(pair.Default / pair.Tuned)
	}
	slices.Sort(ratios)
	kept := ratios[len(ratios)/6 : len(ratios)-len(ratios)/6]
	for i, ratio := range ratios {
		ratios[i] = max(kept[0], min(kept[len(kept)-1], ratio))
	}
	squares := stat.Variance(ratios, nil) * float64(len(ratios)-1)
	return stat.Mean(kept, nil), math.Sqrt(max(0, squares) / float64(len(kept)*(len(kept)-1))), len(kept) - 1
}
