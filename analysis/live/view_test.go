package live_test

import (
	"testing"
	"time"

	"commprof/analysis/live"
	"commprof/profile"
)

// pulse is one node's rank of a two-rank world, ten minutes in.
func pulse(node string, age time.Duration, rank int, activity profile.Activity, seconds int64) profile.Snapshot {
	return profile.Snapshot{Node: node, Age: age, Content: &profile.Profile{Pulses: []profile.Pulse{{
		Key: "k", Size: 2, Ranks: []profile.RankPulse{{Rank: rank, Activity: activity, For: seconds * 1000, Run: 600_000, MPI: 300_000}},
	}}}}
}

func view(state string, pulses ...profile.Snapshot) *live.View {
	return live.Of(profile.Job{State: state}, []string{"a", "b"}, pulses, nil,
		live.Settings{Interval: 20 * time.Second, HungAfter: 5 * time.Minute}, time.Time{})
}

func TestOnlyAWorldWithNoRankAtWorkIsHung(t *testing.T) {
	waiter := pulse("a", 0, 0, profile.InCall, 400)
	for name, test := range map[string]struct {
		other  profile.Snapshot
		hung   bool
		silent int
	}{
		"waits too":            {pulse("b", 0, 1, profile.InCall, 300), true, 0},
		"polls":                {pulse("b", 0, 1, profile.Polling, 300), true, 0},
		"has died":             {pulse("b", 0, 1, profile.Died, 1), true, 0},
		"has only just joined": {pulse("b", 0, 1, profile.InCall, 299), false, 0},
		"computes":             {pulse("b", 0, 1, profile.Computing, 400), false, 0},
		"is silent":            {pulse("b", time.Minute, 1, profile.InCall, 400), false, 1},
		"never spoke":          {waiter, false, 1},
	} {
		if got := view("RUNNING", waiter, test.other); got.Hung != test.hung || len(got.Silent) != test.silent || len(got.Worlds) != 1 {
			t.Errorf("the other rank %s: %+v", name, got)
		}
	}
	if view("SUSPENDED", waiter, pulse("b", 0, 1, profile.InCall, 400)).Hung {
		t.Error("a suspended job is called hung")
	}
}

func TestANodeWhoseRanksHaveEndedIsNotSilent(t *testing.T) {
	got := view("RUNNING", profile.Snapshot{Node: "a", Age: time.Hour, Content: &profile.Profile{}},
		pulse("a", 2*time.Hour, 0, profile.InCall, 400))
	if got.Phase != live.NoMPI || len(got.Silent) != 0 {
		t.Errorf("%+v", got)
	}
}

func TestCountedRanksStandForTheirNode(t *testing.T) {
	node := pulse("a", 0, 0, profile.InCall, 1)
	p := &node.Content.Pulses[0]
	p.Ranks, p.Counted = append(p.Ranks, profile.RankPulse{Rank: 1, Run: 600_000, MPI: 300_000}), 1
	p.Calls = []profile.CallTotal{
		{Call: "MPI_Send", Count: 5, Time: 75 * time.Second}, {Call: "MPI_Recv", Count: 4, Time: 225 * time.Second},
	}
	if top := view("RUNNING", node).Worlds[0].Calls[0]; top != (live.Call{Name: "MPI_Recv", Count: 8, Seconds: 450, Share: 0.375}) {
		t.Errorf("%+v", top)
	}
}

// The world began at time zero, and it is ten minutes later.
func TestRanksThatHaveEndedComeFromTheirPart(t *testing.T) {
	at := func(seconds int) time.Time { return time.Time{}.Add(time.Duration(seconds) * time.Second) }
	ended := func(node string, rank, from, to int) []live.Departed {
		return live.DepartedIn(node, &profile.Profile{Worlds: []*profile.World{{
			Key: "k", Size: 2, Start: at(from), End: at(to), Ranks: []profile.Rank{{Rank: rank, Finished: true}},
		}}})
	}
	waiter, stale := pulse("a", 10*time.Second, 0, profile.InCall, 400), pulse("b", time.Hour, 1, profile.Computing, 1)
	settings := live.Settings{Interval: 20 * time.Second, HungAfter: 5 * time.Minute}
	for name, test := range map[string]struct {
		pulses         []profile.Snapshot
		departed       []live.Departed
		hung           bool
		worlds, silent int
	}{
		"before its first pulse": {[]profile.Snapshot{waiter}, ended("b", 1, 0, 1), true, 1, 0},
		"after it said so": {[]profile.Snapshot{waiter, {Node: "b", Content: &profile.Profile{}}},
			ended("b", 1, 0, 99), true, 1, 0},
		"while its collector was away": {[]profile.Snapshot{waiter, stale}, ended("b", 1, 0, 99), true, 1, 0},
		"after the waiter's pulse":     {[]profile.Snapshot{waiter}, ended("b", 1, 0, 595), false, 1, 0},
		"in an earlier run":            {[]profile.Snapshot{waiter}, ended("b", 1, -9, -1), false, 1, 1},
		"and a later run fell silent":  {[]profile.Snapshot{waiter, stale}, ended("b", 1, -9, -1), false, 1, 1},
		"as did all the rest":          {[]profile.Snapshot{stale}, ended("b", 1, 0, 99), false, 0, 0},
	} {
		got := live.Of(profile.Job{}, []string{"a", "b"}, test.pulses, test.departed, settings, at(600))
		if got.Hung != test.hung || len(got.Worlds) != test.worlds || len(got.Silent) != test.silent {
			t.Errorf("rank 1 ended %s: %+v", name, got)
		}
		if doubts := live.Doubts(test.pulses, settings); len(doubts) != 1 ||
			!doubts[0].Concerns("b", at(1)) || doubts[0].Concerns("b", at(3600)) {
			t.Errorf("rank 1 ended %s: the doubts are %+v", name, doubts)
		}
	}
	if doubts := live.Doubts([]profile.Snapshot{waiter, pulse("b", 0, 1, profile.Computing, 1)}, settings); len(doubts) > 0 {
		t.Errorf("with every rank heard, the doubts are %+v", doubts)
	}
}
