package segment

import (
	"slices"
	"strconv"
	"strings"
	"syscall"

	"commprof/probe/allow"
	"commprof/profile"
	"commprof/profile/reason"
)

// readNotes turns what the probe noted into settings and reasons.
func (d *Decoder) readNotes() {
	settings := &d.world.Settings
	settings.Device = text(d.Header.Device[:])
	tables := map[string]*map[string]string{
		allow.Eager: &settings.EagerLimits, allow.Forced: &settings.Forced,
		allow.Control: &settings.Control, allow.Environment: &settings.Environment,
	}
	var whys []profile.Gap
	eventsByWhy := map[profile.Gap][]string{}
	fields := strings.Split(strings.ToValidUTF8(string(d.Notes[:min(int(d.Header.NotesUsed), len(d.Notes))]), "?"), "\x00")
	for ; len(fields) >= 3; fields = fields[3:] {
		kind, subject, detail := fields[0], fields[1], fields[2]
		if table := tables[kind]; table != nil {
			if *table == nil {
				*table = map[string]string{}
			}
			(*table)[subject] = detail
		} else if kind == allow.Component {
			settings.Components = append(settings.Components, strings.TrimSuffix(subject, "_major_version"))
		} else if why := whyNoEvent(kind, detail); why.Code != "" {
			if eventsByWhy[why] == nil {
				whys = append(whys, why)
			}
			eventsByWhy[why] = append(eventsByWhy[why], subject)
		} else {
			d.readReason(kind, subject, detail)
		}
	}
	slices.Sort(settings.Components)
	for _, why := range whys {
		d.gaps = append(d.gaps, d.withEvents(why, eventsByWhy[why]))
	}
}

// withEvents knows that the default set gives up on the hardware when cycles fail.
func (d *Decoder) withEvents(gap profile.Gap, names []string) profile.Gap {
	switch {
	case !slices.Contains(names, DefaultHardwareEvents):
		gap.Name, gap.Count = strings.Join(names, ", "), len(names)
		return gap
	case text(d.Events[0].Name[:]) == "":
		return gap.About(reason.AllEvents)
	default:
		return gap.About(reason.HardwareEvents)
	}
}

// whyNoEvent gives no reason for a note of another kind.
func whyNoEvent(kind, detail string) profile.Gap {
	switch kind {
	case NoteEventUnknown:
		return profile.Gap{Reason: reason.EventUnknown}
	case NoteEventNoRoom:
		return profile.Gap{Reason: reason.TooManyEvents, Total: MaxCounters}
	case NoteEventRefused:
		errno, _ := strconv.Atoi(detail)
		return whyRefused(syscall.Errno(errno))
	case NoteEventNeedsPAPI:
		return profile.Gap{Reason: map[string]reason.Reason{
			PAPIMissing: reason.PAPIMissing, PAPIMisplaced: reason.PAPIMisplaced,
			PAPIUnusable: reason.PAPIUnusable, PAPIUnknownCPU: reason.PAPIUnknownCPU,
		}[detail]}
	default:
		return profile.Gap{}
	}
}

func whyRefused(errno syscall.Errno) profile.Gap {
	switch errno {
	case syscall.EACCES, syscall.EPERM:
		return profile.Gap{Reason: reason.CountingForbidden}
	case syscall.ENOENT, syscall.ENODEV, syscall.EOPNOTSUPP, syscall.EINVAL:
		return profile.Gap{Reason: reason.NoHardwareCounters}
	case syscall.EBUSY:
		return profile.Gap{Reason: reason.CountersBusy}
	case syscall.EMFILE:
		return profile.Gap{Reason: reason.NoFilesForCounters}
	default:
		return profile.Gap{Reason: reason.CountingRefused, Detail: errno.Error()}
	}
}

func (d *Decoder) readReason(kind, subject, detail string) {
	switch {
	case kind == NoteDirectory:
		words := strings.Split(strings.TrimRight(string(d.Header.Command[:]), "\x00"), "\x00")
		d.world.Launch = &profile.Launch{Words: words, Directory: detail}
	case kind == NoteTrace:
		d.traceNote = &detail
	case kind == NoteEventsOff && detail == OffBySite:
		d.gap(reason.EventsOffBySite, "")
	case kind == NoteUsageMissing && subject == UsageIOFile:
		d.gap(reason.NoIO, "")
	default:
		if why, known := notedReasons[kind]; known {
			d.gap(why, subject)
		}
	}
}

var notedReasons = map[string]reason.Reason{
	NoteEventsOff:       reason.EventsOff,
	NoteEventsRival:     reason.EventsInUse,
	NoteEventsLost:      reason.EventsClosed,
	NoteEventsThreads:   reason.EventsOfEarlyThreads,
	NoteMPITOff:         reason.VariablesOff,
	NoteMPITUnavailable: reason.VariablesUnavailable,
	NoteVariableRefused: reason.VariableRefused,
	NoteUsageMissing:    reason.NoUsage,
	NoteRegionUnmatched: reason.RegionUnmatched,
}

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
