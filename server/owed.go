package server

import (
	"slices"

	"commprof/internal/options"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/store"
)

// isByPolicy is false if the owner asked for any step's profile.
func isByPolicy(steps []profile.Step) bool {
	return slices.ContainsFunc(steps, func(step profile.Step) bool { return step.ByPolicy }) &&
		!slices.ContainsFunc(steps, func(step profile.Step) bool { return !step.ByPolicy && !optionsOf(step).Off })
}

// isUnheard reports whether a profile has no MPI figures, while nodes that may have some are silent.
func isUnheard(p *profile.Profile) bool {
	return len(p.Worlds) == 0 && (len(p.Steps) == 0 || len(p.Unreported()) > 0)
}

// owedMail is the state in which a profile's mail begins.
func owedMail(p *profile.Profile) store.MailState {
	if slices.ContainsFunc(p.Steps, func(step profile.Step) bool { return optionsOf(step).NoMail }) || isInherited(p.Steps) && !usedMPI(p) {
		return store.MailUnwanted
	}
	return wantedMail(p.Job)
}

func wantedMail(job profile.Job) store.MailState {
	if profile.ArrayOf(job.DisplayID) != 0 {
		return store.MailHeld
	}
	return store.MailDue
}

// isInherited reports whether a job has the option only from the job that submitted it.
func isInherited(steps []profile.Step) bool {
	return len(steps) > 0 && !slices.ContainsFunc(steps, func(step profile.Step) bool { return !step.Inherited && !optionsOf(step).Off })
}

func usedMPI(p *profile.Profile) bool {
	return len(p.Worlds) > 0 || slices.ContainsFunc(p.Gaps, func(gap profile.Gap) bool { return gap.Unseen == reason.UnseenMPI })
}

func optionsOf(step profile.Step) options.Options {
	chosen, _ := options.Parse(step.Options) // the plugin has checked them
	return chosen
}
