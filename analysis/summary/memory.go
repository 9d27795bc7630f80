package summary

import (
	"slices"

	"commprof/profile"
	"commprof/profile/reason"
)

// memoryGaps names the first step that ran out of memory. Its job may well have ended in another state.
func memoryGaps(job profile.Job) []profile.Gap {
	steps := slices.DeleteFunc(slices.Clone(job.Steps), func(step profile.AccountedStep) bool { return !step.OutOfMemory })
	switch {
	case len(steps) > 0:
		return []profile.Gap{{Reason: reason.OutOfMemory, Step: steps[0].ID, More: len(steps) - 1}}
	case job.State == "OUT_OF_MEMORY":
		return []profile.Gap{{Reason: reason.OutOfMemory}}
	default:
		return nil
	}
}
