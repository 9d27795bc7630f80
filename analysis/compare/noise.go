package compare

import (
	"cmp"
	"math"
	"slices"

	"commprof/profile"
)

const (
	usualNoise      = 0.05 // the share by which like runs are taken to differ; one run of each cannot show it
	leastNoise      = 0.02 // seconds: a few of the scheduler's time slices
	leastJobNoise   = 2    // seconds: Slurm counts whole ones, and a launch varies
	mostDisturbance = 0.15 // share of the time; beyond it, what disturbed a run is named as a cause
)

// Tolerance says how much like runs differ.
type Tolerance struct {
	Share float64 // of A's time
	Exact bool    // the user knows, so nothing is added for a short or a disturbed run
}

// ToleranceOf takes the noise and the limit that a user gave, if any. A tight limit is their word that their runs vary by less.
func ToleranceOf(noise, limit *float64) Tolerance {
	switch {
	case noise != nil:
		return Tolerance{*noise, true}
	case limit != nil:
		return Tolerance{Share: min(*limit, usualNoise)}
	default:
		return Tolerance{Share: usualNoise}
	}
}

// Noise is the largest difference that means nothing.
type Noise struct {
	Seconds float64 `json:"seconds"`

	Tolerance `json:"-"`
	Floor     float64 `json:"-"` // seconds that stand in for the tolerance, as the run is short
	Queued    float64 `json:"-"` // added, as ranks waited for a CPU
	Drift     float64 `json:"-"` // added, as like calls ran at another speed
	Unplaced  float64 `json:"-"` // added, as a suspension may be left in a run's times
}

func noiseOf(jobs Pair[job], matches []match, tolerance Tolerance) Noise {
	noise := Noise{Seconds: tolerance.Share * jobs.A.Seconds, Tolerance: tolerance}
	noise.Unplaced = max(jobs.A.runs.sum(run.unplaced), jobs.B.runs.sum(run.unplaced))
	if noise.Seconds += noise.Unplaced; tolerance.Exact {
		return noise
	}
	if least := max(jobs.A.leastNoise, jobs.B.leastNoise); noise.Seconds <= least {
		noise.Seconds, noise.Floor = least, least
	}
	slight, room := noise.Seconds/10, mostDisturbance*jobs.A.Seconds
	add := func(disturbance float64) float64 {
		if disturbance = min(disturbance, room); disturbance > slight {
			noise.Seconds, room = noise.Seconds+disturbance, room-disturbance
			return disturbance
		}
		return 0
	}
	var drift float64
	for _, m := range matches {
		drift += m.drift()
	}
	noise.Queued = add(max(jobs.A.runs.sum(run.queued), jobs.B.runs.sum(run.queued)))
	noise.Drift = add(drift * math.Copysign(1, jobs.B.Seconds-jobs.A.Seconds)) // a drift against the difference explains none of it
	return noise
}

// drift is the change in the time of calls for which only the machine is left to blame.
// Shared memory and networks vary far more than cores do.
func (m match) drift() (seconds float64) {
	if slices.ContainsFunc(m.changes.all, func(c Change) bool { return c.Subject != OfProgram && c.Subject != OfContention }) {
		return 0
	}
	for _, s := range m.sites {
		a, b := s.costs.A, s.costs.B
		if s.family != profile.FamilyPoll && (math.Abs(a.count-b.count) > a.count/100 || math.Abs(a.bytes-b.bytes) > a.bytes/100) {
			return 0
		}
		seconds += s.growth() * float64(len(m.groups.B))
	}
	return seconds
}

func (r run) unplaced() float64 {
	if !r.Ledger.HasUnplacedStop() {
		return 0
	}
	return r.Ledger.Unplaced
}

// queued is the longest that a rank was ready, and had no CPU.
func (r run) queued() float64 {
	if r.Usage == nil {
		return 0
	}
	return r.Usage.QueuedSeconds.Max
}

// beyondNoise keeps the parts that stand out, those that lead towards the verdict first, and sums the others in a last one.
func (c *Comparison) beyondNoise(parts []Part) []Part {
	const mostParts, leastShare = 12, 0.05
	least := max(c.Noise.Seconds, leastShare*math.Abs(c.Difference))
	differs := math.Abs(c.Difference) > c.Noise.Seconds
	if !differs {
		least *= 2 // time moves between parts more freely than their sum does
	}
	slices.SortStableFunc(parts, func(a, b Part) int { return cmp.Compare(math.Abs(b.Seconds), math.Abs(a.Seconds)) })
	kept, rest := []Part{}, c.Difference
	for _, part := range parts {
		// Small parts count too while they are all that explains a real difference, or offsets a large part.
		needed := math.Abs(rest) > least && part.Seconds*rest > 0
		if len(kept) < mostParts && (math.Abs(part.Seconds) > least || needed) {
			kept, rest = append(kept, part), rest-part.Seconds
		}
	}
	slices.SortStableFunc(kept, func(a, b Part) int { return cmp.Compare(b.Seconds*c.Difference, a.Seconds*c.Difference) })
	last := Part{Cause: WithinNoise, Seconds: rest}
	if math.Abs(rest) > c.Noise.Seconds {
		last.Cause = Others
	}
	kept = append(kept, last)
	for i := range kept {
		if differs {
			kept[i].Share = new(kept[i].Seconds / c.Difference)
		}
	}
	return kept
}
