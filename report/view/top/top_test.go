package top_test

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"

	"github.com/mattn/go-runewidth"

	"commprof/analysis/live"
	"commprof/profile"
	"commprof/report/view/top"
	"commprof/test/rig"
)

// hugeHang has 100,000 ranks in 50 places, and escapes in every text of its user's.
func hugeHang() *live.View {
	const nodes, perNode, hostile = 1000, 100, "\x1b[2J\x9b\r\n\u202e漢字"
	var pulses []profile.Snapshot
	for node := range nodes {
		pulse := profile.Pulse{
			Size: nodes * perNode, Program: hostile, Counted: 16,
			Calls:    []profile.CallTotal{{Call: "MPI_Allreduce", Count: 9, Time: time.Hour}},
			Timeline: profile.RankTimeline{Step: time.Minute, InMPI: bytes.Repeat([]byte{20, 130, profile.UnseenShare, 250}, 30)},
			Places: []profile.Place{
				{Call: "MPI_Allreduce",
					Site: profile.Site{Module: "/app", Offset: uint64(node % 49), Function: strings.Repeat(hostile, 9)}},
				{Call: "MPI_Recv", Site: profile.Site{Module: "/app", Offset: 99, Function: "odd", File: "odd.c", Line: 7}},
			},
		}
		for rank := node * perNode; rank < (node+1)*perNode; rank++ {
			pulse.Ranks = append(pulse.Ranks,
				profile.RankPulse{Rank: rank, Activity: profile.InCall, Place: 1, For: 400_000, Run: 7200_000, MPI: 3600_000})
			if rank == 77777 {
				pulse.Ranks[len(pulse.Ranks)-1].Place = 2
			}
		}
		pulses = append(pulses, profile.Snapshot{Node: fmt.Sprint("n", node), Content: &profile.Profile{Pulses: []profile.Pulse{pulse}}})
	}
	return live.Of(profile.Job{DisplayID: "7", Name: hostile, State: "RUNNING"},
		nil, pulses, nil, live.Settings{HungAfter: time.Minute}, time.Time{})
}

func TestAHugeJobFitsAnyScreen(t *testing.T) {
	view := hugeHang()
	for _, size := range [][2]int{{80, 24}, {200, 60}, {40, 12}, {20, 1}} {
		lines := top.Render(view, size[0], size[1])
		if len(lines) > size[1] {
			t.Errorf("%v: %d lines", size, len(lines))
		}
		for _, line := range lines {
			if runewidth.StringWidth(line) > size[0] || strings.ContainsFunc(line, func(r rune) bool {
				return unicode.In(r, unicode.Cc, unicode.Bidi_Control)
			}) {
				t.Errorf("%v: %q", size, line)
			}
		}
	}
	usual := strings.Join(top.Render(view, 80, 24), "\n")
	for _, want := range []string{"PROBABLY HUNG", "100,000 ranks", "odd.c:7", "77777", "more places", "estimated from 16,000 ranks"} {
		if !strings.Contains(usual, want) {
			t.Errorf("no %q in\n%s", want, usual)
		}
	}
}

func pollers(keys ...string) *live.View {
	var pulses []profile.Pulse
	for _, key := range keys {
		pulses = append(pulses, profile.Pulse{
			Key: key, Size: 1, Program: "app", Ranks: []profile.RankPulse{{Activity: profile.Polling, Place: 1, For: 13_000}},
			Places: []profile.Place{
				{Call: "MPI_Test", Site: profile.Site{Module: "/app", Function: "poll_for_neighbour", File: "deadlock.c", Line: 17}},
			},
		})
	}
	snapshots := []profile.Snapshot{{Node: "n1", Content: &profile.Profile{Pulses: pulses}}}
	return live.Of(profile.Job{}, nil, snapshots, nil, live.Settings{HungAfter: time.Minute}, time.Time{})
}

func TestANarrowScreenKeepsTheCall(t *testing.T) {
	for width := 39; width <= 80; width++ {
		text := strings.Join(top.Render(pollers("k"), width, 0), "\n")
		if !strings.Contains(text, "polling MPI_Test") || width >= 60 && !strings.Contains(text, "deadlock.c:17") {
			t.Errorf("at %d columns:\n%s", width, text)
		}
	}
}

func TestRunsOfOneProgramAreToldApart(t *testing.T) {
	text := strings.Join(top.Render(pollers("pmix:slurm.pmix.7.0:", "pmi:7.1", "hydra:x", "slurm:7.12"), 80, 0), "\n")
	for _, want := range []string{"app (step 0)", "app (step 1)", "app (n1, from ", "app (step 12)"} {
		if !strings.Contains(text, want) {
			t.Errorf("no %q in\n%s", want, text)
		}
	}
}

func TestPythonRanksAreGroupedByTheirLines(t *testing.T) {
	pulse := profile.Pulse{Size: 3, Program: "ring.py"}
	for rank, line := range []int{12, 12, 30} {
		pulse.Places = append(pulse.Places,
			profile.Place{Call: "MPI_Recv", Site: profile.Site{Function: "swap", File: "/u/ring.py", Line: line}})
		pulse.Ranks = append(pulse.Ranks, profile.RankPulse{Rank: rank, Activity: profile.InCall, Place: rank + 1, For: 90_000})
	}
	snapshots := []profile.Snapshot{{Node: "n1", Content: &profile.Profile{Pulses: []profile.Pulse{pulse}}}}
	view := live.Of(profile.Job{}, nil, snapshots, nil, live.Settings{HungAfter: time.Minute}, time.Time{})
	rig.CheckContains(t, strings.Join(top.Render(view, 80, 24), "\n"),
		"MPI_Recv 2 90 s ring.py:12 in swap 0-1", "MPI_Recv 1 90 s ring.py:30 in swap 2")
}
