package tuning

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"commprof/internal/stats"
	"commprof/profile"
)

// Bench runs the program. An error ends all the work; what only speaks against the settings is a trial's fault.
type Bench interface {
	Profiled(settings Settings, limit time.Duration) (Trial, error)
	Plain(settings Settings, limit time.Duration) (Trial, error)
	Controls(limit time.Duration) (map[string]string, error) // all that MPI_T lists, with their values
	Left() time.Duration                                     // of the budget
	// Tell takes each step as it is done: the *Result after the first run, a Knob that will be varied,
	// a *Scenario that has run, and the []Pair so far.
	Tell(step any)
}

// Trial is how one run went.
type Trial struct {
	Seconds float64 // of a plain run, its wall time
	Wall    time.Duration
	Log     string
	Fault   Fault
}

const (
	wantedPairs   = 10  // that the search leaves time for, if it still gets half
	leastLoneGain = 0.1 // for a setting to be kept on one run, or on runs that disagree
	hangFactor    = 3
	hangSlack     = 5 * time.Second
)

// search varies one knob at a time and keeps the best, as Periscope's individual search does. It then puts the best to the test.
type search struct {
	Bench
	*Result
	lots    *rand.Rand
	usual   time.Duration // the default's last run
	longest time.Duration // of the default's runs
	reserve time.Duration // for the confirmation
}

func (s *search) byDefault() *Scenario { return s.Scenarios[0] }

// leastTime is for one scenario and the shortest confirmation.
func leastTime(run time.Duration) time.Duration { return run * (1 + 2*LeastPairs) * 11 / 10 }

// Budgets are the least with which a program of this wall time can be tuned, and a good one.
func Budgets(wall time.Duration) (least, good time.Duration) {
	return (leastTime(wall) + 3*wall) * 10 / 9, 40 * wall
}

// Search starts from a first run with no setting changed, and its main world. It fails only if the library cannot be tuned.
func Search(bench Bench, first Trial, world *profile.World, lots *rand.Rand) (*Result, error) {
	known, err := libraryNamed(profile.LibraryName(world.Library))
	if err != nil {
		return nil, err
	}
	s := newSearch(bench, first, lots)
	s.Program, s.Library, s.Ranks, s.SeenRanks = world.Program, profile.LibraryName(world.Library), world.Size, len(world.Ranks)
	s.MPIShare = greatestShare(world, func(rank profile.Rank) float64 { return rank.MPI.Seconds() })
	s.Tell(s.Result)
	switch s.Why = s.plan(known, world); {
	case s.Why == nil:
		s.run()
	case errors.Is(s.Why, LittleMPI), errors.Is(s.Why, NoKnobs):
		s.Outcome = NothingToTune
	}
	return s.Result, nil
}

func newSearch(bench Bench, first Trial, lots *rand.Rand) *search {
	byDefault := &Scenario{Settings: Settings{}, Seconds: []float64{first.Seconds}, Logs: []string{first.Log}}
	result := &Result{Outcome: Unfinished, FirstWall: first.Wall, Scenarios: []*Scenario{byDefault}, Paste: []string{}, Pairs: []Pair{}}
	return &search{Bench: bench, Result: result, lots: lots, usual: first.Wall, longest: first.Wall}
}

// plan picks the knobs, or says why there is no search.
func (s *search) plan(known library, world *profile.World) error {
	if s.MPIShare < LeastShare {
		return LittleMPI
	}
	if s.Left() < leastTime(s.usual) {
		return BudgetTooLow
	}
	controls, err := s.Controls(min(s.Left(), hangFactor*s.usual+time.Minute)) // MPI_T loads components that no run does
	if err != nil {
		return err
	}
	if s.Knobs = known.knobs(world, controls); len(s.Knobs) == 0 {
		return NoKnobs
	}
	for _, knob := range s.Knobs {
		s.Tell(knob)
	}
	if s.Left() < leastTime(s.usual) {
		return BudgetTooLow
	}
	return nil
}

