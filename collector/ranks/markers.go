package ranks

import (
	"path/filepath"
	"slices"
	"strings"

	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/reason"
)

// mostNamedPrograms bounds the gaps that a job can make with empty files.
const mostNamedPrograms = 32

// mostAwaited is more containers than a node starts at once. The markers of any more would crowd out the segments.
const mostAwaited = maxFiles / 4

// The reasons that markers stand for: by suffix, by the suffix of those that are named after a program, and by a container's name.
var (
	plainMarkers = map[string]reason.Reason{
		segment.SuffixUnknownABI: reason.UnknownMPI,
		segment.SuffixNoSpace:    reason.NoRoomForCounters,
		segment.SuffixOverQuota:  reason.OverQuota,
		segment.SuffixNoKeeper:   reason.NoKeeper,
		segment.SuffixExcluded:   reason.Excluded,
		segment.SuffixStopped:    reason.SwitchedOff,
		segment.SuffixOwnRun:     reason.OwnRun,
	}
	programMarkers = map[string]reason.Reason{
		segment.SuffixStatic:   reason.StaticMPI,
		segment.SuffixBypassed: reason.ProbeBypassed,
		segment.SuffixUnprobed: reason.ProbeNotLoaded,
	}
	apptainerMarkers = map[string]reason.Reason{
		segment.ContainerNotWanted: reason.ApptainerNotWanted,
		segment.ContainerWritable:  reason.ApptainerWritable,
		segment.ContainerRefused:   reason.ApptainerRefused,
	}
)

// marker says what a file other than a segment tells, if anything, and whether it is finished with.
func (r *Source) marker(file string, final bool) (gap profile.Gap, done bool) {
	suffix := filepath.Ext(file)
	name := strings.TrimSuffix(file, suffix)
	if why, found := programMarkers[suffix]; found {
		return profile.Gap{Reason: why, Name: r.programOf(name)}, true
	}
	switch suffix {
	case segment.SuffixStarting:
		return profile.Gap{Reason: reason.NeverStarted}, final
	case segment.SuffixContainer:
		return containerGap(name, final)
	default:
		return profile.Gap{Reason: plainMarkers[suffix]}, true
	}
}

// programOf takes a program's name from its marker's.
func (r *Source) programOf(marker string) string {
	program := strings.ToValidUTF8(marker, "?")
	if program == segment.UnnamedMarker || !r.named[program] && len(r.named) >= mostNamedPrograms {
		return ""
	}
	r.named[program] = true
	return program
}

// containerGap explains a marker that is named after the runtime, or after what kept the probe out of Apptainer.
func containerGap(name string, final bool) (gap profile.Gap, done bool) {
	if why, found := apptainerMarkers[name]; found {
		return profile.Gap{Reason: why}, true
	}
	if isAwaited(name) {
		return profile.Gap{Reason: reason.ApptainerSilent}, final
	}
	if !slices.Contains(append(strings.Fields(reason.OtherRuntimes), "slurm", "pyxis"), name) {
		name = ""
	}
	return profile.Gap{Reason: reason.OtherRuntime, Name: name}, true
}

func isAwaited(name string) bool { return strings.HasPrefix(name, segment.ContainerAwaited) }

func unreadable(err error) profile.Gap {
	return profile.Gap{Reason: reason.CountersRefused, Detail: profile.DetailOf(err)}
}
