package comparison

import (
	"embed"
	"fmt"
	"math"
	"text/template"

	"commprof/analysis/compare"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/job"
	"commprof/report/view/wording"
)

//go:embed words
var files embed.FS

// book has a file for each cause, and one for the comparison as a whole. The tests say every branch of them, so none fails.
var book = wording.Open(files, template.FuncMap{
	"times":   fromTo(words.Time),
	"sizes":   fromTo(words.FloatSize),
	"amounts": fromTo(amount),
	"amount":  amount,
	"ranks":   rankList,
	"site":    siteOf,
	"isLone":  isLone,
	"factor":  byHowMuch,
	"sides":   bySide[compare.Side],
})

// Part is the time that one change explains.
type Part struct {
	compare.Part
	Title    string   `json:"title"`
	Text     string   `json:"text,omitempty"`
	Suspects []string `json:"possible_causes,omitempty"`
}

func partOf(part compare.Part) Part {
	said, _ := book.Say(string(part.Cause), part)
	return Part{part, said.One("title"), said.One("text"), document.Each(part.Suspects, asSuspect)}
}

// isLone reports whether a part is a program that only one job ran.
func isLone(part compare.Part) bool {
	counts, _ := part.Evidence.(compare.RunCounts)
	return counts.Ranks > 0
}

func bySide[Value any](pair compare.Pair[Value]) map[string]Value {
	return map[string]Value{"A": pair.A, "B": pair.B}
}

func fromTo(format func(float64) string) func(compare.Pair[float64]) string {
	return func(pair compare.Pair[float64]) string { return "from " + format(pair.A) + " to " + format(pair.B) }
}

func siteOf(p compare.Part) string {
	switch {
	case p.Several:
		return p.Call + " at several places"
	case p.Place == nil || *p.Place == summary.Place{Function: "other"}:
		return p.Call
	case p.File == "":
		return p.Call + " in " + p.Function
	default:
		return p.Call + " at " + job.FileAndLine(*p.Place) + " in " + p.Function
	}
}

func amount(count float64) string {
	if count < 10 {
		return fmt.Sprintf("%.2g", count)
	}
	return words.Grouped(uint64(math.Round(count)))
}
