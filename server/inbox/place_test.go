package inbox

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/profile"
	"commprof/store"
)

func recorded(start, end int64, state string) profile.Job {
	job := profile.Job{UID: 1, Start: time.Unix(start, 0), State: state}
	if end > 0 {
		job.End = time.Unix(end, 0)
	}
	return job
}

func program(at, seconds int64) Heard {
	return Heard{Part: store.Part{ID: fmt.Sprint(at), UID: 1, At: at}, lasted: time.Duration(seconds) * time.Second}
}

func script(at, seconds int64) Heard {
	heard := program(at, seconds)
	heard.script = &profile.Step{Start: time.Unix(at, 0)}
	return heard
}

// placed gives the start, length and state of each run that gets parts, with their dates.
func placed(t *testing.T, placing *Placing, all ...Heard) string {
	t.Helper()
	var parts []store.Part
	for _, heard := range all {
		parts = append(parts, heard.Part)
	}
	placing.Oldest, placing.Lateness = time.Unix(500, 0), rounding
	placing.Hear = func(part store.Part) (Heard, error) {
		return all[slices.IndexFunc(all, func(heard Heard) bool { return heard.ID == part.ID })], nil
	}
	byRun, err := placing.ByRun(parts)
	if err != nil {
		t.Fatal(err)
	}
	var lines []string
	for at := NoRun; at < len(placing.Runs); at++ {
		line := "waits:"
		if at != NoRun {
			run := placing.Runs[at]
			line = fmt.Sprintf("%d+%v %s:", run.Start.Unix(), run.Elapsed().Seconds(), run.State)
		}
		for _, part := range byRun[at] {
			line += " " + part.ID
		}
		if len(byRun[at]) > 0 {
			lines = append(lines, line)
		}
	}
	return strings.Join(lines, "; ")
}

