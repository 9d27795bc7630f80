// Package compare says what changed between two jobs, and how much of the difference in time each change explains.
package compare

import (
	"math"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/profile"
)

// Pair is something of A, and the same of B.
type Pair[T any] struct {
	A T `json:"a"`
	B T `json:"b"`
}

// Both applies a function to each side.
func Both[From, To any](pair Pair[From], of func(From) To) Pair[To] {
	return Pair[To]{of(pair.A), of(pair.B)}
}

// Growth is B less A.
func Growth(pair Pair[float64]) float64 { return pair.B - pair.A }

// Input is a profile, and the name by which the user gave it.
type Input struct {
	Name    string
	Profile *profile.Profile

	isNarrowed bool
}

// Narrow leaves the profile one world. How the rest of the job went is then beside the point.
func (i *Input) Narrow(world *profile.World) {
	i.Profile.Worlds, i.isNarrowed = []*profile.World{world}, true
	i.Profile.Job.State, i.Profile.Job.End = "", i.Profile.Job.Start
}

// Comparison is B held against A.
type Comparison struct {
	Schema  int     `json:"schema"`
	Verdict Verdict `json:"verdict"`
	Pair[Side]
	Difference float64   `json:"difference_seconds"`
	Relative   float64   `json:"relative_difference"` // of A's seconds
	Noise      Noise     `json:"noise"`
	Parts      []Part    `json:"parts"`    // add up to Difference
	Programs   []Program `json:"programs"` // that both jobs ran, the longest first

	WholeJobs bool      `json:"whole_jobs"` // one has no MPI run, so the seconds of both are from their start to their end
	Buckets   []Bucket  `json:"ledger"`     // empty where one run of each was chosen, as is the next
	Hotspots  []Hotspot `json:"hotspots"`

	Uncounted *Pair[float64] `json:"-"` // the jobs' seconds outside their runs, if those changed much
}

// Verdict is what B is.
type Verdict string

// The verdicts.
const (
	Slower  Verdict = "slower"
	Faster  Verdict = "faster"
	Same    Verdict = "same"    // within noise
	Unknown Verdict = "unknown" // a job was cut short, and might have taken any longer
)

// Side is one of the two jobs.
type Side struct {
	Name     string       `json:"name"`
	Job      summary.Job  `json:"job"`
	Seconds  float64      `json:"seconds"` // from MPI_Init's return to MPI_Finalize's entry, summed over runs
	Runs     int          `json:"runs"`
	CutShort bool         `json:"cut_short"` // killed or still running, so Seconds is only a lower bound
	Time     *ledger.Time `json:"time"`      // null where one run was chosen

	Running, Complete         bool `json:"-"`
	KilledRanks, MissingRanks int  `json:"-"`
}

// Of compares two jobs that each have a world or samples.
func Of(inputs Pair[Input], tolerance Tolerance) *Comparison {
	jobs := Both(inputs, jobOf)
	isWhole := len(jobs.A.runs) == 0 || len(jobs.B.runs) == 0
	if isWhole {
		jobs = Both(jobs, job.whole)
	}
	c := &Comparison{
		Schema: 1, Pair: Pair[Side]{jobs.A.Side, jobs.B.Side}, Difference: jobs.B.Seconds - jobs.A.Seconds,
		WholeJobs: isWhole, Buckets: []Bucket{}, Hotspots: []Hotspot{},
	}
	if c.A.Seconds > 0 {
		c.Relative = c.Difference / c.A.Seconds
	}
	if c.A.Time != nil && c.B.Time != nil {
		c.Buckets, c.Hotspots = bucketsOf(Pair[ledger.Time]{*c.A.Time, *c.B.Time}), hotspotsOf(inputs, tolerance)
	}
	var parts []Part
	var matches []match
	for _, pair := range matchGroups(Both(jobs, job.groups)) {
		if pair.A == nil || pair.B == nil {
			parts = append(parts, lonePart(pair))
		} else {
			matches = append(matches, matchOf(pair))
		}
	}
	c.Noise = noiseOf(jobs, matches, tolerance)
	for _, m := range matches {
		program := m.program(c.Noise.Seconds / float64(max(len(m.groups.A), len(m.groups.B))))
		c.Programs, parts = append(c.Programs, program), append(parts, m.parts(program)...)
	}
	c.Verdict, c.Parts = c.verdict(), c.beyondNoise(parts)

	const leastSeconds, leastShare = 5, 0.2 // a job's launch varies by seconds
	rest := Both(c.Pair, func(side Side) float64 { return side.Job.Seconds() - side.Seconds })
	if min(rest.A, rest.B) > -1 && math.Abs(Growth(rest)) > max(leastSeconds, leastShare*c.A.Seconds) {
		c.Uncounted = &rest
	}
	return c
}

func (c *Comparison) verdict() Verdict {
	switch {
	case c.Difference > c.Noise.Seconds && !c.A.CutShort:
		return Slower
	case c.Difference < -c.Noise.Seconds && !c.B.CutShort:
		return Faster
	case c.A.CutShort || c.B.CutShort:
		return Unknown
	default:
		return Same
	}
}

// Judgement is how B fares against a limit.
type Judgement int

// The judgements.
const (
	Passes        Judgement = iota
	PassesByNoise           // it is over the limit, but within noise
	TooSlow
	ACutShort
	BCutShort
	BLacksMPI // and A has it, so B may never have started its program
)

// Judge takes the share by which B may be slower. It never lets a job pass that did not run to its end.
func (c *Comparison) Judge(limit float64) Judgement {
	switch over := c.Difference > limit*c.A.Seconds; {
	case over && c.Verdict == Slower:
		return TooSlow
	case c.B.CutShort:
		return BCutShort
	case c.B.Runs == 0 && c.A.Runs > 0:
		return BLacksMPI
	case over && c.A.CutShort:
		return ACutShort
	case over:
		return PassesByNoise
	default:
		return Passes
	}
}
