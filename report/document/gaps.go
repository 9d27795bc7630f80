package document

import (
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/summary"
)

const namedGaps, explainedGaps, listedGaps = 4, 4, 30

func gapNotes(gaps []summary.NotMeasured) Notes {
	var notes Notes
	for _, gap := range gaps {
		notes = append(notes, Fact{plain(gap.What, commandLength), plain(gap.Why, sentenceLength)})
	}
	return notes
}

// briefGaps only names the gaps, unless the gravest, which come first, are why the profile is absent, incomplete or not judged.
func briefGaps(report *summary.Report) []string {
	if len(report.NotMeasured) == 0 {
		return nil
	}
	explain := !report.Complete || len(report.Worlds) == 0 || report.Health == summary.Unknown
	var items []string
	if explain {
		gravest := report.NotMeasured
		isSlight := func(gap summary.NotMeasured) bool { return !gap.LostRanks && gap.Unseen == "" }
		if lost := slices.DeleteFunc(slices.Clone(gravest), isSlight); len(lost) > 0 && len(report.Worlds) > 0 {
			gravest = lost
		}
		for _, note := range gapNotes(first(gravest, explainedGaps)) {
			items = append(items, note.Label+". "+note.Value)
		}
	} else {
		for _, note := range gapNotes(first(report.NotMeasured, namedGaps)) {
			items = append(items, note.Label)
		}
	}
	if rest := len(report.NotMeasured) - len(items); rest > 0 {
		items = append(items, fmt.Sprintf("And %d more", rest))
	}
	if !explain {
		return []string{strings.Join(items, ". ") + "."}
	}
	return items
}

func gapSection(report *summary.Report) Section {
	if len(report.NotMeasured) == 0 {
		return Section{}
	}
	return Section{
		Heading: "Not measured", About: "Each blind spot, and its reason. None of these is shown as 0.",
		Blocks: append([]Block{gapNotes(first(report.NotMeasured, listedGaps))}, leftOut(listedGaps, len(report.NotMeasured))...),
	}
}