func TestPlacing(t *testing.T) {
	first, third := recorded(1000, 1003, "REQUEUED"), recorded(1120, 1123, "COMPLETED")
	estimated, runaway := recorded(2000, 2003, "UNKNOWN"), recorded(1000, 0, "")
	estimated.Estimated, runaway.ScriptEnd = true, profile.ScriptEnd{At: time.Unix(1009, 0), State: "FAILED"}
	type jobs = []profile.Job
	type parts = []Heard
	for name, test := range map[string]struct {
		runs            jobs
		stored, isFinal bool // whether the first run has its script
		parts           parts
		want            string
	}{
		"a clock is ahead": {jobs{first}, false, true, parts{script(1008, 3)}, "1000+3 REQUEUED: 1008"},
		"a clock is behind": {
			jobs{first, third}, true, false, parts{script(1050, 3), program(1051, 1)}, "1120+3 COMPLETED: 1050 1051",
		},
		"a step begins after the end": {jobs{first}, true, true, parts{program(1008, 3)}, "1000+3 REQUEUED: 1008"},
		"long after the end": {
			jobs{recorded(1000, 1003, "CANCELLED")}, true, true, parts{program(2000, 3)}, "1000+3 CANCELLED: 2000",
		},
		"or in a next run":         {jobs{recorded(1000, 1003, "NODE_FAIL")}, true, true, parts{program(2000, 3)}, "waits: 2000"},
		"the next run may be late": {jobs{first}, true, false, parts{script(1050, 3)}, "waits: 1050"},
		"the next run is lost":     {jobs{first}, true, true, parts{script(1050, 3), program(1054, 3)}, "1050+7 UNKNOWN: 1050 1054"},
		"a middle run is lost": {
			jobs{first, third}, true, false, parts{script(1050, 3), script(1121, 2)}, "1050+3 REQUEUED: 1050; 1120+3 COMPLETED: 1121",
		},
		"no run is stored yet": {
			jobs{first, recorded(1290, 1293, "COMPLETED")}, false, false, parts{script(1001, 2), script(1160, 3), script(1291, 2)},
			"1000+3 REQUEUED: 1001; 1160+3 REQUEUED: 1160; 1290+3 COMPLETED: 1291",
		},
		"a long middle run is lost": {
			jobs{first, recorded(5500, 8000, "COMPLETED")}, true, false, parts{script(1130, 0), program(2000, 3000), script(5500, 2500)},
			"1130+3870 REQUEUED: 1130 2000; 5500+2500 COMPLETED: 5500",
		},
		"the first run is lost": {
			jobs{third}, false, false, parts{script(1050, 3), script(1121, 3)}, "1050+3 REQUEUED: 1050; 1120+3 COMPLETED: 1121",
		},
		"its last program is near the second": {
			jobs{recorded(4730, 8000, "COMPLETED")}, false, false, parts{script(1000, 3600), program(4500, 90), script(4730, 3270)},
			"1000+3600 REQUEUED: 1000 4500; 4730+3270 COMPLETED: 4730",
		},
		"a lost middle run's last program is near the third": {
			jobs{first, recorded(1420, 5000, "COMPLETED")}, true, false,
			parts{script(1130, 160), program(1240, 40), script(1420, 3580), program(1425, 3500)},
			"1130+160 REQUEUED: 1130 1240; 1420+3580 COMPLETED: 1420 1425",
		},
		"only srun had the option": {jobs{first}, false, true, parts{program(2500, 3000)}, "2500+3000 UNKNOWN: 2500"},
		"and a middle run is lost": {
			jobs{first, recorded(9000, 9900, "COMPLETED")}, false, false, parts{program(3000, 50)}, "3000+50 REQUEUED: 3000",
		},
		"both runs are lost": {
			nil, false, true, parts{script(1000, 3), script(1300, 3)}, "1000+3 REQUEUED: 1000; 1300+3 UNKNOWN: 1300",
		},
		"it has no script":           {nil, false, true, parts{program(1000, 3), program(2000, 3)}, "1000+1003 UNKNOWN: 1000 2000"},
		"the script's node is late":  {jobs{estimated}, false, true, parts{script(1000, 3)}, "2000+3 UNKNOWN: 1000"},
		"only the job's end is lost": {jobs{runaway}, false, true, parts{script(1000, 3)}, "1000+9 FAILED: 1000"},
		"the script's end is too":    {jobs{recorded(1000, 0, "")}, false, true, parts{script(1001, 3)}, "1000+4 UNKNOWN: 1001"},
		"the id is another user's":   {jobs{{UID: 2, Start: first.Start}}, false, true, parts{script(1000, 3)}, "waits: 1000"},
		"its parts are ancient":      {nil, false, true, parts{script(100, 3)}, "waits: 100"},
	} {
		placing := &Placing{Runs: test.runs, Scripts: map[int64]time.Time{}, IsFinal: test.isFinal}
		if test.stored {
			placing.Scripts[1000] = time.Unix(1000, 0)
		}
		if got := placed(t, placing, test.parts...); got != test.want {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// timeline is a job that Slurm requeues after its usual two minutes or more, and of which accounting loses any runs.
func timeline(random *rand.Rand) (runs []profile.Job, parts []Heard, want []string) {
	start := int64(1000)
	for left := 2 + random.IntN(2); left > 0; left-- {
		length, state := 10+random.Int64N([]int64{300, 4000}[random.IntN(2)]), "REQUEUED"
		if left == 1 {
			state = "COMPLETED"
		}
		if random.IntN(2) == 0 {
			runs = append(runs, recorded(start, start+length, state))
		} else if left == 1 {
			state = profile.UnknownState
		}
		began := start + 1 + random.Int64N(length-1)
		parts = append(parts, script(start, length), program(began, start+length-began))
		want = append(want, fmt.Sprintf("%d+%d %s: %[1]d %[4]d", start, length, state, began))
		start += length + 120 + random.Int64N(400)
	}
	return runs, parts, want
}

func TestEachRunGetsItsOwnPartsWhicheverRunsAreLost(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 20_000 {
		runs, parts, want := timeline(random)
		got := placed(t, &Placing{Runs: runs, Scripts: map[int64]time.Time{}, IsFinal: true}, parts...)
		if got != strings.Join(want, "; ") {
			t.Fatalf("with %d of its runs recorded: got %q, want %q", len(runs), got, want)
		}
	}
}

func TestALateNodeLengthensAnEstimate(t *testing.T) {
	open := recorded(1000, 0, "RUNNING")
	open.Allocations = []profile.Allocation{{CPUs: 4, Start: open.Start}}
	placing := &Placing{Runs: []profile.Job{open}, Scripts: map[int64]time.Time{}, IsFinal: true}
	for _, test := range []struct {
		part        Heard
		coreSeconds float64
	}{{script(1000, 10), 40}, {program(1005, 95), 400}, {program(1006, 1), 400}} {
		if placed(t, placing, test.part); placing.Runs[0].CoreSeconds() != test.coreSeconds {
			t.Errorf("after the part from %d: %+v", test.part.At, placing.Runs)
		}
	}
}

func TestALostRunTakesNothingFromAnOlderJobWithItsID(t *testing.T) {
	earlier := recorded(1000, 1003, "REQUEUED")
	earlier.Account, earlier.Submission.MailUser = "physics", "me@lab.test"
	for start, want := range map[int64]string{2000: "physics me@lab.test", 30_000_000: " "} {
		placing := &Placing{Runs: []profile.Job{earlier}, Scripts: map[int64]time.Time{}, IsFinal: true}
		placed(t, placing, script(start, 3))
		if lost := placing.Runs[1]; lost.Account+" "+lost.Submission.MailUser != want {
			t.Errorf("a run from %d: %+v", start, lost)
		}
	}
}
