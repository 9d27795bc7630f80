package ranks

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"
	"time"

	"commprof/collector/source"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/test/forge"
	"commprof/test/rig"
)

func harvestMarkers(t *testing.T, names ...string) *profile.Profile {
	folder, ranks := watchFolder(t)
	for _, name := range names {
		rig.Check(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	all, _ := harvestAll(t, ranks)
	return all
}

func TestMarkersSayWhatWasNotSeen(t *testing.T) {
	for name, want := range map[string]profile.Gap{
		"solver-2.1.static":  {Reason: reason.StaticMPI, Name: "solver-2.1"},
		"a\xffb.bypassed":    {Reason: reason.ProbeBypassed, Name: "a?b"},
		"app.unprobed":       {Reason: reason.ProbeNotLoaded, Name: "app"},
		"marker.bypassed":    {Reason: reason.ProbeBypassed},
		"marker.unknown-abi": {Reason: reason.UnknownMPI},
		"marker.no-space":    {Reason: reason.NoRoomForCounters},
		"marker.excluded":    {Reason: reason.Excluded},
		"marker.container":   {Reason: reason.OtherRuntime},
		"podman.container":   {Reason: reason.OtherRuntime, Name: "podman"},
	} {
		if got := harvestMarkers(t, name).Gaps; len(got) != 1 || got[0] != want {
			t.Errorf("%q gives %+v", name, got)
		}
	}
}

func TestAStaticProgramIsToldOnce(t *testing.T) {
	fromTheCommand := &profile.Profile{Gaps: []profile.Gap{{Reason: reason.StaticMPI, Name: "app"}}}
	if got := profile.Merge(harvestMarkers(t, "app.static"), fromTheCommand).Gaps; len(got) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestManyMarkersMakeFewGaps(t *testing.T) {
	var names []string
	for i := range 10 * mostNamedPrograms {
		names = append(names, fmt.Sprint(i, segment.SuffixStatic))
	}
	if got := harvestMarkers(t, names...).Gaps; len(got) != mostNamedPrograms+1 {
		t.Errorf("%d gaps", len(got))
	}
}

func TestARankSaysThatCallsWentPastIt(t *testing.T) {
	for limits, want := range map[uint32]bool{segment.LimitStacks: false, segment.LimitUnseen: true} {
		folder, ranks := watchFolder(t)
		layout := forge.Rank(0, 1, 1)
		layout.Header.Limits = limits
		forge.Plant(t, folder, layout)
		all, _ := harvestAll(t, ranks)
		if got := slices.ContainsFunc(all.Gaps, func(gap profile.Gap) bool {
			return gap.Unseen == reason.UnseenMPI
		}); got != want || len(all.Worlds) != 1 {
			t.Errorf("limits %#x: %d worlds, %+v", limits, len(all.Worlds), all.Gaps)
		}
	}
}

func TestAContainerIsAwaitedUntilTheEnd(t *testing.T) {
	for marker, wantDone := range map[string]bool{"awaited-7": false, "pyxis": true} {
		_, early := containerGap(marker, false)
		if _, late := containerGap(marker, true); early != wantDone || !late {
			t.Errorf("%s: done %v at first, and %v at the end", marker, early, late)
		}
	}
}

func TestContainersThatNeverArriveDoNotPileUp(t *testing.T) {
	folder, ranks := watchFolder(t)
	for i := range mostAwaited + 9 {
		rig.Check(t, os.WriteFile(filepath.Join(folder, fmt.Sprint(segment.ContainerAwaited, i, segment.SuffixContainer)), nil, 0o600))
	}
	var told []profile.Gap
	_, err := ranks.Collect(t.Context(), source.Round{Steps: []source.Step{{}}, Keep: func(part source.Part) error {
		told = append(told, part.Gaps...)
		return nil
	}})
	rig.Check(t, err)
	if left, _ := filepath.Glob(folder + "/*"); len(told) != 1 || told[0].Reason != reason.ApptainerSilent || len(left) != mostAwaited {
		t.Errorf("it told of %v, and left %d", told, len(left))
	}
}

func TestARankThatNeverStartedBelongsToItsOwnRun(t *testing.T) {
	folder, ranks := watchFolder(t)
	now := time.Now()
	for name, written := range map[string]time.Time{"killed": now.Add(-50 * time.Minute), "starting": now} {
		path := filepath.Join(folder, name+segment.SuffixStarting)
		rig.Check(t, errors.Join(os.WriteFile(path, nil, 0o600), os.Chtimes(path, written, written)))
	}
	first, second := now.Add(-time.Hour), now.Add(-time.Minute)
	var told []time.Time
	_, err := ranks.Collect(t.Context(), source.Round{
		Steps: []source.Step{{Step: profile.Step{Start: first}}, {Step: profile.Step{Start: second}}}, RunningSince: second,
		Keep: func(part source.Part) error {
			told = append(told, part.Time())
			return nil
		},
	})
	rig.Check(t, err)
	if left, _ := filepath.Glob(folder + "/*"); len(told) != 1 || !told[0].Equal(first) || len(left) != 1 {
		t.Errorf("it told of the runs of %v, and left %v", told, left)
	}
}
