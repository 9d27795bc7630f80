package job

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

// ProcessName gives "rank 3", or without MPI "process 3 on n01".
func ProcessName(p samples.Process) string {
	if p.IsRank {
		return fmt.Sprint("rank ", p.Number)
	}
	return fmt.Sprint("process ", p.Number, document.OnlyIf(p.Node != "", " on "+short(p.Node)))
}

func processNoun(p samples.Process) string {
	if p.IsRank {
		return "ranks"
	}
	return "processes"
}

// imbalancesOf are those of the programs that did a fair part of the computing.
func imbalancesOf(report *summary.Report) []samples.Imbalance {
	return slices.DeleteFunc(slices.Clone(report.Imbalances), func(i samples.Imbalance) bool {
		return stats.ShareOf(i.Mean*float64(i.Processes), report.ThreadSeconds[profile.StateCompute]) < briefShare
	})
}

func balanceLine(report *summary.Report) string {
	for _, i := range imbalancesOf(report) {
		if !i.IsUneven || weight(report, i.LostSeconds) < briefShare {
			continue
		}
		line := fmt.Sprintf("%s computed for %s, and the least busy for %s",
			ProcessName(i.Busiest), words.Time(i.Most), words.Time(i.Least))
		if i.Cause != nil {
			line += "; the largest difference is in " + causeName(i.Cause)
		}
		return line
	}
	return ""
}

func causeName(cause *samples.Cause) string {
	return spotPhrase(cause.Place, cause.Entry, cause.Library, cause.AskedBy)
}

func balanceSentences(i samples.Imbalance) string {
	all := fmt.Sprintf("The %s %s of %s", words.Grouped(uint64(i.Processes)), processNoun(i.Busiest), programName(i.Program))
	if !i.IsUneven {
		return fmt.Sprintf("%s computed for %s to %s each. ", all, words.Time(i.Least), words.Time(i.Most)) +
			cmp.Or(document.OnlyIf(i.Share <= briefShare, "That is even."), "The samples do not show that one of them held up the others.")
	}
	text := fmt.Sprintf("%s had uneven work: %s computed for %s, against a mean of %s.",
		all, ProcessName(i.Busiest), words.Time(i.Most), words.Time(i.Mean))
	if i.Cause != nil {
		text += fmt.Sprintf(" Of that difference, %s is in %s.", sampledShare(i.Cause.Share).Text, causeName(i.Cause))
	}
	return text
}

func spreadSection(report *summary.Report) document.Section {
	imbalances := document.First(imbalancesOf(report), briefRows)
	if len(imbalances) == 0 {
		return document.Section{}
	}
	section := document.Section{
		Heading: "Differences between " + processNoun(imbalances[0].Busiest),
		About: "The compute time of " + processNoun(imbalances[0].Busiest) + " that ran side by side, in all and in each hot spot. " +
			"The busiest is named where it leads by more than sampling explains.",
	}
	for _, i := range imbalances {
		section.Blocks = append(section.Blocks, document.Paragraph(balanceSentences(i)))
		if table, isUneven := spreadTable(report, i); isUneven {
			section.Blocks = append(section.Blocks, table)
		}
	}
	return section
}

func spreadTable(report *summary.Report, i samples.Imbalance) (table document.Table, isUneven bool) {
	table.Columns = document.Headings(1, "Function", "Least", "Mean", "Most", "Busiest")
	add := func(name string, spread samples.Spread, depth int) {
		busiest := document.Dash()
		if spread.IsUneven {
			busiest, isUneven = document.Value{Text: strings.TrimPrefix(ProcessName(spread.Busiest), "process ")}, true
		}
		row := table.Add(document.Value{Text: name}, sampledTime(spread.Least), sampledTime(spread.Mean), sampledTime(spread.Most), busiest)
		row.Depth = depth
		row.Bar = []document.Slice{slice(document.Outside, spread.Mean, i.Most), slice(document.Amount, spread.Most-spread.Mean, i.Most)}
	}
	add("All compute time", i.Spread, 0)
	for _, spot := range report.Hotspots {
		if spot.Program == i.Program && spot.Spread != nil && spot.Spread.Most >= briefShare*i.Most && len(table.Rows) < leastRows {
			add(document.Name(spot.Function), *spot.Spread, 1)
		}
	}
	table.Key = []document.Key{{Role: document.Outside, Label: "the mean"}, {Role: document.Amount, Label: "the busiest, beyond the mean"}}
	return table, isUneven
}
