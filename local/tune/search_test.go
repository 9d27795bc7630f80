package tune

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/tuning"
)

var trialsFlag = flag.Int("trials", 200, "for each kind of noise")

// simulated is a program of 10 s on a clock of its own.
type simulated struct {
	budget  time.Duration
	noise   func() float64 // a factor
	effects map[string]float64
	fails   string
	runs    int
	stopAt  int
}

func (b *simulated) left() time.Duration { return b.budget }

func (b *simulated) profiled(settings tuning.Settings, limit time.Duration) (run, error) {
	return b.plain(settings, limit)
}

func (b *simulated) plain(settings tuning.Settings, limit time.Duration) (run, error) {
	if b.runs++; b.runs == b.stopAt {
		return run{}, errors.New("stopped")
	}
	result := run{seconds: 10 * b.noise(), log: fmt.Sprint(b.runs)}
	for name, value := range settings {
		if factor, matters := b.effects[name+"="+value]; matters {
			result.seconds *= factor
		}
		if name+"="+value == b.fails {
			result.seconds, result.fault = 1, "failed"
		}
	}
	result.wall = time.Duration(result.seconds * float64(time.Second))
	result.wall, result.overran = min(result.wall, limit), result.wall > limit
	b.budget -= result.wall
	return result, nil
}

// tuned searches three knobs of four choices.
func (b *simulated) tuned(lots *rand.Rand) (*Result, *Scenario) {
	first, _ := b.plain(nil, b.budget)
	result := &Result{Scenarios: []*Scenario{{Name: "default", Seconds: []float64{first.seconds}}}}
	for _, name := range []string{"A", "B", "C"} {
		knob := tuning.Knob{Name: name, Share: 0.3}
		for _, value := range []string{"1", "2", "3", "4"} {
			knob.Choices = append(knob.Choices, tuning.Choice{Name: name + value, Settings: tuning.Settings{name: value}})
		}
		result.Knobs = append(result.Knobs, knob)
	}
	s := search{bench: b, Result: result, lots: lots, say: func(string, ...any) {}, usual: first.wall, longest: first.wall}
	return result, s.run()
}

func noises() map[string]func(*rand.Rand) func() float64 {
	steady := func(spread float64) func(*rand.Rand) func() float64 {
		return func(lots *rand.Rand) func() float64 {
			return func() float64 { return math.Exp(spread * lots.NormFloat64()) }
		}
	}
	return map[string]func(*rand.Rand) func() float64{
		"2%": steady(0.02), "10%": steady(0.1), "30%": steady(0.3),
		"stalls": func(lots *rand.Rand) func() float64 { // of up to a run's length, in one run of ten
			return func() float64 { return math.Exp(0.02*lots.NormFloat64()) + max(0, 10*lots.Float64()-9) }
		},
		"drift": func(lots *rand.Rand) func() float64 { // the machine grows 1% faster with each run
			level := 1.0
			return func() float64 {
				level *= 0.99
				return level * math.Exp(0.02*lots.NormFloat64())
			}
		},
		"spells": func(lots *rand.Rand) func() float64 { // of about five runs, in which a neighbour adds half
			level := 1.0
			return func() float64 {
				if lots.IntN(5) == 0 {
					level = 2.5 - level
				}
				return level * math.Exp(0.02*lots.NormFloat64())
			}
		},
	}
}

// TestChanceIsRarelyCalledAGain logs the table of docs/tune.md.
func TestChanceIsRarelyCalledAGain(t *testing.T) {
	trials := *trialsFlag
	for name, noise := range noises() {
		line := name + ":"
		for _, runs := range []time.Duration{20, 150} {
			var claims, finds, misses int
			for trial := range uint64(trials) {
				lots := rand.New(rand.NewPCG(trial, uint64(runs)))
				idle := &simulated{budget: runs * 10 * time.Second, noise: noise(lots)}
				if _, winner := idle.tuned(lots); winner != nil {
					claims++
				}
				helped := &simulated{budget: runs * 10 * time.Second, noise: noise(lots), effects: map[string]float64{"A=2": 0.8}}
				result, winner := helped.tuned(lots)
				if winner != nil && winner.Settings["A"] == "2" {
					finds++
					if result.Gain.Low > 0.2 || result.Gain.High < 0.2 {
						misses++
					}
				}
				if idle.budget < 0 || helped.budget < 0 {
					t.Fatalf("%s: the budget was overspent", name)
				}
			}
			line += fmt.Sprintf("  in %d runs, %d false claims, 20%% found in %.0f%% with %d intervals off;", runs, claims, 100*float64(finds)/float64(trials), misses)
			if claims > 3+trials/200 || misses > 3+trials/100 || name == "2%" && finds < trials*9/10 {
				t.Error(line)
			}
		}
		t.Log(line)
	}
}

func quiet(lots *rand.Rand) *simulated {
	return &simulated{budget: time.Hour, noise: noises()["2%"](lots), effects: map[string]float64{"A=3": 0.7, "C=4": 0.8}}
}

func TestGainsOfSeveralKnobsAddUpAndFaultsAreDropped(t *testing.T) {
	lots := rand.New(rand.NewPCG(1, 1))
	b := quiet(lots)
	b.effects["B=2"], b.fails = 1e6, "A=1"
	result, winner := b.tuned(lots)
	if winner == nil || winner.Name != "A3, and C4" || result.Gain.Low > 0.44 || result.Gain.High < 0.44 {
		t.Fatalf("%+v", result)
	}
	var dropped []string
	for _, scenario := range result.Scenarios {
		if scenario.Dropped != "" {
			dropped = append(dropped, fmt.Sprint(scenario.Name, " ", strings.Fields(scenario.Dropped)[0], " ", len(scenario.Logs)))
		}
	}
	if !slices.Equal(dropped, []string{"A1 failed 1", "A3, and B2 hung, 1"}) {
		t.Error(dropped)
	}
}

func TestASettingThatDoesNothingSeldomRidesOnAnothersGain(t *testing.T) {
	const trials = 200
	riders := 0
	for trial := range uint64(trials) {
		lots := rand.New(rand.NewPCG(trial, 2))
		b := quiet(lots)
		b.budget, b.effects = 300*time.Second, map[string]float64{"C=2": 0.8}
		if _, winner := b.tuned(lots); winner == nil || len(winner.Settings) > 1 {
			riders++
		}
	}
	if riders > trials/20 {
		t.Errorf("%d of %d", riders, trials)
	}
}

func TestAStopAtAnyRunClaimsOnlyWhatWasConfirmed(t *testing.T) {
	for stopAt := 2; ; stopAt++ {
		lots := rand.New(rand.NewPCG(1, 1))
		b := quiet(lots)
		b.stopAt = stopAt
		result, winner := b.tuned(lots)
		if b.runs < stopAt {
			return
		}
		if b.runs > stopAt || result.Why != "stopped" || winner != nil && len(result.Pairs) < tuning.LeastPairs || winner == nil && result.Outcome != Unfinished {
			t.Errorf("at run %d: %+v", stopAt, result)
		}
	}
}

func TestAHangLeavesTimeToConfirm(t *testing.T) {
	lots := rand.New(rand.NewPCG(1, 1))
	b := quiet(lots)
	b.budget, b.effects = 110*time.Second, map[string]float64{"A=1": 0.5, "B=1": 1e6}
	if result, winner := b.tuned(lots); winner == nil || b.budget < 0 {
		t.Errorf("%v left: %+v", b.budget, result)
	}
}
