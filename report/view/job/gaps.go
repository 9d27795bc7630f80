package job

import (
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/report/document"
	"commprof/report/view/reasons"
)

const briefGapCount, listedGaps = 4, 30

func gapNotes(gaps []profile.Gap, most int) (notes document.Notes, rest int) {
	first, rest := reasons.First(gaps, most)
	return document.Each(first, func(gap reasons.NotMeasured) document.Fact {
		return document.Fact{Label: document.Name(gap.What), Value: document.Sentence(gap.Why)}
	}), rest
}

// briefGaps only names the gaps, unless the gravest, which come first, are why the profile is absent, incomplete or not judged.
func briefGaps(report *summary.Report) []string {
	all := slices.DeleteFunc(slices.Clone(report.NotMeasured), func(gap profile.Gap) bool {
		return gap.Reason == reason.NoMPI && report.Time.Sampled // its programs have been looked at
	})
	if len(all) == 0 {
		return nil
	}
	hasFigures := len(report.Worlds) > 0 || report.Time.Sampled
	if report.Complete && hasFigures && report.Health != summary.Unknown {
		notes, rest := gapNotes(all, briefGapCount)
		items := document.Each(notes, func(note document.Fact) string { return note.Label })
		return []string{strings.Join(andMore(items, rest), ". ") + "."}
	}
	gravest := slices.DeleteFunc(slices.Clone(all), func(gap profile.Gap) bool { return !gap.LostRanks && gap.Unseen == "" })
	if len(gravest) == 0 || len(report.Worlds) == 0 {
		gravest = all
	}
	notes, rest := gapNotes(gravest, briefGapCount)
	items := document.Each(notes, func(note document.Fact) string { return note.Label + ". " + note.Value })
	return andMore(items, rest+len(all)-len(gravest))
}

func andMore(items []string, rest int) []string {
	if rest == 0 {
		return items
	}
	return append(items, fmt.Sprintf("And %d more", rest))
}

func gapSection(report *summary.Report) document.Section {
	notes, rest := gapNotes(report.NotMeasured, listedGaps)
	if len(notes) == 0 {
		return document.Section{}
	}
	return document.Section{
		Heading: "Not measured", About: "Each blind spot, and its reason. None of these is shown as 0.",
		Blocks: append([]document.Block{notes}, document.LeftOut(len(notes), len(notes)+rest)...),
	}
}
