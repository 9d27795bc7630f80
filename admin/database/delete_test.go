package database_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	admin "commprof/admin/database"
	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

func TestDelete(t *testing.T) {
	settings, db := database.Start(t)
	ctx, folder := t.Context(), filepath.Join(t.TempDir(), "feed")
	settings.Slurm.BinDir = t.TempDir() // there is no accounting to ask
	for i, job := range []profile.Job{
		{ID: 11, DisplayID: "10_1", UID: 70001, User: "gone-ann"}, {ID: 10, DisplayID: "10_2", UID: 70001, User: "gone-ann"},
		{ID: 20, UID: 70001, User: "gone-ann"}, {ID: 20, UID: 70002, User: "Gone-Ann"}, // the ids have wrapped
		{ID: 30, UID: 70001, User: "gone-bob"}, // it was given to someone else
		{ID: 40, UID: 70003, User: "gone-cy"}, {ID: 41, UID: 70004, User: "gone-cy"},
	} {
		job.Cluster, job.Start, job.End = database.Cluster, time.Unix(int64(i+1)*100, 0), time.Unix(int64(i+1)*100+10, 0)
		if job.DisplayID == "" {
			job.DisplayID = fmt.Sprint(job.ID)
		}
		run, err := db.RunOf(ctx, job)
		rig.Check(t, errors.Join(err, db.SaveResult(ctx, run, store.Result{Profile: []byte("p"), Record: centre.Bare(job)})))
	}
	_, err := admin.Export(ctx, settings, folder)
	rig.Check(t, err)
	inFeed := func() int {
		lines, err := os.ReadFile(filepath.Join(folder, database.Cluster+"-1970-01-01.jsonl"))
		rig.Check(t, err)
		return strings.Count(string(lines), "\n")
	}

	for _, step := range []struct {
		jobs, user string
		confirmed  bool
		said       string
		left       int
	}{
		{"", "", true, "name the jobs", 7},
		{"10", "", false, "Nothing was deleted. Add --yes to delete 2 runs", 7},
		{"10 99", "", true, "no such job as 99", 7},
		{"10 gone-ann", "", true, "is not a job's id", 7},
		{"0", "", true, "no such job as 0", 7},
		{"20", "", true, "used by both gone-ann (uid 70001) and Gone-Ann (uid 70002)", 7},
		{"30", "gone-ann", true, "no such job as 30", 7},
		{"", "GONE-ANN", true, "there is no user", 7},
		{"", "gone-%", true, "there is no user", 7},
		{"", "gone-cy", true, "the ids [70003 70004]", 7},
		{"10_2 10_2", "", true, "Job 10_2 of gone-ann (uid 70001), started 1970-01-01 00:03 UTC\nDeleted 1 run.", 6},
		{"20", "Gone-Ann", true, "Deleted 1 run.\nThe feed in " + folder, 5},
		{"", "gone-ann", true, "The id 70001 has 1 run under other names", 3},
		{"", "70003", true, "Job 40 of gone-cy", 2},
	} {
		choice := admin.Choice{Jobs: strings.Fields(step.jobs), User: step.user, Confirmed: step.confirmed}
		result, err := admin.Delete(ctx, settings, choice)
		if said := fmt.Sprint(result, err); !strings.Contains(said, step.said) || inFeed() != step.left {
			t.Errorf("%+v left %d jobs in the feed, and said:\n%s", step, inFeed(), said)
		}
	}
}