// run explores the knobs, and confirms or refutes the best.
func (s *search) run() {
	s.reserve = max(leastTime(s.usual)-s.usual*11/10, min(s.Left()/2, 2*wantedPairs*s.usual*11/10))
	if s.Candidate, s.Why = s.explore(); s.Why == nil && s.Candidate != nil {
		s.Why = s.confirm(s.Candidate)
	}
	isDropped := s.Candidate != nil && !s.Candidate.Fault.IsSound()
	if len(s.Pairs) >= LeastPairs && !isDropped {
		if s.Gain = new(GainOf(s.Pairs)); errors.Is(s.Why, OutOfTime) {
			s.Why = nil
		}
	}
	switch s.Outcome = NoGain; {
	case s.Gain != nil && s.Gain.IsReal():
		s.Outcome = Gained
	case s.Why != nil:
		s.Outcome = Unfinished
	case isDropped:
		s.Why = BestDropped
	case len(ranked(s.Scenarios[1:])) == 0:
		s.Why = AllDropped
	}
}

// explore returns the scenario most worth confirming, if any seems faster than the default.
func (s *search) explore() (*Scenario, error) {
	kept := s.byDefault()
	var leaders []*Scenario
	var err error
	for i := 0; i < len(s.Knobs) && err == nil; i++ {
		var shares float64
		for _, knob := range s.Knobs[i:] {
			shares += knob.Share
		}
		until := s.Left() - time.Duration(float64(s.Left()-s.reserve)*s.Knobs[i].Share/shares)
		var leader *Scenario
		if leader, err = s.race(kept, s.scenariosOf(s.Knobs[i], kept), until); leader != nil {
			if leaders = append(leaders, leader); s.standsOut(leader, kept) {
				kept = leader
			}
		}
	}
	if leaders = ranked(leaders); kept == s.byDefault() || !kept.Fault.IsSound() {
		if len(leaders) == 0 || leaders[0].Typical() > s.byDefault().Typical()*(1-LeastGain) {
			return nil, err
		}
		kept = leaders[0]
	}
	return kept, err
}

// standsOut asks much, as a setting that is kept goes into all later scenarios,
// and another's gain would carry it through the confirmation.
func (s *search) standsOut(leader, kept *Scenario) bool {
	margin := 2 * s.noise()
	if len(leader.Seconds) == 1 || slices.Max(leader.Seconds) > slices.Min(kept.Seconds) {
		margin = max(2*margin, leastLoneGain)
	}
	return leader.Typical() < kept.Typical()*(1-margin)
}

func (s *search) scenariosOf(knob Knob, kept *Scenario) (list []*Scenario) {
	for _, choice := range knob.Choices {
		list = append(list, &Scenario{
			Choices: append(slices.Clip(kept.Choices), choice), Settings: kept.Settings.With(choice.Settings),
			Reorders: kept.Reorders || knob.Reorders, Seconds: []float64{}, Logs: []string{},
		})
	}
	s.Scenarios = append(s.Scenarios, list...)
	return list
}

// race runs each scenario once, then the best three, then the best two, with the one to beat among them.
// It stops when the budget is down to `until`.
func (s *search) race(toBeat *Scenario, field []*Scenario, until time.Duration) (*Scenario, error) {
	var err error
	for round, size := range []int{len(field), 3, 2} {
		runners := field
		if round > 0 {
			field = s.contenders(field, size, toBeat)
			runners = append([]*Scenario{toBeat}, field...)
		}
		for i, scenario := range runners {
			isOwed := round == 0 && i == 0
			if err != nil || len(field) == 0 || s.Left()-s.usual < s.reserve || !isOwed && s.Left()-s.usual < until {
				break
			}
			err = s.try(scenario)
		}
	}
	if field = ranked(field); len(field) == 0 {
		return nil, err
	}
	// If a part of the best's settings does as well as all of them, the rest are not worth pasting.
	best := field[0]
	for _, other := range field[1:] {
		if maps.Equal(best.Settings.With(other.Settings), best.Settings) && other.Typical() <= field[0].Typical()*(1+2*s.noise()) {
			best = other
		}
	}
	return best, err
}

