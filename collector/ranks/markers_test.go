package ranks

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"commprof/probe/segment"
	"commprof/profile"
	"commprof/test/forge"
)

func harvestMarkers(t *testing.T, names ...string) *profile.Profile {
	folder, ranks := watchFolder(t)
	for _, name := range names {
		must(t, os.WriteFile(filepath.Join(folder, name), nil, 0o600))
	}
	all, _ := harvestAll(t, ranks)
	return all
}

func TestMarkersSayWhatWasNotSeen(t *testing.T) {
	for name, want := range map[string]profile.Gap{
		"solver-2.1.static":  {What: "The MPI calls of solver-2.1", Unseen: profile.UnseenMPI},
		"a\xffb.bypassed":    {What: "Some or all MPI calls of a?b", Unseen: profile.UnseenMPI},
		"app.unprobed":       {What: "Any MPI calls of app", Unseen: profile.UnseenMPI},
		"marker.bypassed":    {What: "Some or all MPI calls of a program", Unseen: profile.UnseenMPI},
		"marker.unknown-abi": {What: "A program with an unknown MPI library", Unseen: profile.UnseenMPI},
		"marker.no-space":    {What: "Ranks that had no room for their counters", Unseen: profile.UnseenMPI},
		"marker.excluded":    {What: "A program on the exclusion list", Unseen: profile.UnseenProgram},
		"marker.container":   {What: "MPI calls inside the container", Unseen: profile.UnseenProgram},
	} {
		if got := harvestMarkers(t, name).Gaps; len(got) != 1 || got[0].What != want.What || got[0].Unseen != want.Unseen {
			t.Errorf("%q gives %+v", name, got)
		}
	}
}

func TestAStaticProgramIsToldOnce(t *testing.T) {
	fromTheCommand := &profile.Profile{Gaps: []profile.Gap{profile.StaticMPI("app")}}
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
		if got := slices.ContainsFunc(all.Gaps, func(gap profile.Gap) bool { return gap.Unseen == profile.UnseenMPI }); got != want || len(all.Worlds) != 1 {
			t.Errorf("limits %#x: %d worlds, %+v", limits, len(all.Worlds), all.Gaps)
		}
	}
}

func TestAContainerIsAwaitedUntilTheEnd(t *testing.T) {
	for marker, wantDone := range map[string]bool{"awaited-7.container": false, "pyxis.container": true} {
		_, early := containerGap(marker, false)
		if _, late := containerGap(marker, true); early != wantDone || !late {
			t.Errorf("%s: done %v at first, and %v at the end", marker, early, late)
		}
	}
}
