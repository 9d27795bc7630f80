package findings

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// unlessHung makes a hang the only finding of a running job: its figures are distorted by the wait, or older than it.
func unlessHung(found []summary.Finding, job *job, all []profile.Hang) []summary.Finding {
	if len(all) == 0 {
		return found
	}
	var lost float64
	for _, hang := range all {
		lost += hang.Seconds * float64(hang.Ranks)
	}
	hang, gone := all[0], all[0].Ranks
	var places []string
	for _, call := range slices.SortedFunc(maps.Keys(hang.Waiting), func(a, b string) int {
		return cmp.Or(cmp.Compare(hang.Waiting[b], hang.Waiting[a]), cmp.Compare(a, b))
	}) {
		places, gone = append(places, words.Counted(hang.Waiting[call], "rank")+" in "+call), gone-hang.Waiting[call]
	}
	finding := summary.Finding{
		ID: Stalled, Title: Titles()[Stalled], Link: job.Links[Stalled], World: -1, Runs: len(all), Evidence: []string{},
		LostCoreHours: min(lost, job.coreSeconds) / 3600, LostShare: min(1, words.ShareOf(lost, job.coreSeconds)),
		Text:   fmt.Sprintf("Every living rank of %s has waited for %s or more: %s.", hang.Program, words.Time(hang.Seconds), listed(places)),
		Action: "More time is unlikely to help. Look for a send and a receive that do not match, or a collective that some ranks skip.",
	}
	if gone > 0 {
		finding.Text += " " + words.Counted(gone, "rank") + " had ended."
		finding.Action = "More time is unlikely to help. They may wait for a rank that is gone: see the job's output."
	}
	if len(all) > 1 {
		finding.Evidence = append(finding.Evidence, fmt.Sprintf("In all, %d of the job's programs are hung.", len(all)))
	}
	return []summary.Finding{finding}
}
