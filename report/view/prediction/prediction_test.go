package prediction

import (
	"encoding/json"
	"strings"
	"testing"

	"commprof/analysis/machine"
	"commprof/analysis/predict"
	"commprof/profile"
)

func TestTimeThatIsNotModelledIsNotCalledUnavoidable(t *testing.T) {
	p := &predict.Prediction{
		Method: predict.ByReplay, Ranks: 2, Measured: 10, Predicted: 8, Compute: 1, Machine: predict.Machine{Ideal: true, CPUSpeed: 1},
	}
	if d := Document(Of(p)); !strings.Contains(d.Verdict, "would save 20%") || !strings.Contains(d.Lead, "No network would remove") {
		t.Errorf("all modelled: %s %s", d.Verdict, d.Lead)
	}
	p.Unmodelled = []predict.Unmodelled{{Call: "MPI_Win_fence", Count: 100, Seconds: 14}}
	if d := Document(Of(p)); !strings.Contains(d.Verdict, "would save at least 20%") ||
		strings.Contains(d.Lead, "No network would remove") {
		t.Errorf("mostly not: %s %s", d.Verdict, d.Lead)
	}
	if p.Predicted = p.Measured; !strings.Contains(Document(Of(p)).Verdict, "does not show") {
		t.Errorf("with no saving: %s", Document(Of(p)).Verdict)
	}
}

func TestCaveatsAreSentencesInTheJSON(t *testing.T) {
	p := &predict.Prediction{
		Alternatives: []*predict.Alternative{{Change: predict.TwiceBandwidth}, {Change: predict.ToPreset, Preset: "x"}},
	}
	p.Caveats = predict.Caveats{
		NoTrace:    profile.ReplayFailure{Failure: profile.NeverTraced},
		NoBaseline: predict.CalibrationLacksLevel, Lacking: machine.BetweenNodes,
		Split: true, NetworkUnused: true, EagerLimit: 8000, Libraries: [2]string{"MPICH 4", "Open MPI 5"}, QueuedShare: 0.5,
		Unfinished: true, NCCL: true,
	}
	encoded, err := json.Marshal(Of(p, "The caller's."))
	for _, want := range []string{
		`"no_trace":"there is no trace"`, `"no_baseline":"the calibration does not fit the job: it has no [cluster] section`,
		`{"name":"twice the bandwidth","preset":false`, `{"name":"x","preset":true`, "split over 2", "is not used", "raised that to 8",
		"is of MPICH 4, and the job used Open MPI 5", "core for 50%", "did not reach MPI_Finalize", `count as compute.","The caller's."]`,
	} {
		if err != nil || !strings.Contains(string(encoded), want) {
			t.Errorf("%s lacks %s: %v", encoded, want, err)
		}
	}
	if encoded, _ := json.Marshal(Of(&predict.Prediction{})); !strings.HasSuffix(string(encoded), `"unmodelled":null,"notes":[]}`) {
		t.Errorf("without caveats: %s", encoded)
	}
}
