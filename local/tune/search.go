package tune

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"time"

	"commprof/analysis/tuning"
	"commprof/internal/stats"
	"commprof/internal/words"
)

// bench runs the program. An error ends all the work; what only speaks against the settings is a run's fault.
type bench interface {
	profiled(settings tuning.Settings, limit time.Duration) (run, error)
	plain(settings tuning.Settings, limit time.Duration) (run, error)
	left() time.Duration // of the budget
}

// run is how one went.
type run struct {
	seconds float64 // of a plain run, its wall time
	wall    time.Duration
	log     string
	fault   string
	overran bool // it was stopped at its limit
}

var errNoTime = errors.New("the budget ran out")

const (
	wantedPairs   = 10  // that the search leaves time for, if it still gets half
	leastLoneGain = 0.1 // for a setting to be kept on one run, or on runs that disagree
	hangFactor    = 3
	hangSlack     = 5 * time.Second
)

// search varies one knob at a time and keeps the best, as Periscope's individual search does. It then puts the best to the test.
type search struct {
	bench
	*Result
	lots    *rand.Rand
	say     func(format string, arguments ...any)
	usual   time.Duration // the default's last run
	longest time.Duration // of the default's runs
	reserve time.Duration // for the confirmation
}

func (s *search) byDefault() *Scenario { return s.Scenarios[0] }

// leastTime is for one scenario and the shortest confirmation.
func leastTime(run time.Duration) time.Duration { return run * (1 + 2*tuning.LeastPairs) * 11 / 10 }

// run fills in the result, and returns the winner if it is confirmed.
func (s *search) run() *Scenario {
	s.reserve = max(leastTime(s.usual)-s.usual*11/10, min(s.left()/2, 2*wantedPairs*s.usual*11/10))
	candidate, err := s.explore()
	if candidate != nil {
		s.Candidate = candidate.Name
	}
	if err == nil && candidate != nil {
		err = s.confirm(candidate)
	}
	isDropped := candidate != nil && candidate.Dropped != ""
	if len(s.Pairs) >= tuning.LeastPairs && !isDropped {
		s.Gain = new(tuning.GainOf(s.Pairs))
	}
	if errors.Is(err, errNoTime) && s.Gain != nil {
		err = nil
	}
	s.Outcome = NoGain
	switch {
	case err != nil:
		s.Outcome, s.Why = Unfinished, err.Error()
	case isDropped:
		s.Why = "the best of the search " + candidate.Dropped + " when it was run again"
	case len(ranked(s.Scenarios[1:])) == 0:
		s.Why = "no scenario ran to its end as it should"
	}
	if s.Gain == nil || !s.Gain.IsReal() {
		return nil
	}
	s.Outcome = Gained
	return candidate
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
		until := s.left() - time.Duration(float64(s.left()-s.reserve)*s.Knobs[i].Share/shares)
		var leader *Scenario
		if leader, err = s.race(kept, s.scenariosOf(s.Knobs[i], kept), until); leader != nil {
			if leaders = append(leaders, leader); s.standsOut(leader, kept) {
				kept = leader
			}
		}
	}
	if leaders = ranked(leaders); kept == s.byDefault() || kept.Dropped != "" {
		if len(leaders) == 0 || leaders[0].Typical() > s.byDefault().Typical()*(1-tuning.LeastGain) {
			return nil, err
		}
		kept = leaders[0]
	}
	return kept, err
}

// standsOut asks much, as a setting that is kept goes into all later scenarios, and another's gain would carry it through the confirmation.
func (s *search) standsOut(leader, kept *Scenario) bool {
	margin := 2 * s.noise()
	if len(leader.Seconds) == 1 || slices.Max(leader.Seconds) > slices.Min(kept.Seconds) {
		margin = max(2*margin, leastLoneGain)
	}
	return leader.Typical() < kept.Typical()*(1-margin)
}

func (s *search) scenariosOf(knob tuning.Knob, kept *Scenario) (list []*Scenario) {
	for _, choice := range knob.Choices {
		scenario := newScenario(choice.Name, kept.Settings.With(choice.Settings))
		if scenario.reorders = kept.reorders || knob.Reorders; kept != s.byDefault() {
			scenario.Name = kept.Name + And + choice.Name
		}
		list = append(list, scenario)
	}
	s.Scenarios = append(s.Scenarios, list...)
	return list
}

// race runs each scenario once, then the best three, then the best two, with the one to beat among them. It stops when the budget is down to `until`.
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
			if err != nil || len(field) == 0 || s.left()-s.usual < s.reserve || !isOwed && s.left()-s.usual < until {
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
	sound := slices.DeleteFunc(slices.Clone(scenarios), func(s *Scenario) bool { return s.Dropped != "" || len(s.Seconds) == 0 })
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
	return max(tuning.LeastGain, stats.LowMedian(steps))
}

func (s *search) try(scenario *Scenario) error {
	result, err := s.measure(scenario, s.profiled, s.left()-s.reserve)
	if errors.Is(err, errNoTime) { // the search's share has, and the confirmation's is left
		if scenario != s.byDefault() && len(scenario.Seconds) == 0 {
			scenario.Dropped = "was stopped after " + words.Time(result.wall.Seconds()) + " to leave time for the rest"
			s.say("%s: %s", scenario.Name, scenario.Dropped)
		}
		return nil
	}
	if err == nil && scenario.Dropped == "" {
		scenario.Seconds = append(scenario.Seconds, result.seconds)
		s.say("%s: %s", scenario.Name, words.Time(result.seconds))
	}
	return err
}

// measure drops a scenario that fails or hangs. If the default does so, nothing can be compared with it.
func (s *search) measure(scenario *Scenario, how func(tuning.Settings, time.Duration) (run, error), room time.Duration) (run, error) {
	isDefault, limit := scenario == s.byDefault(), min(room, hangFactor*s.longest+hangSlack)
	if isDefault {
		limit = room
	}
	result, err := how(scenario.Settings, limit)
	if result.log != "" {
		scenario.Logs = append(scenario.Logs, result.log)
	}
	switch {
	case err != nil:
		return result, err
	case result.overran && limit == room:
		return result, errNoTime
	case result.overran:
		result.fault = "hung, and was stopped after " + words.Time(limit.Seconds())
	case isDefault && result.fault != "":
		return result, fmt.Errorf("the program %s when it was run again with no change; see %s", result.fault, result.log)
	case isDefault:
		s.usual, s.longest = result.wall, max(s.longest, result.wall)
	}
	if scenario.Dropped = result.fault; result.fault != "" {
		s.say("%s: dropped, as it %s; see %s", scenario.Name, result.fault, result.log)
	}
	return result, nil
}

// confirm uses fresh runs only: the search's are biased, as it picked the luckiest of them.
func (s *search) confirm(candidate *Scenario) error {
	for cost := 2 * s.usual; !tuning.IsSettled(s.Pairs); {
		if s.left() < cost {
			return errNoTime
		}
		var pair tuning.Pair
		order := []*Scenario{s.byDefault(), candidate}
		s.lots.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		for _, scenario := range order {
			result, err := s.measure(scenario, s.plain, s.left())
			if err != nil || scenario.Dropped != "" {
				return err
			}
			if scenario == candidate {
				pair.Tuned = result.seconds
			} else {
				pair.Default = result.seconds
			}
		}
		s.Pairs, cost = append(s.Pairs, pair), time.Duration((pair.Default+pair.Tuned)*float64(time.Second))
		s.say("confirming, pair %d: default %s, best %s", len(s.Pairs), words.Time(pair.Default), words.Time(pair.Tuned))
	}
	return nil
}
