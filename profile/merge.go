package profile

import (
	"cmp"
	"slices"
)

// Merge joins parts of one job. It takes the first part's Job and leaves the parts unchanged.
func Merge(parts ...*Profile) *Profile {
	merged := &Profile{}
	var sections []Section
	seen := map[Gap]bool{}
	for i, part := range parts {
		if i == 0 {
			merged.Job, merged.AsOf, merged.Hangs = part.Job, part.AsOf, part.Hangs
		}
		merged.Steps = append(merged.Steps, part.Steps...)
		merged.Partial = append(merged.Partial, part.Partial...)
		sections = append(sections, part.sections()...)
		for _, gap := range part.Gaps {
			if !seen[gap] {
				seen[gap] = true
				merged.Gaps = append(merged.Gaps, gap)
			}
		}
	}
	merged.Steps = latestSteps(merged.Steps)
	merged.setSections(sections)
	return merged
}

// latestSteps keeps one record for each step and node: the one that ended, if there is one.
func latestSteps(steps []Step) []Step {
	slices.SortStableFunc(steps, func(a, b Step) int {
		return cmp.Or(a.Start.Compare(b.Start), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Node, b.Node))
	})
	var kept []Step
	for _, step := range steps {
		last := len(kept) - 1
		if last >= 0 && kept[last].ID == step.ID && kept[last].Node == step.Node && kept[last].Start.Equal(step.Start) {
			address := cmp.Or(kept[last].MailUser, step.MailUser)
			if step.Ended {
				kept[last] = step
			}
			kept[last].MailUser = address
		} else {
			kept = append(kept, step)
		}
	}
	return kept
}
