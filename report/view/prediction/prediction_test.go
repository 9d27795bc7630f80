package prediction

import (
	"strings"
	"testing"

	"commprof/analysis/predict"
)

func TestTimeThatIsNotModelledIsNotCalledUnavoidable(t *testing.T) {
	p := &predict.Prediction{Method: predict.ByReplay, Ranks: 2, Measured: 10, Predicted: 8, Compute: 1, Machine: predict.Machine{Ideal: true, CPUSpeed: 1}}
	if d := Document(p); !strings.Contains(d.Verdict, "would save 20%") || !strings.Contains(d.Lead, "No network would remove") {
		t.Errorf("all modelled: %s %s", d.Verdict, d.Lead)
	}
	p.Unmodelled = []predict.Unmodelled{{Call: "MPI_Win_fence", Count: 100, Seconds: 14}}
	if d := Document(p); !strings.Contains(d.Verdict, "would save at least 20%") || strings.Contains(d.Lead, "No network would remove") {
		t.Errorf("mostly not: %s %s", d.Verdict, d.Lead)
	}
	if p.Predicted = p.Measured; !strings.Contains(Document(p).Verdict, "does not show") {
		t.Errorf("with no saving: %s", Document(p).Verdict)
	}
}
