package main

import (
	"errors"
	"testing"

	"github.com/spf13/cobra"

	"commprof/analysis/compare"
)

func TestAJobThatWasCutShortNeverPasses(t *testing.T) {
	judged := func(verdict compare.Verdict, difference float64, a, b bool) error {
		sides := compare.Pair[compare.Side]{A: compare.Side{Seconds: 10, CutShort: a}, B: compare.Side{CutShort: b}}
		return judge(&cobra.Command{}, &compare.Comparison{Verdict: verdict, Difference: difference, Pair: sides}, 0.1)
	}
	if err := judged(compare.Unknown, -5, false, true); err == nil || errors.Is(err, errSlower) {
		t.Errorf("B was killed early: %v", err)
	}
	if err := judged(compare.Slower, 5, false, true); !errors.Is(err, errSlower) {
		t.Errorf("B was killed when it was already too slow: %v", err)
	}
	if err := judged(compare.Unknown, 5, true, false); err == nil || errors.Is(err, errSlower) {
		t.Errorf("A was killed: %v", err)
	}
}
