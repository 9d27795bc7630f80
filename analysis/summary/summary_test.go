package summary_test

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/report/view/job"
	"commprof/report/view/reasons"
	"commprof/test/synthetic"
)

func worldOf(size int, ranks ...profile.Rank) *profile.Profile {
	return &profile.Profile{Job: profile.Job{ID: 1}, Worlds: []*profile.World{{Program: "app", Size: size, Ranks: ranks}}}
}

func TestEfficiency(t *testing.T) {
	// Useful times of 8 and 4 s in a run of 10 s.
	world := summary.Of(worldOf(2,
		profile.Rank{Rank: 0, Finished: true, Run: 10 * time.Second, MPI: 2 * time.Second},
		profile.Rank{Rank: 1, Finished: true, Run: 9 * time.Second, MPI: 5 * time.Second},
	)).Worlds[0]
	got := world.Efficiency
	if world.Seconds != 10 || math.Abs(got.LoadBalance-0.75)+math.Abs(got.Communication-0.8)+math.Abs(got.Parallel-0.6) > 1e-12 {
		t.Errorf("%v s, %+v", world.Seconds, got)
	}
}

func TestFixedKeysExistEvenWithNothingToSay(t *testing.T) {
	data, err := json.Marshal(job.JSONOf(summary.Of(worldOf(1, profile.Rank{Finished: true}))))
	if err != nil {
		t.Fatal(err)
	}
	for _, key := range []string{
		`"schema":1`, `"complete":true`, `"program":"app"`, `"library":`,
		`"ranks":1`, `"seconds":0`, `"calls":[]`, `"matrix":[]`, `"sites":[]`,
		`"efficiency":{"parallel":0,"load_balance":1,"communication":0,`, `"mpit":{}`, `"papi":{}`, `"findings":[]`, `"not_measured":[]`,
		`"time":{"core_seconds":0,"shares":{"compute":0,"mpi_wait":0,"mpi_transfer":0,"mpi_startup":0,` +
			`"thread_wait":0,"io":0,"asleep":0,"queued":0,"unused":0,"unknown":0}`,
		`"hotspots":[]`, `"programs":[]`, `"files":[]`,
	} {
		if !strings.Contains(string(data), key) {
			t.Errorf("%s is missing from %s", key, data)
		}
	}
}

func TestMissingRanksAreNamed(t *testing.T) {
	var everyOther []profile.Rank
	for rank := 0; rank < 30; rank += 2 {
		everyOther = append(everyOther, profile.Rank{Rank: rank, Finished: true})
	}
	for want, p := range map[string]*profile.Profile{
		"All of rank 1 of app":                                      worldOf(2, profile.Rank{Finished: true}),
		"All of ranks 0-2, 4-9 of app":                              worldOf(10, profile.Rank{Rank: 3, Finished: true}),
		"All of ranks 1, 3, 5, 7, 9, 11, 13, 15 and 17 more of app": worldOf(40, everyOther...),
		"The end of the run on ranks 0-1 of app":                    worldOf(2, profile.Rank{}, profile.Rank{Rank: 1}),
		"MPI calls":                                                 {Job: profile.Job{State: "CANCELLED"}},
	} {
		if report := summary.Of(p); report.Complete || reasons.Of(report)[0].What != want {
			t.Errorf("want %q and incomplete, got %v and %+v", want, report.Complete, report.NotMeasured)
		}
	}
}

func TestAnUnannouncedStepMayHaveHeldTheOnlyRanks(t *testing.T) {
	for _, p := range []*profile.Profile{{}, worldOf(1, profile.Rank{Finished: true})} {
		p.Job.Steps = []profile.AccountedStep{{ID: "0", NodeCount: 1, Unflagged: true}}
		report := summary.Of(p)
		told := slices.ContainsFunc(reasons.Of(report), func(gap reasons.NotMeasured) bool {
			return strings.Contains(gap.Why, "the plugin failed")
		})
		if !told || report.Complete != (len(p.Worlds) > 0) {
			t.Errorf("with %d worlds, complete is %v: %+v", len(p.Worlds), report.Complete, report.NotMeasured)
		}
	}
}

func TestAnUnreadableFileIsNamedOnlyIfItHidesTime(t *testing.T) {
	var s synthetic.Sampler
	member, computing := profile.Member{Program: "app", Node: "n0"}, profile.StackKind{State: profile.StateCompute}
	s.Spend(member, computing, 60, synthetic.Libc("memcpy"), synthetic.Own("app", "", 0))
	s.Spend(member, computing, 0.01, synthetic.Own("crun", "", 0))
	p := s.Profile()
	p.Gaps = []profile.Gap{{Reason: reason.CodeUnreadable, Name: "/opt/crun"}, {Reason: reason.CodeUnreadable, Name: "/opt/app"}}
	gaps := slices.DeleteFunc(summary.Of(p).NotMeasured, func(gap profile.Gap) bool { return gap.Reason != reason.CodeUnreadable })
	if len(gaps) != 1 || gaps[0].Name != "/opt/app" {
		t.Errorf("%+v", gaps)
	}
}
