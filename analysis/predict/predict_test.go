package predict_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/machine"
	"commprof/analysis/predict"
	"commprof/internal/units"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/test/synthetic"
)

const (
	us      = time.Microsecond
	trips   = 100
	payload = 10000
)

// pingPong ran where a message took 20 us. Each rank computes for 50 us before it answers, so the whole took 14 ms.
func pingPong() *profile.World {
	send, receive := &trace.Place{Call: "MPI_Send", Family: profile.FamilySend},
		&trace.Place{Call: "MPI_Recv", Family: profile.FamilyReceive}
	var ranks [2][]trace.Event
	for i := range 2 * trips {
		from, waited := i%2, 90*us
		if i == 0 {
			waited = 70 * us
		}
		ranks[from] = append(ranks[from], trace.Event{
			Place: send, Compute: 50 * us, Actions: []trace.Action{{Kind: trace.Send, Peer: int32(1 - from), Sent: payload}},
		})
		ranks[1-from] = append(ranks[1-from],
			trace.Event{Place: receive, Time: waited, Actions: []trace.Action{{Kind: trace.Receive, Peer: int32(from)}}})
	}
	return synthetic.Traced(append(ranks[0], synthetic.Finalize(0)), append(ranks[1], synthetic.Finalize(0)))
}

func untraced(world *profile.World) *profile.World {
	for i := range world.Ranks {
		world.Ranks[i].Trace = nil
	}
	return world
}

func model(t *testing.T, text string) *machine.Model {
	parsed, err := machine.Parse("test", text)
	if err != nil {
		t.Fatal(err)
	}
	return parsed
}

func ask(t *testing.T, world *profile.World, question predict.Question) *predict.Prediction {
	t.Helper()
	answer, err := predict.For(t.Context(), world, question)
	if err != nil {
		t.Fatal(err)
	}
	return answer
}

// checkLeg takes the microseconds from one send to the next.
func checkLeg(t *testing.T, what string, seconds, want float64) {
	t.Helper()
	if got := seconds * 1e6 / (2 * trips); !(math.Abs(got-want) < 0.01) {
		t.Errorf("%s: a leg takes %.3f us, want %g", what, got, want)
	}
}

func TestEachWayOfAskingHasItsClosedForm(t *testing.T) {
	here := model(t, "[node]\nlatency = '10us'\nbandwidth = '1GB/s'\n[cluster]\nlatency = '100us'\nbandwidth = '100MB/s'")
	fabric := model(t, "[cluster]\nlatency = '4us'\nbandwidth = '10GB/s'")
	latency, bandwidth := []time.Duration{2 * us}, []units.Rate{2e9}
	for name, c := range map[string]struct {
		question predict.Question
		leg      float64
	}{
		"nothing": {predict.Question{}, 50},
		"ideal":   {predict.Question{Ideal: true, Calibration: here}, 50},
		"both":    {predict.Question{Latencies: latency, Bandwidths: bandwidth}, 57},
		"both, between nodes": {predict.Question{Latencies: latency, Bandwidths: bandwidth, Calibration: here, RanksPerNode: 1},
			57},
		"both, on a model":               {predict.Question{Latencies: latency, Bandwidths: bandwidth, Model: fabric, RanksPerNode: 1}, 57},
		"latency":                        {predict.Question{Latencies: latency}, 52},
		"bandwidth":                      {predict.Question{Bandwidths: bandwidth}, 55},
		"less latency than calibrated":   {predict.Question{Latencies: latency, Calibration: here}, 62},
		"more latency than calibrated":   {predict.Question{Latencies: []time.Duration{30 * us}, Calibration: here}, 90},
		"more bandwidth":                 {predict.Question{Bandwidths: bandwidth, Calibration: here}, 65},
		"infinite bandwidth":             {predict.Question{Bandwidths: []units.Rate{0}, Calibration: here}, 60},
		"less bandwidth":                 {predict.Question{Bandwidths: []units.Rate{1e8}, Calibration: here}, 160},
		"faster CPUs":                    {predict.Question{CPUSpeed: 2, Calibration: here}, 45},
		"faster CPUs, uncalibrated":      {predict.Question{CPUSpeed: 2}, 25},
		"spread":                         {predict.Question{RanksPerNode: 1, Calibration: here}, 250},
		"spread on a model":              {predict.Question{RanksPerNode: 1, Model: fabric, Calibration: here}, 55},
		"the calibration's node":         {predict.Question{Model: fabric, Calibration: here, RanksPerNode: 2}, 70},
		"the node that a preset assumes": {predict.Question{Model: fabric, RanksPerNode: 2}, 51.3},
		"a network splits one node":      {predict.Question{Model: fabric}, 55},
	} {
		answer := ask(t, pingPong(), c.question)
		checkLeg(t, name, answer.Predicted, c.leg)
		checkLeg(t, name+", measured", answer.Measured, 70)
		if (answer.Baseline != nil) != (c.question.Calibration != nil) || (answer.Baseline == nil) == (answer.NoBaseline == 0) {
			t.Errorf("%s: baseline %+v, because %v", name, answer.Baseline, answer.NoBaseline)
		} else if answer.Baseline != nil {
			checkLeg(t, name+", replayed", answer.Baseline.Seconds, 70)
		}

		bound := ask(t, untraced(pingPong()), c.question)
		if bound.Method != predict.ByBound || bound.Predicted <= 0 ||
			bound.Predicted > answer.Predicted || bound.Measured != answer.Measured {
			t.Errorf("%s: the bound is %+v, and the replay %g", name, bound, answer.Predicted)
		}
	}
}

