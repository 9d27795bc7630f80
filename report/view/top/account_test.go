package top_test

import (
	"strings"
	"testing"
	"time"

	"commprof/analysis/live"
	"commprof/profile"
	"commprof/report/view/top"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

// withAccount gives a view the ledger of four cores that computed for a minute, after which one wrote a file for another.
func withAccount(view *live.View) *live.View {
	start := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	watch := profile.Watch{Node: "n0", Start: start, End: start.Add(2 * time.Minute)}
	watch.Add(profile.SeriesWatched, start, watch.End, 120)
	watch.Add(string(profile.StateCompute), start, start.Add(time.Minute), 240)
	watch.Add(string(profile.StateIO), start.Add(time.Minute), watch.End, 60)
	section, pulse := synthetic.SampledJob("melt\x1b[2J", false).Section(), &profile.Profile{}
	section.Watches = []profile.Watch{watch}
	pulse.Add(section.Outline())
	sampled := live.Of(profile.Job{DisplayID: "7", State: "RUNNING", Start: start, CPUs: 4}, nil,
		[]profile.Snapshot{{Node: "n0", Age: 9 * time.Second, Content: pulse}}, nil, live.Settings{}, watch.End.Add(9*time.Second))
	if view == nil {
		return sampled
	}
	view.Time, view.TimeAgeSeconds, view.Hotspots = sampled.Time, sampled.TimeAgeSeconds, sampled.Hotspots
	return view
}

func TestAJobWithoutMPIShowsItsLedgerAndHotSpots(t *testing.T) {
	text := strings.Join(top.Render(withAccount(nil), 80, 24), "\n")
	rig.CheckContains(t, text, "Its 8 core-minutes until 9 s ago", "Computing 50%", "Unused 3", "The 4 cores over time", "_forces", ".c:31")
	if strings.Contains(text, "\x1b") {
		t.Errorf("an escape got through: %q", text)
	}
	rig.CheckContains(t, strings.Join(top.Render(withAccount(nil), 40, 12), "\n"), "Computing 50%, File I/O 1")
}

func TestTheLedgerLeavesRoomForTheRanks(t *testing.T) {
	text := strings.Join(top.Render(withAccount(pollers("k")), 80, 24), "\n")
	rig.CheckContains(t, text, "Computing 50%", "Hot spots", "polling MPI_Test")
	hung := strings.Join(top.Render(withAccount(hugeHang()), 80, 24), "\n")
	rig.CheckContains(t, hung, "PROBABLY HUNG", "odd.c:7", "77777")
}
