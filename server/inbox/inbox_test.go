package inbox

import (
	"errors"
	"fmt"
	"log/slog"
	"testing"
	"time"

	"commprof/profile"
	"commprof/profile/reason"
	"commprof/store"
	"commprof/test/database"
)

// send stores a node's rank, which has a long timeline.
func send(t *testing.T, db *store.Store, job profile.Job, rank, size int) store.Part {
	node := fmt.Sprint("n", rank)
	data, err := (&profile.Profile{Worlds: []*profile.World{{Key: "k", Program: "app", Size: size, Start: job.Start, End: job.End,
		Ranks: []profile.Rank{{
			Rank: rank, Node: node, Finished: true, Run: time.Minute, Calls: []profile.CallTotal{{Call: "MPI_Send", Count: 7}},
			Timeline: profile.RankTimeline{Step: 2 * profile.FinestStep, InMPI: make([]byte, profile.MaxPoints)},
		}},
	}}}).Encode()
	part := store.Part{ID: node, Cluster: job.Cluster, JobID: job.ID, Node: node, At: job.Start.Unix()}
	if err := errors.Join(err, db.PutPart(t.Context(), part, data)); err != nil {
		t.Fatal(err)
	}
	return part
}

func TestPartsBeyondRoomLoseDetailAndThenAreLeftOut(t *testing.T) {
	const size = 40
	_, db := database.Start(t)
	job := profile.Job{Cluster: database.Cluster, ID: 1, Start: time.Unix(1000, 0), End: time.Unix(1060, 0)}
	var parts []store.Part
	for rank := range size {
		parts = append(parts, send(t, db, job, rank, size))
	}
	merge := func(room int64) (*Inbox, *profile.Profile) {
		in := New(db, slog.New(slog.DiscardHandler), 0)
		in.room = room
		merged, err := in.Merge(t.Context(), store.Run{}, job, parts)
		if err != nil {
			t.Fatal(err)
		}
		return in, merged
	}
	roomy, whole := merge(defaultRoom)
	if len(whole.Gaps) > 0 || roomy.weight < size*profile.MaxPoints {
		t.Fatalf("a weight of %d, and %+v", roomy.weight, whole.Gaps)
	}
	in, merged := merge(roomy.weight)
	if len(in.damaged) > 0 || len(merged.Worlds[0].Ranks) != size || merged.Gaps[0].Reason != reason.ServerFull.About(reason.Stacks) {
		t.Errorf("with little room, %d parts were left out: %+v", len(in.damaged), merged.Gaps)
	}
	if in, merged := merge(roomy.weight / 4); len(in.damaged) == 0 || in.weight > in.room || !merged.Gaps[len(merged.Gaps)-1].LostRanks {
		t.Errorf("with too little room, %d of %d was used: %+v", in.weight, in.room, merged.Gaps)
	}
}
