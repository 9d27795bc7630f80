package main

import (
	"errors"
	"testing"

	"github.com/spf13/cobra"

	"commprof/analysis/compare"
)

func TestAJobThatWasCutShortNeverPasses(t *testing.T) {
	judge := func(verdict compare.Verdict, difference float64, a, b bool) error {
		sides := compare.Pair[compare.Side]{A: compare.Side{Seconds: 10, CutShort: a}, B: compare.Side{CutShort: b}}
		return (&compareFlags{limit: new(0.1)}).judge(&cobra.Command{}, &compare.Comparison{Verdict: verdict, Difference: difference, Pair: sides})
	}
	if err := judge(compare.Unknown, -5, false, true); err == nil || errors.Is(err, errSlower) {
		t.Errorf("B was killed early: %v", err)
	}
	if err := judge(compare.Slower, 5, false, true); !errors.Is(err, errSlower) {
		t.Errorf("B was killed when it was already too slow: %v", err)
	}
	if err := judge(compare.Unknown, 5, true, false); err == nil || errors.Is(err, errSlower) {
		t.Errorf("A was killed: %v", err)
	}
}
