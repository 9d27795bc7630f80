package query

import (
	"bytes"
	"strings"
	"testing"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

func TestAnEarlierReleasesProfileIsSentFilteredAndStaysAsItIs(t *testing.T) {
	service, period := centreOfJobs(t)
	job := profile.Job{Cluster: database.Cluster, ID: 9, DisplayID: "9", UID: ann, Start: period.From, End: period.From}
	world := &profile.World{Command: "app --token hunter2", Size: 1, Ranks: []profile.Rank{{}}}
	old, err := (&profile.Profile{Job: job, Worlds: []*profile.World{world}}).Encode()
	rig.Check(t, err)
	row, err := service.db.RunOf(t.Context(), job)
	rig.Check(t, err)
	rig.Check(t, service.db.SaveResult(t.Context(), row, store.Result{Profile: old, Record: centre.Bare(job), Mail: store.MailSent}))

	run, err := service.As(operator).Run(t.Context(), "9", nil)
	rig.Check(t, err)
	var sent bytes.Buffer
	rig.Check(t, run.WriteProfile(t.Context(), &sent, true))
	got, err := profile.DecodeStream(&sent)
	if rig.Check(t, err); !strings.HasPrefix(got.Worlds[0].Command, "app --token <withheld-") {
		t.Errorf("%q was sent", got.Worlds[0].Command)
	}
	if kept, err := service.db.ReadProfile(t.Context(), run.row); !bytes.Equal(kept, old) {
		t.Errorf("the stored bytes have changed: %v", err)
	}
}
