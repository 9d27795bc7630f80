package centre_test

import (
	"fmt"
	"testing"

	"commprof/analysis/centre"
)

func TestOnlyAClearDifferenceFromEarlierJobsIsTold(t *testing.T) {
	job := func(seconds float64) centre.Record {
		return centre.Record{
			DisplayID: fmt.Sprint("j", seconds), State: "COMPLETED", Application: "app", End: 100,
			Sums: centre.Sums{Ranks: 4, CoreSeconds: 400, SpanSeconds: 4 * seconds},
		}
	}
	jobs := func(times ...float64) (list []centre.Record) {
		for _, seconds := range times {
			list = append(list, job(seconds))
		}
		return list
	}
	but := func(change func(*centre.Record)) []centre.Record {
		record := job(10)
		change(&record)
		return []centre.Record{record}
	}
	for name, c := range map[string]struct {
		own     float64
		earlier []centre.Record
		want    string
	}{
		"slower":              {13, jobs(10.5, 10, 9), "3 at 10, last j10.5"},
		"faster":              {7, jobs(10.5, 10, 9), "3 at 10, last j10.5"},
		"a little":            {12, jobs(10.5, 10, 9), ""},
		"within their spread": {13, jobs(10, 14, 9), ""},
		"told last time":      {20, jobs(20, 10, 10, 10), ""},
		"only the last five":  {20, jobs(10, 10, 10, 10, 10, 20), "5 at 10, last j10"},
		"one, a little":       {14, jobs(10), ""},
		"one, much":           {16, jobs(10), "1 at 10, last j10"},
		"under a second":      {0.9, jobs(0.1, 0.1), ""},
		"none":                {20, nil, ""},
		"not measured":        {0, jobs(10, 10), ""},
		"failed":              {20, but(func(r *centre.Record) { r.State = "FAILED" }), ""},
		"incomplete":          {20, but(func(r *centre.Record) { r.IncompleteJobs = 1 }), ""},
		"other CPUs":          {20, but(func(r *centre.Record) { r.CoreSeconds = 800 }), ""},
		"other case":          {20, but(func(r *centre.Record) { r.Application = "APP" }), ""},
	} {
		got := ""
		if e := centre.EarlierThan(job(c.own), c.earlier); e != nil {
			got = fmt.Sprintf("%d at %v, last %s", e.Jobs, e.Seconds, e.Latest)
		}
		if got != c.want {
			t.Errorf("%s: %q, want %q", name, got, c.want)
		}
	}
}
