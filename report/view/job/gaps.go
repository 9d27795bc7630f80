package job

import (
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report/document"
	"commprof/report/view/reasons"
)

const briefGapCount, listedGaps = 4, 30

func gapNotes(gaps []profile.Gap, most int) (notes document.Notes, rest int) {
	first, rest := reasons.First(gaps, most)
	for _, gap := range first {
		notes = append(notes, document.Fact{
			Label: document.Plain(gap.What, document.CommandLength), Value: document.Plain(gap.Why, document.SentenceLength),
		})
	}
	return notes, rest
}

// briefGaps only names the gaps, unless the gravest, which come first, are why the profile is absent, incomplete or not judged.
func briefGaps(report *summary.Report) (items []string) {
	all := report.NotMeasured
	if len(all) == 0 {
		return nil
	}
	if report.Complete && len(report.Worlds) > 0 && report.Health != summary.Unknown {
		notes, rest := gapNotes(all, briefGapCount)
		for _, note := range notes {
			items = append(items, note.Label)
		}
		return []string{strings.Join(andMore(items, rest), ". ") + "."}
	}
	gravest := slices.DeleteFunc(slices.Clone(all), func(gap profile.Gap) bool { return !gap.LostRanks && gap.Unseen == "" })
	if len(gravest) == 0 || len(report.Worlds) == 0 {
		gravest = all
	}
	notes, rest := gapNotes(gravest, briefGapCount)
	for _, note := range notes {
		items = append(items, note.Label+". "+note.Value)
	}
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
