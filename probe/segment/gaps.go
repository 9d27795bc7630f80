package segment

import (
	"slices"

	"commprof/profile"
	"commprof/profile/reason"
)

func (d *Decoder) gap(why reason.Reason, name string) {
	d.gaps = append(d.gaps, profile.Gap{Reason: why, Name: name})
}

// lacks reports whether one of the reasons has been noted.
func (d *Decoder) lacks(reasons ...reason.Reason) bool {
	return slices.ContainsFunc(d.gaps, func(gap profile.Gap) bool { return slices.Contains(reasons, gap.Reason) })
}

// readLimits says what the probe missed, and which of its tables filled up.
func (d *Decoder) readLimits() {
	note := func(why reason.Reason, happened bool, limit int) {
		if happened {
			d.gaps = append(d.gaps, profile.Gap{Reason: why, Name: d.world.Program, Count: limit})
		}
	}
	limits, threads := d.Header.Limits, d.Header.ThreadsUsed
	note(reason.CallsPastProbe, limits&LimitUnseen != 0, 0)
	note(reason.ThreadsOverlap, d.threadsMatter, 0)
	note(reason.TooManyThreads, threads > MaxThreads, MaxThreads)
	note(reason.TooManySites, threads <= MaxThreads && d.OtherCells != [MaxCalls]Cell{}, 0)
	note(reason.TooManyPeers, d.OtherPeers.Messages > 0, 0)
	note(reason.TooManyComms, limits&LimitComms != 0, MaxComms)
	note(reason.TooManyModules, limits&LimitModules != 0, MaxModules)
	note(reason.TooManyStacks, limits&LimitStacks != 0, 0)
	note(reason.TooManyRequests, limits&LimitRequests != 0, 0)
	note(reason.TooManyRegions, limits&LimitRegions != 0, MaxRegions-1)
	note(reason.TooManyRegionThreads, limits&LimitRegionThreads != 0, MaxThreads/2)
	note(reason.TooManySettings, limits&LimitNotes != 0, 0)
}
