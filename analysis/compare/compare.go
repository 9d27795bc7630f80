// Package compare says what changed between two jobs, and how much of the difference in time each change explains.
// Its types are the JSON of commprof compare.
package compare

import (
	"fmt"
	"math"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// Pair is something of A, and the same of B.
type Pair[T any] struct {
	A T `json:"a"`
	B T `json:"b"`
}

func both[From, To any](pair Pair[From], of func(From) To) Pair[To] {
	return Pair[To]{of(pair.A), of(pair.B)}
}

// Growth is B less A.
func Growth(pair Pair[float64]) float64 { return pair.B - pair.A }

func fromTo[T any](pair Pair[T], format func(T) string) string {
	return "from " + format(pair.A) + " to " + format(pair.B)
}

// Input is a profile, and the name by which the user gave it.
type Input struct {
	Name    string
	Profile *profile.Profile
}

// Comparison is B held against A. Its texts hold users' names and paths as they are.
type Comparison struct {
	Schema  int     `json:"schema"`
	Verdict Verdict `json:"verdict"`
	Pair[Side]
	Difference float64   `json:"difference_seconds"`
	Relative   float64   `json:"relative_difference"` // of A's seconds
	Noise      Noise     `json:"noise"`
	Parts      []Part    `json:"parts"` // add up to Difference
	Cautions   []string  `json:"cautions"`
	Programs   []Program `json:"programs"` // that both jobs ran, the longest first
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
	Name     string      `json:"name"`
	Job      summary.Job `json:"job"`
	Seconds  float64     `json:"seconds"` // from MPI_Init's return to MPI_Finalize's entry, summed over runs
	Runs     int         `json:"runs"`
	CutShort bool        `json:"cut_short"` // killed or still running, so Seconds is only a lower bound
}

// Of compares two jobs that each have a world.
func Of(inputs Pair[Input], tolerance Tolerance) *Comparison {
	jobs := both(inputs, jobOf)
	c := &Comparison{Schema: 1, Pair: both(jobs, job.side), Programs: []Program{}, Cautions: []string{}}
	c.Difference = c.B.Seconds - c.A.Seconds
	if c.A.Seconds > 0 {
		c.Relative = c.Difference / c.A.Seconds
	}
	var parts []Part
	var matches []match
	for _, pair := range matchGroups(both(jobs, job.groups)) {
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
	c.addCautions("A", jobs.A)
	c.addCautions("B", jobs.B)
	c.cautionOnPrograms()
	c.cautionOnTheRest(jobs)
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

func (c *Comparison) caution(format string, arguments ...any) {
	c.Cautions = append(c.Cautions, fmt.Sprintf(format, arguments...))
}

func (c *Comparison) addCautions(letter string, j job) {
	killed, missing := j.lostRanks()
	switch {
	case j.report.Running:
		c.caution("%s is still running, so its figures are those so far.", letter)
	case killed > 0:
		c.caution("%s was cut short: %s never reached MPI_Finalize. Its figures cover only the work that it did.", letter, words.Counted(killed, "rank"))
	case j.side().CutShort:
		c.caution("%s was cut short: it ended as %s. Its figures cover only the work that it did.", letter, j.report.Job.State)
	}
	if missing > 0 {
		c.caution("%s lacks the figures of %s, which may be where the cause lies.", letter, words.Counted(missing, "rank"))
	} else if killed == 0 && !j.report.Complete && !j.report.Running {
		c.caution("%s is incomplete, and may lack whole runs. Its report says why.", letter)
	}
}

func (c *Comparison) cautionOnPrograms() {
	if len(c.Programs) == 0 {
		c.caution("The jobs have no program in common. Choose one run of each with --world N,M.")
	}
	for _, program := range c.Programs {
		if name := program.Name; name.A != name.B {
			c.caution("The programs have different names, %s and %s, so they may not have done the same work.", name.A, name.B)
		}
	}
}

// cautionOnTheRest points out a change that the verdict cannot see.
func (c *Comparison) cautionOnTheRest(jobs Pair[job]) {
	const leastSeconds, leastShare = 5, 0.2 // a job's launch varies by seconds
	rest := both(jobs, func(j job) float64 { return j.report.Job.End.Sub(j.report.Job.Start).Seconds() - j.side().Seconds })
	if min(rest.A, rest.B) > -1 && math.Abs(Growth(rest)) > max(leastSeconds, leastShare*c.A.Seconds) {
		c.caution("Not counted here: the rest of the job, such as MPI_Init and the script's other commands, went %s.", fromTo(rest, words.Time))
	}
}
