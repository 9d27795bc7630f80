package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/test/rig"
)

func TestFindingAndListingRuns(t *testing.T) {
	s, ctx := openEmpty(t), t.Context()
	_, _, err := s.Migrate(ctx)
	rig.Check(t, err)
	for start, job := range []profile.Job{
		{Cluster: "c", ID: 7, DisplayID: "5_2", UID: 1, Account: "cafe"},
		{Cluster: "c", ID: 7, DisplayID: "5_2", UID: 1, Account: "cafe"}, // requeued
		{Cluster: "c", ID: 7, DisplayID: "7", UID: 2, Account: "café"},   // the id came round
		{Cluster: "other", ID: 7, DisplayID: "5_2", UID: 1, Components: []profile.Component{{ID: 21, DisplayID: "20+1"}}},
		{Cluster: "c", ID: 20, DisplayID: "20", UID: 1,
			Components: []profile.Component{{ID: 20, DisplayID: "20+0"}, {ID: 21, DisplayID: "20+1"}}},
	} {
		job.Start = time.Unix(int64(start), 0)
		run, err := s.RunOf(ctx, job)
		rig.Check(t, err)
		if job.End = time.Unix(int64(start+1)*1000, 0); job.ID == 7 {
			rig.Check(t, s.SaveResult(ctx, run, Result{Profile: []byte("whole"), Record: centre.Bare(job), Mail: MailDue}))
		}
	}
	_, err = s.db.Exec("UPDATE commprof_run SET profile_bytes = NULL WHERE start_time = 0")
	rig.Check(t, err)

	for id, want := range map[string]string{
		"7": "[0 1 2]", "5_2": "[0 1]", "5": "[]", "20": "[4]", "21": "[4]", "20+1": "[4]", "0": "[]", "9999999999": "[]",
	} {
		runs, _, err := s.FindRuns(ctx, Sight{Cluster: "c", All: true}, id)
		var starts []int64
		for _, run := range runs {
			starts = append(starts, run.Start)
		}
		if fmt.Sprint(starts) != want || err != nil {
			t.Errorf("%s found the runs that started at %v: %v", id, starts, err)
		}
	}

	one := new(uint32(1))
	for _, c := range []struct {
		Sight
		filter centre.JobFilter
		want   string
	}{
		{Sight{All: true}, centre.JobFilter{Limit: 9}, "20:1/1 running, 7:3/3, 5_2:2/3, 5_2:1/3 dropped"},
		{Sight{All: true}, centre.JobFilter{Limit: 2, UID: one}, "20:1/1 running, 5_2:2/3"},
		{Sight{All: true}, centre.JobFilter{Limit: 9, Since: time.Unix(2500, 0)}, "20:1/1 running, 7:3/3"},
		{Sight{Owner: 2}, centre.JobFilter{Limit: 9}, "7:1/1"},
		{Sight{Owner: 2}, centre.JobFilter{Limit: 9, UID: one}, ""},
		{Sight{Owner: 2}, centre.JobFilter{Limit: 9, Account: "😀"}, ""},
		{Sight{All: true}, centre.JobFilter{Limit: 9, Account: "CAFÉ"}, "7:3/3"},
		{Sight{Owner: 3, Accounts: []string{"Cafe", "bar"}}, centre.JobFilter{Limit: 9}, "5_2:2/2, 5_2:1/2 dropped"},
	} {
		c.Cluster = "c"
		jobs, err := s.ListJobs(ctx, c.Sight, c.filter)
		var got []string
		for _, job := range jobs {
			text := fmt.Sprintf("%s:%d/%d %s", job.JobID, job.Run, job.Runs, strings.ToLower(job.State))
			if job.Dropped {
				text += "dropped"
			}
			got = append(got, strings.TrimSpace(text))
		}
		if strings.Join(got, ", ") != c.want || err != nil {
			t.Errorf("%+v gave %q, %v", c, got, err)
		}
	}
}
