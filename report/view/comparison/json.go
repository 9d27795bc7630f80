package comparison

import (
	"fmt"

	"commprof/analysis/compare"
	"commprof/internal/words"
	"commprof/report/document"
)

// JSON is a comparison with its reasons put into words. Its texts hold users' names and paths as they are.
type JSON struct {
	*compare.Comparison
	Noise    Noise     `json:"noise"`
	Parts    []Part    `json:"parts"`
	Cautions []string  `json:"cautions"`
	Programs []Program `json:"programs"`
}

// Noise is the largest difference that means nothing, and how it was arrived at.
type Noise struct {
	Seconds float64 `json:"seconds"`
	Why     string  `json:"why"`
}

// Program is one that both jobs ran.
type Program struct {
	compare.Program
	Changes []Change `json:"changes"`
}

// JSONOf words a comparison.
func JSONOf(c *compare.Comparison) *JSON {
	j := &JSON{Comparison: c, Noise: noiseOf(c.Noise), Cautions: []string{}, Programs: []Program{}}
	for _, part := range c.Parts {
		j.Parts = append(j.Parts, partOf(part))
	}
	j.cautionOn("A", c.A)
	j.cautionOn("B", c.B)
	if len(c.Programs) == 0 {
		j.caution("The jobs have no program in common. Choose one run of each with --world N,M.")
	}
	for _, program := range c.Programs {
		worded := Program{program, []Change{}}
		for _, change := range program.Changes {
			worded.Changes = append(worded.Changes, changeOf(change))
		}
		j.Programs = append(j.Programs, worded)
		if name := program.Name; name.A != name.B {
			j.caution("The programs have different names, %s and %s, so they may not have done the same work.", name.A, name.B)
		}
	}
	if c.Uncounted != nil {
		j.caution("Not counted here: the rest of the job, such as MPI_Init and the script's other commands, went %s.",
			fromTo(*c.Uncounted, words.Time))
	}
	return j
}

func (j *JSON) caution(format string, values ...any) {
	j.Cautions = append(j.Cautions, fmt.Sprintf(format, values...))
}

func (j *JSON) cautionOn(letter string, side compare.Side) {
	const cutShort = "%s was cut short: %s. Its figures cover only the work that it did."
	switch {
	case side.Running:
		j.caution("%s is still running, so its figures are those so far.", letter)
	case side.KilledRanks > 0:
		j.caution(cutShort, letter, words.Counted(side.KilledRanks, "rank")+" never reached MPI_Finalize")
	case side.CutShort:
		j.caution(cutShort, letter, "it ended as "+side.Job.State)
	}
	if side.MissingRanks > 0 {
		j.caution("%s lacks the figures of %s, which may be where the cause lies.", letter, words.Counted(side.MissingRanks, "rank"))
	} else if side.KilledRanks == 0 && !side.Complete && !side.Running {
		j.caution("%s is incomplete, and may lack whole runs. Its report says why.", letter)
	}
}

func noiseOf(noise compare.Noise) Noise {
	why := "an assumed " + words.Percent(noise.Share) + " of A's time"
	if noise.Exact {
		why = words.Percent(noise.Share) + " of A's time, as you gave it"
	} else if noise.Floor > 0 {
		why = "the " + words.Time(noise.Floor) + " that is assumed of any run"
	}
	return Noise{noise.Seconds, document.Joined(", and ", why,
		document.OnlyIf(noise.Queued > 0, words.Time(noise.Queued)+" as ranks had to wait for a CPU"),
		document.OnlyIf(noise.Drift > 0, words.Time(noise.Drift)+" as the same calls with the same set-up ran at another speed"))}
}

// Judgement words how B fares against the limit of --fail-if-slower. It is empty if B plainly passes.
func Judgement(c *compare.Comparison, limit float64) string {
	excess := fmt.Sprintf("B takes %s longer than A, and the limit is %.4g%%", words.Percent(c.Relative), 100*limit)
	return map[compare.Judgement]string{
		compare.TooSlow:   excess,
		compare.ACutShort: "--fail-if-slower cannot judge by A, which did not run to its end",
		compare.BCutShort: "--fail-if-slower cannot judge B, which did not run to its end",
		compare.PassesByNoise: "B passes. " + excess + ", but that is within noise. " +
			"Longer or quieter runs would show more, and --noise 0 applies the limit strictly.",
	}[c.Judge(limit)]
}
