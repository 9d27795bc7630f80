package tuning

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"commprof/profile"
)

var trialsFlag = flag.Int("trials", 200, "for each kind of noise")

// simulated is a program of 10 s on a clock of its own.
type simulated struct {
	Bench // of which run needs no more than the methods below

	budget  time.Duration
	noise   func() float64 // a factor
	effects map[string]float64
	fails   string
	runs    int
	stopAt  int
}

func (b *simulated) Tell(any)            {}
func (b *simulated) Left() time.Duration { return b.budget }

func (b *simulated) Profiled(settings Settings, limit time.Duration) (Trial, error) {
	return b.Plain(settings, limit)
}

func (b *simulated) Plain(settings Settings, limit time.Duration) (Trial, error) {
	if b.runs++; b.runs == b.stopAt {
		return Trial{}, errors.New("stopped")
	}
	result := Trial{Seconds: 10 * b.noise(), Log: fmt.Sprint(b.runs)}
	for name, value := range settings {
		if factor, matters := b.effects[name+"="+value]; matters {
			result.Seconds *= factor
		}
		if name+"="+value == b.fails {
			result.Seconds, result.Fault = 1, Fault{Kind: Exited}
		}
	}
	result.Wall = time.Duration(result.Seconds * float64(time.Second))
	if result.Wall > limit {
		result.Wall, result.Fault = limit, Fault{Kind: Overran}
	}
	b.budget -= result.Wall
	return result, nil
}

// tuned searches three knobs of four choices, and also returns the winner if it is confirmed.
func (b *simulated) tuned(lots *rand.Rand) (*Result, *Scenario) {
	first, _ := b.Plain(nil, b.budget)
	s := newSearch(b, first, lots)
	for _, name := range []string{"A", "B", "C"} {
		knob := Knob{Call: name, Share: 0.3}
		for _, value := range []string{"1", "2", "3", "4"} {
			knob.Choices = append(knob.Choices, Choice{Label: name + value, Settings: Settings{name: value}})
		}
		s.Knobs = append(s.Knobs, knob)
	}
	if s.run(); s.Outcome != Gained {
		return s.Result, nil
	}
	return s.Result, s.Candidate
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
	// The shares of that table for gains found. A count may fall short of one by three standard deviations.
	found := map[string][2]float64{
		"2%": {0.99, 0.99}, "10%": {0.09, 0.93}, "30%": {0.01, 0.12}, "stalls": {0.38, 0.91}, "drift": {0.99, 0.99}, "spells": {0.23, 0.6},
	}
	for name, noise := range noises() {
		line := name + ":"
		for budget, runs := range []time.Duration{20, 150} {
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
			line += fmt.Sprintf("  in %d runs, %d false claims, 20%% found in %.0f%% with %d intervals off;",
				runs, claims, 100*float64(finds)/float64(trials), misses)
			share := found[name][budget]
			leastFinds := share*float64(trials) - 3*math.Sqrt(share*(1-share)*float64(trials))
			// A 99% interval may lie above the truth in 1 trial of 200, and miss it in 1 of 100. The 3 is for chance in so small a count.
			if claims > 3+trials/200 || misses > 3+trials/100 || float64(finds) < leastFinds {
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
	if winner == nil || !maps.Equal(winner.Settings, Settings{"A": "3", "C": "4"}) || result.Gain.Low > 0.44 || result.Gain.High < 0.44 {
		t.Fatalf("%+v", result)
	}
	var dropped []string
	for _, scenario := range result.Scenarios {
		if !scenario.Fault.IsSound() {
			dropped = append(dropped, fmt.Sprint(scenario.Settings, scenario.Fault.Kind, len(scenario.Logs)))
		}
	}
	if !slices.Equal(dropped, []string{fmt.Sprint(Settings{"A": "1"}, Exited, 1), fmt.Sprint(Settings{"A": "3", "B": "2"}, Hung, 1)}) {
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
	// The confirmation cannot tell a rider, so only the search's few runs do. docs/tune.md owns up to that.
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
		if b.runs < stopAt { // every run has had its turn
			if winner == nil {
				t.Errorf("with no stop: %+v", result)
			}
			return
		}
		if b.runs > stopAt || fmt.Sprint(result.Why) != "stopped" || winner != nil && len(result.Pairs) < LeastPairs ||
			winner == nil && result.Outcome != Unfinished {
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

// listing is a bench whose library has some control variables.
type listing struct {
	*simulated
	controls string
}

func (l listing) Controls(time.Duration) (map[string]string, error) { return pairs(l.controls), nil }

func TestASearchStartsOnlyIfItCanPay(t *testing.T) {
	const tcp = "btl_tcp_eager_limit=65536"
	for name, test := range map[string]struct {
		inMPI, budget     time.Duration
		controls, outcome string
		why               error
	}{
		"little MPI":  {time.Millisecond, time.Hour, tcp, NothingToTune, LittleMPI},
		"no variable": {time.Second, time.Hour, "", NothingToTune, NoKnobs},
		"no time":     {time.Second, time.Minute, tcp, Unfinished, BudgetTooLow},
		"a gain":      {time.Second, time.Hour, tcp, Gained, nil},
	} {
		world := worldOf("Open MPI v4.1.4", "abab", "MPI_Send", class100kB, profile.Settings{Components: []string{"btl_tcp"}})
		world.Ranks[0].MPI = test.inMPI
		lots := rand.New(rand.NewPCG(1, 1))
		b := quiet(lots)
		b.budget, b.effects = test.budget, map[string]float64{"OMPI_MCA_btl_tcp_eager_limit=131136": 0.5}
		result, err := Search(listing{b, test.controls}, Trial{Seconds: 10, Wall: 10 * time.Second}, world, lots)
		if err != nil || result.Outcome != test.outcome || !errors.Is(result.Why, test.why) || (b.runs > 0) != (test.why == nil) {
			t.Errorf("%s: %+v after %d runs, %v", name, result, b.runs, err)
		}
	}
}
