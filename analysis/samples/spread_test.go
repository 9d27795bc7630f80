package samples_test

import (
	"fmt"
	"math/rand/v2"
	"testing"

	"commprof/analysis/samples"
	"commprof/profile"
	"commprof/test/synthetic"
)

func rank(number int) profile.Member {
	return profile.Member{Program: "app", Node: "n0", Number: number, IsRank: true}
}

func TestProcessesWithoutMPIAreComparedWithoutTheirLauncher(t *testing.T) {
	for _, waiting := range []profile.State{profile.StateAsleep, profile.StateThreadWait, ""} { // or in none that is counted
		var s synthetic.Sampler
		process := func(number int) profile.Member { return profile.Member{Program: "python", Node: "n0", Number: number} }
		line := profile.Frame{Function: "train", File: "train.py", Line: 12, Module: profile.Module{Kind: profile.ModuleScript}}
		s.Spend(process(0), computing, 3, synthetic.Libc("dlopen"))
		s.Spend(process(1), computing, 80, synthetic.OpenBLAS("sgemm"), line)
		s.Spend(process(2), computing, 10, synthetic.OpenBLAS("sgemm"), line)
		if waiting != "" {
			s.Spend(process(2), profile.StackKind{State: waiting}, 70, synthetic.Libc("futex"))
		}
		b := samples.Of(s.Profile())
		got, spread := b.Imbalances[0], samples.Spread{10, 45, 80, samples.Process{Node: "n0", Number: 1}, true}
		check(t, []any{got.Processes, got.Spread, got.Share, got.LostSeconds, b.Hotspots[0].Spread},
			[]any{2, spread, 35 / 80.0, 70.0, &spread})
		check(t, []any{got.Cause.Function, got.Cause.Share, got.Cause.AskedBy.Line}, []any{"sgemm", 1.0, 12})
	}
}

func TestTheCauseIsWhatDiffersAndNotWhatIsHeaviest(t *testing.T) {
	var s synthetic.Sampler
	for number := range 8 {
		for function := range 2 * profile.MostFunctions { // more than a member lists
			s.Spend(rank(number), computing, float64(40-function), own(fmt.Sprint("even", function), 1))
		}
		if s.Spend(rank(number), computing, 500, own("forces", 7)); number == 5 {
			s.Spend(rank(number), computing, 200, own("output", 30))
		} else {
			s.Spend(rank(number), computing, 2, own("output", 30))
			s.Spend(rank(number), profile.StackKind{State: profile.StateMPI}, 198)
		}
	}
	b := samples.Of(s.Profile())
	got := b.Imbalances[0]
	check(t, []any{got.IsUneven, got.Busiest.Number, got.WaitedSeconds}, []any{true, 5, 7 * 198.0})
	check(t, got.Cause, &samples.Cause{Place: at("output", 30), Share: 1})
	for _, spot := range b.Hotspots {
		if spot.Function == "output" {
			check(t, spot.Spread, &samples.Spread{2, 214 / 8.0, 200, got.Busiest, true})
		} else if spot.Spread != nil && spot.Spread.IsUneven {
			t.Errorf("%s is uneven", spot.Function)
		}
	}
}

func TestRunsOfDifferentSizesAreNoImbalance(t *testing.T) {
	var s synthetic.Sampler
	for _, size := range []int{1, 2, 4} {
		for number := range size {
			s.Spend(rank(number), computing, 100/float64(size), own("forces", 7))
		}
	}
	b := samples.Of(s.Profile())
	check(t, []bool{b.Imbalances[0].IsUneven, b.Hotspots[0].Spread.IsUneven}, []bool{false, false})
}

func TestNoiseIsNoImbalance(t *testing.T) {
	random, alarms, trials := rand.New(rand.NewPCG(1, 2)), 0, 0
	for _, ranks := range []int{2, 8, 200} {
		for _, taken := range []int{10, 100, 1000} {
			for range 20 {
				var s synthetic.Sampler
				for number := range ranks {
					inWork := 0
					for range taken {
						if random.Float64() < 0.2 {
							inWork++
						}
					}
					s.Spend(rank(number), computing, float64(inWork)/100, own("forces", 7))
					s.Spend(rank(number), profile.StackKind{State: profile.StateMPI}, float64(taken-inWork)/100, synthetic.Libc("poll"))
				}
				if trials++; samples.Of(s.Profile()).Imbalances[0].IsUneven {
					alarms++
				}
			}
		}
	}
	if alarms > 0 {
		t.Errorf("%d of %d even jobs are called uneven", alarms, trials)
	}
}

func BenchmarkManyRanks(b *testing.B) {
	for _, ranks := range []int{12_800, 128_000} {
		var s synthetic.Sampler
		for number := range ranks {
			for function := range profile.MostFunctions {
				s.Spend(rank(number), computing, float64(1+number%7), own(fmt.Sprint("f", (number+function)%60), 1))
			}
			s.Spend(rank(number), profile.StackKind{State: profile.StateMPI}, 100)
		}
		p := s.Profile()
		b.Run(fmt.Sprint(ranks), func(b *testing.B) {
			for b.Loop() {
				samples.Of(p)
			}
		})
	}
}
