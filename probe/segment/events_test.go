package segment

import (
	"math"
	"strings"
	"testing"
	"time"

	"commprof/analysis/summary"
	"commprof/report/view/reasons"
)

// countedRank has made-up hardware counts. It ran for 10 s, of which 4 s were spinning in MPI at an IPC of 3,
// and the rest computing at an IPC of 1. Each floating-point counter had the hardware for half of the time.
func countedRank() *Decoder {
	const second = 2e9
	d := blockedRank()
	l := &d.Layout
	l.Threads[0], l.Threads[1], l.Header.RunEnd = Thread{Ticks: 4 * second}, Thread{}, 7+11*second
	add := func(index int, name, derivation, postfix string, first, terms uint32) {
		l.Events[index].First, l.Events[index].Terms = first, terms
		copy(l.Events[index].Name[:], name)
		copy(l.Events[index].Derivation[:], derivation)
		copy(l.Events[index].Postfix[:], postfix)
	}
	add(0, "PAPI_TOT_CYC", "", "", 0, 1)
	add(1, "PAPI_TOT_INS", "", "", 1, 1)
	add(2, "PAPI_DP_OPS", "DERIVED_POSTFIX", "N0|N1|4|*|+|", 2, 2)
	add(3, "PAPI_L3_TCM", "NOT_DERIVED", "", 4, 1)
	add(4, "PAPI_BR_MSP", "NOT_DERIVED", "", 5, 1)
	l.Counted = Stretches{Number: 1, Ticks: 10 * second, Counts: [MaxCounters]Count{
		{20e9, 10e9, 10e9}, {36e9, 10e9, 10e9}, {1e9, 10e9, 5e9}, {2e9, 10e9, 5e9}, {24e6, 10e9, 10e9}, {0, 10e9, 0},
	}}
	l.SampledCalls = Stretches{Number: 50, Ticks: second / 10, Counts: [MaxCounters]Count{
		{2e8, 1e8, 1e8}, {6e8, 1e8, 1e8}, {0, 1e8, 4e7}, {0, 1e8, 6e7}, {0, 1e8, 1e8}, {0, 1e8, 0},
	}}
	return d
}

func worldOf(t *testing.T, d *Decoder) (summary.World, string) {
	t.Helper()
	p, err := d.Decode("n1", time.Time{})
	if err != nil {
		t.Fatal(err)
	}
	report, said := summary.Of(p), ""
	for _, gap := range reasons.Of(report) {
		said += gap.What + ". " + gap.Why + "\n"
	}
	return report.Worlds[0], said
}

func TestRatesFromRecordedCounts(t *testing.T) {
	world, reasons := worldOf(t, countedRank())
	rates := world.Rates
	for name, pair := range map[string][2]*float64{
		"IPC": {rates.IPC, new(1.8)}, "IPC outside MPI": {rates.IPCOutside, new(1.0)}, "misses": {rates.MissesOutside, new(2.0)},
		"flops": {rates.Flops, new(1.8e9)}, "flops outside MPI": {rates.FlopsOutside, new(3e9)},
	} {
		if pair[0] == nil {
			t.Errorf("%s is missing", name)
		} else if math.Abs(*pair[0] / *pair[1] - 1) > 1e-6 {
			t.Errorf("%s is %v, want %v", name, *pair[0], *pair[1])
		}
	}
	if flops := world.PAPI["PAPI_DP_OPS"]; flops.Total != 18e9 || !flops.Multiplexed ||
		flops.CountedShare != 0.5 || !rates.DoublePrecisionOnly || world.PAPI["PAPI_TOT_CYC"].Multiplexed {
		t.Errorf("%+v", world.PAPI)
	}
	if _, shown := world.PAPI["PAPI_BR_MSP"]; shown ||
		!strings.Contains(reasons, "The event PAPI_BR_MSP. It never got a hardware counter") {
		t.Errorf("an event that never ran: shown %v, with\n%s", shown, reasons)
	}
}

func TestTooFewSamplesGiveNoEstimate(t *testing.T) {
	d := countedRank()
	d.SampledCalls.Number = 3
	if world, reasons := worldOf(t, d); world.Rates.IPCOutside != nil ||
		world.Rates.IPC == nil || !strings.Contains(reasons, "Too few calls") {
		t.Errorf("%+v\n%s", world.Rates, reasons)
	}
}

func TestFormulasThatCannotBeSummedAreRefused(t *testing.T) {
	for postfix, want := range map[string]float64{
		"N0|N1|-|": 6, "N0|2|/|N1|+": 6, "N0|N1|/|": -1, "N0|#|*|": -1, "N2|": -1, "N0|+|": -1, "N0|N1|": -1, "": -1,
	} {
		if got, ok := evaluate(postfix, []float64{8, 2}); ok != (want >= 0) || ok && got != want {
			t.Errorf("%q gives %v, %v", postfix, got, ok)
		}
	}
}
