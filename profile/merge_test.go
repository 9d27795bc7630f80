package profile_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/profile"
)

// part holds some ranks of a world of 4, alive between two seconds.
func part(key string, from, to int64, ranks ...int) *profile.Profile {
	world := &profile.World{
		Key: key, Size: 4, Start: time.Unix(from, 0).UTC(), End: time.Unix(to, 0).UTC(), Program: fmt.Sprint("p", ranks[0]),
	}
	for _, rank := range ranks {
		world.Ranks = append(world.Ranks, profile.Rank{Rank: rank})
	}
	return &profile.Profile{Worlds: []*profile.World{world}}
}

func shape(p *profile.Profile) string {
	var worlds []string
	for _, world := range p.Worlds {
		text := ""
		for _, rank := range world.Ranks {
			text += fmt.Sprint(rank.Rank)
		}
		if world.Ambiguous {
			text += "?"
		}
		worlds = append(worlds, text)
	}
	slices.Sort(worlds)
	return strings.Join(worlds, " ")
}

func TestWorldIdentity(t *testing.T) {
	for name, c := range map[string]struct {
		parts []*profile.Profile
		want  string
	}{
		"one key":               {[]*profile.Profile{part("a", 0, 9, 2, 3), part("a", 0, 9, 0, 1)}, "0123"},
		"one key, clocks apart": {[]*profile.Profile{part("a", 0, 1, 0, 1), part("a", 100, 101, 2, 3)}, "0123"},
		"two keys at once":      {[]*profile.Profile{part("a", 0, 9, 0, 1), part("b", 0, 9, 2, 3)}, "01 23"},
		"no key, same time":     {[]*profile.Profile{part("", 0, 9, 0, 1), part("", 1, 9, 2, 3)}, "0123"},
		"no key, other times":   {[]*profile.Profile{part("", 0, 9, 0, 1), part("", 50, 59, 2, 3)}, "01 23"},
		"whole worlds at once":  {[]*profile.Profile{part("a", 0, 9, 0, 1, 2, 3), part("a", 0, 9, 0, 1, 2, 3)}, "0123 0123"},
		"key reused in turn": {
			[]*profile.Profile{part("a", 0, 9, 0, 1), part("a", 1, 9, 2, 3), part("a", 10, 19, 0, 1), part("a", 11, 19, 2, 3)}, "0123 0123",
		},
		"key reused, a part lost": {[]*profile.Profile{part("a", 0, 9, 0), part("a", 20, 29, 0, 1), part("a", 21, 29, 2, 3)}, "0 0123"},
		"key reused at once":      {[]*profile.Profile{part("a", 0, 9, 0, 1), part("a", 1, 9, 0, 1), part("a", 2, 9, 2, 3)}, "01? 01? 23?"},
	} {
		for range 10 {
			rand.Shuffle(len(c.parts), func(i, j int) { c.parts[i], c.parts[j] = c.parts[j], c.parts[i] })
			merged := profile.Merge(c.parts...)
			if got, again := shape(merged), shape(profile.Merge(merged)); got != c.want || again != c.want {
				t.Fatalf("%s: got %q, then %q, want %q", name, got, again, c.want)
			}
		}
	}
}

func TestMergeSumsCellsAndStacks(t *testing.T) {
	send, wait := profile.CellKey{Call: "MPI_Send", SizeClass: 3}, profile.CellKey{Call: "MPI_Wait"}
	frames := []profile.Site{{Module: "app", Offset: 7}}
	a, b := part("k", 0, 9, 2, 3), part("k", 1, 10, 0, 1)
	a.Worlds[0].Cells = []profile.Cell{{CellKey: send, Count: 2, Bytes: 6, Time: 50, Fastest: 20, Floor: 40}}
	b.Worlds[0].Cells = []profile.Cell{
		{CellKey: wait, Count: 1}, {CellKey: send, Count: 1, Started: 4, Untimed: 5, Bytes: 2, Time: 10, Fastest: 10, Floor: 10},
	}
	a.Worlds[0].Stacks = []profile.Stack{{Call: "MPI_Send", Frames: frames, Samples: 1, Time: 3}}
	b.Worlds[0].Stacks = []profile.Stack{{Call: "MPI_Send", Frames: frames, Samples: 2, Time: 4}}

	want := part("k", 0, 10, 0, 1, 2, 3)
	want.Worlds[0].Cells = []profile.Cell{
		{CellKey: send, Count: 3, Started: 4, Untimed: 5, Bytes: 8, Time: 60, Fastest: 10, Floor: 50}, {CellKey: wait, Count: 1},
	}
	want.Worlds[0].Stacks = []profile.Stack{{Call: "MPI_Send", Frames: frames, Samples: 3, Time: 7}}
	for range 2 { // the second time shows that the parts were left alone
		if difference := cmp.Diff(want, profile.Merge(a, b)); difference != "" {
			t.Error(difference)
		}
	}
}

func TestUnreported(t *testing.T) {
	job := profile.Job{Steps: []profile.AccountedStep{{ID: "batch", NodeCount: 1}, {ID: "0", NodeCount: 2}}}
	step := func(id, node string, ended, wholeJob bool) profile.Step {
		return profile.Step{ID: id, Node: node, Ended: ended, WholeJob: wholeJob}
	}
	for want, steps := range map[string][]profile.Step{
		"[]":        {step("0", "a", false, false), step("0", "a", true, false), step("0", "b", true, false)},
		"[0]":       {step("batch", "a", true, true), step("0", "a", true, true), step("0", "b", false, true)},
		"[batch]":   {step("0", "a", true, true), step("0", "b", true, true)},
		"[batch 0]": {step("batch", "a", false, true)},
		"[7]":       {step("7", "a", false, false)},
	} {
		var ids []string
		for _, silence := range profile.Merge(&profile.Profile{Job: job, Steps: steps}).Unreported() {
			ids = append(ids, silence.ID)
		}
		if got := fmt.Sprint(ids); got != want {
			t.Errorf("%+v: got %s, want %s", steps, got, want)
		}
	}
}

func TestAStepIsUnflaggedOnlyIfAllItsNodesWereHeardLater(t *testing.T) {
	for nodes, want := range map[string]bool{"a": true, "a b": false, "a c": false, "": false} {
		p := &profile.Profile{
			Job: profile.Job{Steps: []profile.AccountedStep{{ID: "1", Nodes: nodes, NodeCount: 1, Start: time.Unix(50, 0)}}},
			Steps: []profile.Step{
				{ID: "batch", Node: "a", WholeJob: true, Ended: true, SeenEnded: time.Unix(60, 0)},
				{ID: "0", Node: "b", WholeJob: true, Ended: true, SeenEnded: time.Unix(50, 0)},
			},
		}
		p.MarkUnflagged(strings.Fields)
		if p.Job.Steps[0].Unflagged != want || (len(p.Unreported()) == 0) != want {
			t.Errorf("on %q: %+v", nodes, p.Job.Steps)
		}
	}
}
