package inbox

import (
	"testing"
	"time"

	"commprof/profile"
	"commprof/store"
)

func TestRunOf(t *testing.T) {
	run := func(uid uint32, start, end int64) profile.Job {
		job := profile.Job{UID: uid, State: "PENDING"}
		if start != 0 {
			job.Start, job.State = time.Unix(start, 0), "COMPLETED"
		}
		if end != 0 {
			job.End = time.Unix(end, 0)
		}
		return job
	}
	for name, c := range map[string]struct {
		runs []profile.Job
		want int
	}{
		"not in accounting yet":          {nil, -1},
		"running":                        {[]profile.Job{run(1, 4000, 0)}, 0},
		"node's clock is behind":         {[]profile.Job{run(1, 5020, 5030)}, 0},
		"node's clock is ahead":          {[]profile.Job{run(1, 4970, 4980)}, 0},
		"a stranger's job of that id":    {[]profile.Job{run(2, 4000, 6000)}, -1},
		"own job before the ids wrapped": {[]profile.Job{run(1, 100, 200)}, -1},
		"first of two runs":              {[]profile.Job{run(1, 4990, 5010), run(1, 5020, 0)}, 0},
		"second of two runs":             {[]profile.Job{run(1, 4900, 4990), run(1, 4995, 5100)}, 1},
		"second run is not shown yet":    {[]profile.Job{run(1, 4900, 4990), run(1, 0, 0)}, -1},
		"first run, second is pending":   {[]profile.Job{run(1, 4900, 5001), run(1, 0, 0)}, 0},
	} {
		if got := RunOf(store.Part{UID: 1, At: 5000}, c.runs, 0); got != c.want {
			t.Errorf("%s: got %d, want %d", name, got, c.want)
		}
	}

	requeued := []profile.Job{{UID: 1, State: "REQUEUED", Start: time.Unix(4900, 0), End: time.Unix(5000, 0)}}
	for _, c := range []struct {
		at   int64
		idle time.Duration
		want int
	}{{5000, time.Minute, -1}, {5000, 3 * time.Minute, 0}, {5005, 3 * time.Minute, -1}, {5005, time.Hour, 0}} {
		if got := RunOf(store.Part{UID: 1, At: c.at}, requeued, Lateness(c.idle, 2*time.Minute)); got != c.want {
			t.Errorf("a part of %d, from the end of a requeued run or later, after %v: got %d, want %d", c.at, c.idle, got, c.want)
		}
	}
}
