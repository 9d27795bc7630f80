// Package reasons says in words what was not measured, and why. Each reason has a file in the folder "words".
package reasons

import (
	"cmp"
	"embed"
	"fmt"
	"path/filepath"
	"strings"
	"text/template"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/report/view/wording"
)

//go:embed words
var files embed.FS

var book = wording.Open(files, template.FuncMap{
	"base":    filepath.Base,
	"binary":  binarySize,
	"several": func(ranks string) bool { return strings.ContainsAny(ranks, ",-") },
	"failure": func(failure *profile.ReplayFailure) string { return strings.TrimSuffix(ReplayFailure(*failure), ".") },
})

// NotMeasured is a gap with its words, as the report's JSON has it.
type NotMeasured struct {
	Reason    string        `json:"reason"`
	What      string        `json:"what"`
	Why       string        `json:"why"`
	LostRanks bool          `json:"lost_ranks,omitempty"` // it makes the report incomplete
	Unseen    reason.Unseen `json:"unseen,omitempty"`
}

// Of words all of a report's gaps.
func Of(report *summary.Report) []NotMeasured {
	all, _ := First(report.NotMeasured, len(report.NotMeasured))
	return all
}

// First words some gaps, and counts those that it did not reach. Gaps that read alike are given once, as nodes of two releases
// store the same gap in two ways.
func First(gaps []profile.Gap, most int) (first []NotMeasured, rest int) {
	first, seen := []NotMeasured{}, map[[2]string]bool{}
	for ; len(gaps) > 0 && len(first) < most; gaps = gaps[1:] {
		said := Say(gaps[0])
		if key := [2]string{said.What, said.Why}; !seen[key] {
			first, seen[key] = append(first, said), true
		}
	}
	return first, len(gaps)
}

// Say words one gap, whose reason may be a later release's.
func Say(gap profile.Gap) NotMeasured {
	code := cmp.Or(gap.Code, "in_words")
	parts, err := book.Say(code, gap)
	if err != nil || parts.One("what") == "" && gap.Code != "" {
		parts, _ = book.Say("unknown", gap) // it asks for nothing that a gap can lack
	}
	return NotMeasured{Reason: code, What: parts.One("what"), Why: parts.One("why"), LostRanks: gap.LostRanks, Unseen: gap.Unseen}
}

// binarySize suits the limits on traces, which are set in these units.
func binarySize(bytes uint64) string {
	if bytes >= 1<<20 {
		return fmt.Sprintf("%.3g MiB", float64(bytes)/(1<<20))
	}
	return fmt.Sprintf("%.4g KiB", float64(bytes)/(1<<10))
}
