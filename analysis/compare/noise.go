package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"commprof/internal/words"
	"commprof/profile"
)

// UsualNoise is the share by which like runs are taken to differ. One run of each cannot show it.
const UsualNoise = 0.05

const (
	leastNoise      = 0.02 // seconds: a few of the scheduler's time slices
	mostDisturbance = 0.15 // share of the time; beyond it, what disturbed a run is named as a cause
)

// Tolerance says how much like runs differ.
type Tolerance struct {
	Share float64 // of A's time
	Exact bool    // the user knows, so nothing is added for a short or a disturbed run
}

// Noise is the largest difference that means nothing.
type Noise struct {
	Seconds float64 `json:"seconds"`
	Why     string  `json:"why"`
}

func noiseOf(jobs Pair[job], matches []match, tolerance Tolerance) Noise {
	seconds := jobs.A.runs.seconds()
	if tolerance.Exact {
		return Noise{tolerance.Share * seconds, words.Percent(tolerance.Share) + " of A's time, as you gave it"}
	}
	noise := Noise{max(leastNoise, tolerance.Share*seconds), "an assumed " + words.Percent(tolerance.Share) + " of A's time"}
	if noise.Seconds == leastNoise {
		noise.Why = "the " + words.Time(leastNoise) + " that is assumed of any run"
	}
	queued := both(jobs, func(j job) float64 { return j.runs.mean(run.queued) * float64(len(j.runs)) })
	var drift float64
	for _, m := range matches {
		drift += m.drift()
	}
	slight, room := noise.Seconds/10, mostDisturbance*seconds
	add := func(disturbance float64, why string) {
		if disturbance = min(disturbance, room); disturbance > slight {
			noise.Seconds, room = noise.Seconds+disturbance, room-disturbance
			noise.Why += fmt.Sprintf(", and %s as %s", words.Time(disturbance), why)
		}
	}
	add(max(queued.A, queued.B), "ranks had to wait for a CPU")
	// A drift against the difference explains none of it.
	add(drift*math.Copysign(1, jobs.B.runs.seconds()-seconds), "the same calls with the same set-up ran at another speed")
	return noise
}

// drift is the change in the time of calls for which only the machine is left to blame. Shared memory and networks vary far more than cores do.
func (m match) drift() (seconds float64) {
	if slices.ContainsFunc(m.changes, func(change Change) bool { return change.Kind != OfProgram && change.Kind != OfContention }) {
		return 0
	}
	for _, s := range m.sites {
		if a, b := s.costs.A, s.costs.B; s.family != profile.FamilyPoll && (math.Abs(a.count-b.count) > a.count/100 || math.Abs(a.bytes-b.bytes) > a.bytes/100) {
			return 0
		}
		seconds += s.growth() * float64(len(m.groups.B))
	}
	return seconds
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
	last := Part{Cause: WithinNoise, Title: "Within noise", Seconds: rest}
	if math.Abs(rest) > c.Noise.Seconds {
		last.Cause, last.Title = Others, "Smaller changes"
	}
	kept = append(kept, last)
	for i := range kept {
		if differs {
			kept[i].Share = new(kept[i].Seconds / c.Difference)
		}
	}
	return kept
}
