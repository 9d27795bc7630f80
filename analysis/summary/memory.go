package summary

import (
	"fmt"
	"slices"

	"commprof/profile"
)

// memoryGaps names the first step that ran out of memory. Its job may well have ended in another state.
func memoryGaps(job profile.Job) []profile.Gap {
	steps := slices.DeleteFunc(slices.Clone(job.Steps), func(step profile.AccountedStep) bool { return !step.OutOfMemory })
	what := "The rest of the job"
	switch {
	case len(steps) > 1:
		what = fmt.Sprintf("The rest of step %s, and of %d more", steps[0].ID, len(steps)-1)
	case len(steps) == 1:
		what = "The rest of step " + steps[0].ID
	case job.State != "OUT_OF_MEMORY":
		return nil
	}
	return []profile.Gap{{
		What: what, LostRanks: true,
		Why: "It reached its memory limit, and processes were killed. Ask for more with --mem or --mem-per-cpu, or spread the ranks over more nodes.",
	}}
}
