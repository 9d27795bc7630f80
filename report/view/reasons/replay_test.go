package reasons

import (
	"encoding/json"
	"testing"

	"commprof/profile"
)

func TestAStoredReplayFailureIsWorded(t *testing.T) {
	for stored, want := range map[string]string{
		`{}`: "",
		`{"failure":"rank 0, event 1 (MPI_Recv): as an earlier version put it"}`: "rank 0, event 1 (MPI_Recv): " +
			"as an earlier version put it",
		`{"failure":"not-kept","failure_facts":{"other":{"rank":1},"name":"app"}}`: "the trace is incomplete: " +
			"the events of rank 1 of app were not kept with this profile",
		`{"failure":"too-many-members","failure_facts":{"at":{"rank":2,"event":7,"call":"MPI_Bcast"},"of":2}}`: "rank 2, event 7 " +
			"(MPI_Bcast): its communicator has 2 members, and all are other ranks",
	} {
		var replay profile.Replay
		if err := json.Unmarshal([]byte(stored), &replay); err != nil || ReplayFailure(replay.ReplayFailure) != want {
			t.Errorf("%s reads %q: %v", stored, ReplayFailure(replay.ReplayFailure), err)
		}
	}
}