func TestAWrongCalibrationShowsInTheError(t *testing.T) {
	answer := ask(t, pingPong(), predict.Question{
		Calibration: model(t, "[calibration]\nlibrary = 'MPICH 4'\n[node]\nlatency = '3us'\nbandwidth = '1GB/s'"),
	})
	if math.Abs(answer.Baseline.Error+0.1) > 1e-6 || answer.Libraries[0] != "MPICH 4" {
		t.Errorf("%+v, with %+v", answer.Baseline, answer.Caveats)
	}
	checkLeg(t, "half the latency", answer.Alternatives[0].Predicted, 61.5)
	checkLeg(t, "twice the bandwidth", answer.Alternatives[1].Predicted, 58)
}

func TestAMissingLevelIsNamed(t *testing.T) {
	memory := machine.Preset("shared-memory")
	if _, err := predict.For(t.Context(), pingPong(),
		predict.Question{Model: memory, RanksPerNode: 1}); !strings.Contains(fmt.Sprint(err), "no [cluster] section") {
		t.Errorf("as a model: %v", err)
	}
	spread := pingPong()
	spread.Ranks[1].Node = "node2"
	answer := ask(t, spread, predict.Question{Calibration: memory})
	if answer.Baseline != nil || answer.NoBaseline != predict.CalibrationLacksLevel || answer.Lacking != machine.BetweenNodes {
		t.Errorf("as a calibration: %+v", answer)
	}
	at := slices.IndexFunc(answer.Alternatives, func(a *predict.Alternative) bool { return a.Preset == "infiniband-hdr" })
	checkLeg(t, "a preset among the alternatives", answer.Alternatives[at].Predicted, 51.9)
}

func TestASweepIsOrderedAndNamesWhatIsEnough(t *testing.T) {
	surface := ask(t, pingPong(),
		predict.Question{Latencies: []time.Duration{10 * us, us, us}, Bandwidths: []units.Rate{1e9, 0, 1e10}}).Surface
	for i, latency := range []float64{1, 10} {
		for j, transfer := range []float64{0, 1, 10} {
			checkLeg(t, fmt.Sprint("cell ", i, j), surface.Predicted[i][j], 50+latency+transfer)
		}
	}
	if len(surface.Predicted) != 2 || *surface.Enough != [2]int{0, 1} {
		t.Errorf("%+v", surface)
	}
}

func TestABoundCountsWhatALinkMustCarry(t *testing.T) {
	answer := ask(t, untraced(pingPong()), predict.Question{Latencies: []time.Duration{us}, Bandwidths: []units.Rate{1e6}})
	checkLeg(t, "the bound", answer.Predicted, 5000)
	checkLeg(t, "the rough time", answer.Rough, 5025.5)
}

func TestAReplayOutlivesItsTrace(t *testing.T) {
	world := pingPong()
	world.Replay = &profile.Replay{Measured: 14 * time.Millisecond, Ideal: 10 * time.Millisecond}
	world.Ranks[0].Trace.Data = nil
	if answer := ask(t, world, predict.Question{Ideal: true}); answer.Method != predict.ByReplay || answer.Predicted != 0.01 {
		t.Errorf("%+v", answer)
	}
	if answer := ask(t, world, predict.Question{Latencies: []time.Duration{us}}); answer.Method != predict.ByBound ||
		answer.NoTrace.Failure != profile.TraceNotKept {
		t.Errorf("%+v", answer)
	}
}

func TestAnEmptyTraceGivesABound(t *testing.T) {
	world := synthetic.Traced(nil, nil)
	for i := range world.Ranks {
		world.Ranks[i].Run = time.Second
	}
	answer := ask(t, world, predict.Question{Sweep: true, Calibration: machine.Preset("shared-memory")})
	if answer.NoTrace.Failure != profile.TraceIsEmpty || answer.Prefix || answer.Baseline != nil ||
		answer.Measured != 1 || answer.Surface.Predicted[0][0] != 1 {
		t.Errorf("%+v", answer)
	}
}

func TestPresetsSayThatTheyWereNotMeasured(t *testing.T) {
	presets := machine.Presets()
	if len(presets) == 0 {
		t.Error("there are none")
	}
	for _, preset := range presets {
		if !strings.Contains(preset.Description, "not measured") || !preset.Calibration.Date.IsZero() {
			t.Errorf("%+v", preset)
		}
	}
}
