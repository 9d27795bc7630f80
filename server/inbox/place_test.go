package inbox

import (
	"fmt"
	"testing"
	"time"

	"commprof/profile"
	"commprof/store"
)

func TestPlacing(t *testing.T) {
	run := func(start, end int64, state string) profile.Job {
		job := profile.Job{UID: 1, Start: time.Unix(start, 0), State: state}
		if end > 0 {
			job.End = time.Unix(end, 0)
		}
		return job
	}
	step := func(at int64) Heard { return Heard{Part: store.Part{UID: 1, At: at}, lasted: 3 * time.Second} }
	script := func(at int64) Heard {
		heard := step(at)
		heard.script = &profile.Step{Start: time.Unix(at, 0)}
		return heard
	}
	first, third := run(1000, 1003, "REQUEUED"), run(1120, 1123, "COMPLETED")
	estimated, runaway := run(2000, 2003, "UNKNOWN"), run(1000, 0, "")
	estimated.Estimated, runaway.ScriptEnd = true, profile.ScriptEnd{At: time.Unix(1009, 0), State: "FAILED"}
	type jobs = []profile.Job
	for name, test := range map[string]struct {
		runs            jobs
		stored, isFinal bool // whether the first run has its script
		parts           []Heard
		want            string // the start, length and state of each stint's run
	}{
		"a clock is ahead":            {jobs{first}, false, true, []Heard{script(1008)}, "1000+3s REQUEUED;"},
		"a step begins after the end": {jobs{first}, true, true, []Heard{step(1008)}, "1000+3s REQUEUED;"},
		"the next run may be late":    {jobs{first}, true, false, []Heard{script(1050)}, "waits;"},
		"the next run is lost":        {jobs{first}, true, true, []Heard{script(1050), step(1054)}, "1050+7s UNKNOWN;"},
		"a middle run is lost":        {jobs{first, third}, true, false, []Heard{script(1050)}, "1050+3s REQUEUED;"},
		"the first run is lost": {
			jobs{third}, false, false, []Heard{script(1050), script(1121)}, "1050+3s REQUEUED;1120+3s COMPLETED;",
		},
		"the script's node is late":  {jobs{estimated}, false, true, []Heard{script(1000)}, "2000+3s UNKNOWN;"},
		"only the job's end is lost": {jobs{runaway}, false, true, []Heard{script(1000)}, "1000+9s FAILED;"},
		"the script's end is too":    {jobs{run(1000, 0, "")}, false, true, []Heard{script(1001)}, "1000+4s UNKNOWN;"},
		"the id is another user's":   {jobs{{UID: 2, Start: first.Start}}, false, true, []Heard{script(1000)}, "waits;"},
		"its parts are ancient":      {nil, false, true, []Heard{script(100)}, "waits;"},
	} {
		placing, got := Placing{Runs: test.runs, Scripts: map[int64]time.Time{}, IsFinal: test.isFinal, Oldest: time.Unix(500, 0)}, ""
		if test.stored {
			placing.Scripts[1000] = time.Unix(1000, 0)
		}
		for _, start := range placing.Place(ByScript(test.parts)) {
			found := "waits;"
			for _, run := range placing.Runs {
				if run.Start.Equal(start) {
					found = fmt.Sprintf("%d+%v %s;", start.Unix(), run.Elapsed(), run.State)
				}
			}
			got += found
		}
		if got != test.want {
			t.Errorf("%s: got %s, want %s", name, got, test.want)
		}
	}
}
