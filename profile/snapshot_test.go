package profile_test

import (
	"slices"
	"testing"
	"time"

	"commprof/profile"
)

// share is one node's rank of a two-rank world that began at the given second.
func share(node string, rank int, begin int64, sends uint64, finished bool) *profile.Profile {
	start := time.Unix(begin, 0)
	return &profile.Profile{Worlds: []*profile.World{{
		Key: "reused", Size: 2, Start: start, End: start.Add(5 * time.Second),
		Ranks: []profile.Rank{{Rank: rank, Node: node, Begin: start, Finished: finished}},
		Cells: []profile.Cell{{CellKey: profile.CellKey{Call: "MPI_Send"}, Count: sends}},
	}}}
}

func TestSnapshotsAddOnlyWhatIsMissing(t *testing.T) {
	stored := profile.Merge(share("n1", 0, 100, 10, true), share("n2", 1, 100, 10, true), share("n1", 0, 200, 10, false))
	snapshots := []profile.Snapshot{
		{Node: "n2", Taken: time.Unix(204, 0), Content: share("n2", 1, 200, 4, false)},
		{Node: "n1", Taken: time.Unix(204, 0), Content: share("n1", 0, 200, 4, false)},
		{Node: "n2", Taken: time.Unix(202, 0), Content: share("n2", 1, 200, 2, false)}, // an earlier collector's
		{Node: "n2", Taken: time.Unix(102, 0), Content: share("n2", 1, 100, 2, false)},
	}
	snapshots[1].Content.Worlds[0].Ranks[0].Begin = time.Unix(200, -3000) // by an earlier rate of the probe's clock
	got := stored.WithSnapshots(snapshots)
	if len(got.Worlds) != 2 || got.Worlds[0].Cells[0].Count != 20 || got.Worlds[1].Cells[0].Count != 14 {
		t.Fatalf("%+v", got.Worlds)
	}
	if ranks := got.Worlds[1].Ranks; !ranks[0].Killed() || ranks[1].Killed() ||
		!slices.Equal(got.Partial, []profile.Partial{{Node: "n2", Taken: time.Unix(204, 0)}}) {
		t.Errorf("%+v, partial %v", ranks, got.Partial)
	}
	if len(stored.Worlds[1].Ranks) != 1 || snapshots[0].Content.Worlds[0].Ranks[0].Ongoing {
		t.Error("the input was changed")
	}

	late := profile.Merge(stored, share("n2", 1, 200, 10, true)).WithSnapshots(snapshots)
	if len(late.Partial) != 0 || late.Worlds[1].Cells[0].Count != 20 {
		t.Errorf("late data did not replace the snapshot: %+v", late)
	}
}
