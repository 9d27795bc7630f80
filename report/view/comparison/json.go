package comparison

import (
	"fmt"
	"strings"

	"commprof/analysis/compare"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/wording"
)

// JSON is a comparison with its reasons put into words. Its texts hold users' names and paths as they are.
type JSON struct {
	*compare.Comparison
	Noise    Noise     `json:"noise"`
	Parts    []Part    `json:"parts"`
	Cautions []string  `json:"cautions"`
	Programs []Program `json:"programs"`

	said wording.Parts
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
	said, _ := book.Say("comparison", c)
	return &JSON{
		Comparison: c, said: said,
		Noise:    Noise{c.Noise.Seconds, strings.Join(said["noise"], ", and ")},
		Parts:    document.Each(c.Parts, partOf),
		Cautions: append([]string{}, said["caution"]...),
		Programs: document.Each(c.Programs, func(p compare.Program) Program { return Program{p, document.Each(p.Changes, changeOf)} }),
	}
}

// Judgement words how B fares against the limit of --fail-if-slower. It is empty if B plainly passes.
func Judgement(c *compare.Comparison, limit float64) string {
	excess := fmt.Sprintf("B takes %s longer than A, and the limit is %.4g%%", words.Percent(c.Relative), 100*limit)
	return map[compare.Judgement]string{
		compare.TooSlow:   excess,
		compare.ACutShort: "--fail-if-slower cannot judge by A, which did not run to its end",
		compare.BCutShort: "--fail-if-slower cannot judge B, which did not run to its end",
		compare.BLacksMPI: "--fail-if-slower cannot judge B, in which no MPI program was measured, by A, which has one",
		compare.PassesByNoise: "B passes. " + excess + ", but that is within noise. " +
			"Longer or quieter runs would show more, and --noise 0 applies the limit strictly.",
	}[c.Judge(limit)]
}
