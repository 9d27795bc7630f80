package job

import (
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/summary"
	"commprof/report/document"
	"commprof/report/view/reasons"
)

const namedGaps, explainedGaps, listedGaps = 4, 4, 30

func gapNotes(gaps []reasons.NotMeasured) document.Notes {
	var notes document.Notes
	for _, gap := range gaps {
		notes = append(notes, document.Fact{
			Label: document.Plain(gap.What, document.CommandLength), Value: document.Plain(gap.Why, document.SentenceLength),
		})
	}
	return notes
}

// briefGaps only names the gaps, unless the gravest, which come first, are why the profile is absent, incomplete or not judged.
func briefGaps(report *summary.Report) []string {
	gaps := reasons.Of(report)
	if len(gaps) == 0 {
		return nil
	}
	explain := !report.Complete || len(report.Worlds) == 0 || report.Health == summary.Unknown
	var items []string
	if explain {
		gravest := gaps
		isSlight := func(gap reasons.NotMeasured) bool { return !gap.LostRanks && gap.Unseen == "" }
		if lost := slices.DeleteFunc(slices.Clone(gravest), isSlight); len(lost) > 0 && len(report.Worlds) > 0 {
			gravest = lost
		}
		for _, note := range gapNotes(document.First(gravest, explainedGaps)) {
			items = append(items, note.Label+". "+note.Value)
		}
	} else {
		for _, note := range gapNotes(document.First(gaps, namedGaps)) {
			items = append(items, note.Label)
		}
	}
	if rest := len(gaps) - len(items); rest > 0 {
		items = append(items, fmt.Sprintf("And %d more", rest))
	}
	if !explain {
		return []string{strings.Join(items, ". ") + "."}
	}
	return items
}

func gapSection(report *summary.Report) document.Section {
	gaps := reasons.Of(report)
	if len(gaps) == 0 {
		return document.Section{}
	}
	return document.Section{
		Heading: "Not measured", About: "Each blind spot, and its reason. None of these is shown as 0.",
		Blocks: append([]document.Block{gapNotes(document.First(gaps, listedGaps))}, document.LeftOut(listedGaps, len(gaps))...),
	}
}