// contenders keeps the best few. One that has lost twice, and by more than the noise, is not run again.
func (s *search) contenders(field []*Scenario, most int, toBeat *Scenario) []*Scenario {
	field = slices.DeleteFunc(ranked(field), func(scenario *Scenario) bool {
		return len(scenario.Seconds) > 1 && scenario.Typical() > toBeat.Typical()*(1+2*s.noise())
	})
	return field[:min(len(field), most)]
}

// ranked returns those that ran and were not dropped, the fastest first.
func ranked(scenarios []*Scenario) []*Scenario {
	sound := slices.DeleteFunc(slices.Clone(scenarios), func(s *Scenario) bool { return !s.Fault.IsSound() || len(s.Seconds) == 0 })
	slices.SortStableFunc(sound, func(a, b *Scenario) int { return cmp.Compare(a.Typical(), b.Typical()) })
	return sound
}

// noise is the share by which two runs of a scenario typically differ.
func (s *search) noise() float64 {
	var steps []float64
	for _, scenario := range s.Scenarios {
		for i := 1; i < len(scenario.Seconds); i++ {
			steps = append(steps, math.Abs(math.Log(scenario.Seconds[i]/scenario.Seconds[i-1])))
		}
	}
	return max(LeastGain, stats.LowMedian(steps))
}

func (s *search) try(scenario *Scenario) error {
	trial, err := s.measure(scenario, s.Profiled, s.Left()-s.reserve)
	switch {
	case errors.Is(err, OutOfTime): // the search's share is spent, and the confirmation's is left
		if len(scenario.Seconds) == 0 {
			scenario.Fault = Fault{Kind: MadeWay, After: trial.Wall}
			s.Tell(scenario)
		}
		return nil
	case err == nil && scenario.Fault.IsSound():
		scenario.Seconds = append(scenario.Seconds, trial.Seconds)
		s.Tell(scenario)
	}
	return err
}

// measure drops a scenario that fails or hangs. If the default does so, nothing can be compared with it.
func (s *search) measure(scenario *Scenario, how func(Settings, time.Duration) (Trial, error), room time.Duration) (Trial, error) {
	isDefault, limit := scenario == s.byDefault(), min(room, hangFactor*s.longest+hangSlack)
	if isDefault {
		limit = room
	}
	trial, err := how(scenario.Settings, limit)
	if trial.Log != "" {
		scenario.Logs = append(scenario.Logs, trial.Log)
	}
	switch {
	case err != nil:
		return trial, err
	case trial.Fault.Kind == Overran && limit == room:
		return trial, OutOfTime
	case trial.Fault.Kind == Overran:
		trial.Fault.Kind = Hung
	case isDefault && !trial.Fault.IsSound():
		s.DefaultFault = trial.Fault
		return trial, DefaultFailed
	case isDefault:
		s.usual, s.longest = trial.Wall, max(s.longest, trial.Wall)
	}
	if scenario.Fault = trial.Fault; !trial.Fault.IsSound() {
		s.Tell(scenario)
	}
	return trial, nil
}

// confirm uses fresh runs only: the search's are biased, as it picked the luckiest of them.
func (s *search) confirm(candidate *Scenario) error {
	for cost := 2 * s.usual; !IsSettled(s.Pairs); {
		if s.Left() < cost {
			return OutOfTime
		}
		var pair Pair
		order := []*Scenario{s.byDefault(), candidate}
		s.lots.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for _, scenario := range order {
			result, err := s.measure(scenario, s.Plain, s.Left())
			if err != nil || !scenario.Fault.IsSound() {
				return err
			}
			if scenario == candidate {
				pair.Tuned = result.Seconds
			} else {
				pair.Default = result.Seconds
			}
		}
		s.Pairs, cost = append(s.Pairs, pair), time.Duration((pair.Default+pair.Tuned)*float64(time.Second))
		s.Tell(s.Pairs)
	}
	return nil
}
