package store

import (
	"crypto/rand"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/profile"
	"commprof/test/rig"
)

func TestSnapshotsAreOverwrittenAndKeptApart(t *testing.T) {
	t.Parallel()
	site, ctx := newSite(t, "--max-allowed-packet=2M"), t.Context()
	s, writer := site.open(site.Server), &LiveWriter{Database: site.Database}
	_, _, err := s.Migrate(ctx)
	rig.Check(t, err)
	put := func(node string, uid uint32, started, at int64, age time.Duration, text string) {
		data, err := (&profile.Profile{Job: profile.Job{Name: text}}).Encode()
		rig.Check(t, err)
		rig.Check(t,
			writer.PutSnapshots(ctx, []Snapshot{{SnapshotKey{"c", 5, uid, FullSnapshot, node, started}, at, time.Now().Add(-age), data}}))
	}
	check := func(run profile.Job, want ...string) {
		t.Helper()
		snapshots, err := s.Snapshots(ctx, run, FullSnapshot)
		var got []string
		for _, snapshot := range snapshots {
			got = append(got, snapshot.Content.Job.Name)
		}
		if err != nil || !slices.Equal(got, want) {
			t.Errorf("%.40q, %v", got, err)
		}
	}
	first := profile.Job{
		Cluster: "c", ID: 5, Components: []profile.Component{{ID: 6}}, UID: 7, Start: time.Unix(1000, 0), End: time.Unix(1050, 0),
	}
	requeued := profile.Job{Cluster: "c", ID: 5, UID: 7, Start: time.Unix(1060, 0)}
	_, err = s.RunOf(ctx, profile.Job{Cluster: "c", ID: 5, UID: 7, Start: first.Start})
	rig.Check(t, err)

	var long strings.Builder
	for long.Len() < 3*chunkSize {
		long.WriteString(rand.Text())
	}
	put("n1", 7, 1, 990, 0, long.String()) // its clock is behind
	check(first, long.String())
	put("n1", 7, 1, 990, time.Hour, "n1")
	put("n2", 7, 1, 1040, time.Minute, "n2")
	put("n2", 7, 2, 1060, 0, "n2, after its reset")
	put("n3", 8, 1, 1040, 0, "a stranger's")
	check(first, "n2", "n1")
	check(requeued, "n2, after its reset")

	rig.Check(t, s.DropSnapshots(ctx, first, []string{"n1"}))
	check(first, "n1")
	rig.Check(t, s.DropOldSnapshots(ctx, "c", time.Now().Add(-30*time.Minute)))
	check(first)
	check(requeued, "n2, after its reset")
}
