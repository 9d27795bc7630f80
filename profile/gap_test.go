package profile_test

import (
	"encoding/json"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/profile/reason"
)

func readGap(t *testing.T, stored string) (gap profile.Gap) {
	t.Helper()
	if err := json.Unmarshal([]byte(stored), &gap); err != nil {
		t.Fatal(err)
	}
	return gap
}

func storeGap(t *testing.T, gap profile.Gap) string {
	t.Helper()
	stored, err := json.Marshal(gap)
	if err != nil {
		t.Fatal(err)
	}
	return string(stored)
}

func TestGapsInWordsImplyWhatTheyDid(t *testing.T) {
	uncounted := reason.Reason{LostRanks: true, Unseen: reason.UnseenMPI}
	for _, c := range []struct {
		what, flags string
		want        reason.Reason
	}{
		{"The MPI calls of mesher", `,"lost_ranks":true`, uncounted},
		{"A program with an unknown MPI library", "", uncounted},
		{"Calls that another tool took", "", uncounted},
		{"Ranks that had no room for their counters", `,"lost_ranks":true`, uncounted},
		{"Ranks past the quota on a node", `,"lost_ranks":true`, uncounted},
		{"Ranks whose counter file was unreadable", `,"lost_ranks":true`, uncounted},
		{"Any MPI calls of app", `,"lost_ranks":true,"unseen":"mpi"`, uncounted},
		{"A program on the exclusion list", "", reason.Reason{Unseen: reason.UnseenProgram}},
		{"MPI calls inside the container", "", reason.Reason{Subject: reason.Container, Unseen: reason.UnseenProgram}},
		{"Steps and programs that started late in the job", "", reason.Reason{Subject: reason.LateSteps, Unseen: reason.UnseenProgram}},
		{"The end of the trace of app", `,"beside_mpi":true`, reason.Reason{Subject: reason.Trace, BesideMPI: true}},
		{"Processes that never got through MPI_Init", `,"lost_ranks":true`, reason.Reason{LostRanks: true}},
		{"Some call stacks in app", "", reason.Reason{}},
	} {
		got := readGap(t, `{"what":"`+c.what+`","why":"A cause."`+c.flags+`}`)
		if want := (profile.Gap{Reason: c.want, What: c.what, Why: "A cause."}); got != want {
			t.Errorf("got %+v, want %+v", got, want)
		}
		if again := readGap(t, storeGap(t, got)); again != got {
			t.Errorf("%+v was stored again as %+v", got, again)
		}
	}
}

func TestAGapIsStoredForReadersOfAnyRelease(t *testing.T) {
	gap := profile.Gap{Reason: reason.StaticMPI, Name: "mesher"}
	stored := storeGap(t, gap)
	const want = `{"reason":"static_mpi","lost_ranks":true,"unseen":"mpi","name":"mesher",` +
		`"what":"static mpi mesher","why":"A newer commprof says more."}`
	if stored != want || readGap(t, stored) != gap {
		t.Errorf("stored as %s, and read as %+v", stored, readGap(t, stored))
	}
	off := profile.Gap{Reason: reason.SwitchedOff}
	const words = `"what":"Steps and programs that started late in the job",` +
		`"why":"Your administrators had switched all profiling off by then."}`
	if stored := storeGap(t, off); !strings.HasSuffix(stored, words) || readGap(t, stored) != off {
		t.Errorf("stored as %s, and 1968fd3 goes by its words", stored)
	}
	later := readGap(t, `{"reason":"of_a_later_release","lost_ranks":true,"unseen":"mpi","new_argument":1}`)
	if later.Reason != (reason.Reason{Code: "of_a_later_release", LostRanks: true, Unseen: reason.UnseenMPI}) {
		t.Errorf("an unknown reason was read as %+v", later)
	}
}

func TestAGapsArgumentsAreBounded(t *testing.T) {
	long := strings.Repeat("€", 1<<16)
	for _, key := range []string{"reason", "subject", "unseen", "name", "node", "step", "call", "ranks", "detail", "what", "why"} {
		if stored := storeGap(t, readGap(t, `{"`+key+`":"`+long+`"}`)); len(stored) > 9000 || strings.Contains(stored, `\ufffd`) {
			t.Errorf("a long %s takes %d bytes, or was cut within a character", key, len(stored))
		}
	}
}
