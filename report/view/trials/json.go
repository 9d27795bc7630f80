package trials

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"commprof/analysis/tuning"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/wording"
)

// JSON is a result with its reasons and names put into words.
type JSON struct {
	*tuning.Result
	Why       string     `json:"why,omitempty"`
	Candidate string     `json:"candidate,omitempty"`
	Knobs     []Knob     `json:"knobs"`
	Scenarios []Scenario `json:"scenarios"`
	Notes     []string   `json:"notes"`

	said wording.Parts
}

// Knob is one thing that was varied.
type Knob struct {
	Name  string  `json:"name"`
	Why   string  `json:"why"`
	Share float64 `json:"share"`
}

// Scenario is a set of values, and how it fared.
type Scenario struct {
	Name string `json:"name"`
	*tuning.Scenario
	Dropped string `json:"dropped,omitempty"` // why
}

// JSONOf words a result.
func JSONOf(r *tuning.Result) *JSON {
	j := &JSON{Result: r, Why: why(r), Knobs: document.Each(r.Knobs, knobOf)}
	j.Scenarios = document.Each(r.Scenarios, func(s *tuning.Scenario) Scenario { return Scenario{nameOf(s.Choices), s, Fault(s.Fault)} })
	if r.Candidate != nil {
		j.Candidate = nameOf(r.Candidate.Choices)
	}
	j.said, _ = book.Say("result", j)
	j.Notes = append([]string{}, j.said["note"]...)
	return j
}

func why(r *tuning.Result) string {
	switch reason, _ := errors.AsType[tuning.Reason](r.Why); reason {
	case tuning.LittleMPI:
		return fmt.Sprintf("no rank spends even %g%% of the run in MPI", 100*tuning.LeastShare)
	case tuning.NoKnobs:
		return "no eager limit or algorithm that this library offers bears on the calls that take the time"
	case tuning.BudgetTooLow:
		least, good := tuning.Budgets(r.FirstWall)
		return fmt.Sprintf("a run takes %s, so tuning needs a budget of at least %s, and does better with %s",
			words.Time(r.FirstWall.Seconds()), roundedUp(least), roundedUp(good))
	case tuning.OutOfTime:
		return "the budget ran out"
	case tuning.DefaultFailed:
		return "the program " + Fault(r.DefaultFault) + " when it was run again with no change; see " + lastLog(r.Scenarios[0])
	case tuning.BestDropped:
		return "the best of the search " + Fault(r.Candidate.Fault) + " when it was run again"
	case tuning.AllDropped:
		return "no scenario ran to its end as it should"
	default:
		return document.OnlyIf(r.Why != nil, fmt.Sprint(r.Why))
	}
}

// roundedUp writes a time as --budget takes it.
func roundedUp(span time.Duration) string {
	if span < 2*time.Minute {
		return fmt.Sprintf("%ds", span/time.Second+1)
	}
	return fmt.Sprintf("%dm", span/time.Minute+1)
}

func lastLog(scenario *tuning.Scenario) string { return scenario.Logs[len(scenario.Logs)-1] }

// Fault says what a run did, to follow "it". It is empty for a sound one.
func Fault(f tuning.Fault) string {
	return map[tuning.FaultKind]string{
		tuning.Exited:     fmt.Sprintf("failed with status %d", f.Number),
		tuning.Failed:     fmt.Sprintf("failed (%v)", f.Err),
		tuning.NoProfile:  fmt.Sprintf("left no profile (%v)", f.Err),
		tuning.NoInit:     "did not start MPI",
		tuning.NoFinalize: "did not reach MPI_Finalize",
		tuning.NotReached: fmt.Sprintf("had no effect: %s did not reach rank %d", f.Variable, f.Number),
		tuning.SetBack:    "had no effect: something sets " + f.Variable + " back to " + f.Value,
		tuning.Overruled:  "had no effect: the library keeps " + f.Variable + " at " + f.Value,
		tuning.Hung:       "hung, and was stopped after " + words.Time(f.After.Seconds()),
		tuning.MadeWay:    "was stopped after " + words.Time(f.After.Seconds()) + " to leave time for the rest",
	}[f.Kind]
}

func knobOf(knob tuning.Knob) Knob {
	least, greatest := knob.Sizes.Range()
	sizes := document.OnlyIf(greatest > 0, " of "+words.Bytes(least)+" to "+words.Bytes(greatest+1))
	if knob.Call == "" {
		return Knob{"eager limit", "Messages" + sizes + " weigh most", knob.Share}
	}
	return Knob{knob.Call + "'s algorithm", "Calls" + sizes + " on " + words.Counted(knob.Ranks, "rank") + " weigh most", knob.Share}
}

func nameOf(choices []tuning.Choice) string {
	var names []string
	for _, c := range choices {
		names = append(names, map[tuning.ChoiceKind]string{
			tuning.EagerUpTo:        document.Joined(" in ", "eager up to "+words.Bytes(c.Bytes), c.Label),
			tuning.RendezvousFrom:   document.Joined(" in ", "rendezvous from "+words.Bytes(c.Bytes), c.Label),
			tuning.Algorithm:        c.Collective + " by " + c.Label,
			tuning.LeftToLibrary:    c.Collective + " left to the library",
			tuning.WithComponent:    "with " + c.Label,
			tuning.WithoutComponent: "without " + c.Label,
		}[c.Kind])
	}
	return cmp.Or(strings.Join(names, ", and "), "default")
}

// Progress words a step that a search tells its bench of.
func Progress(step any) (text string) {
	switch step := step.(type) {
	case *tuning.Result:
		text = fmt.Sprintf("default: %s, with %s in MPI on the rank that has most",
			words.Time(step.Scenarios[0].Typical()), words.Percent(step.MPIShare))
	case tuning.Knob:
		text = fmt.Sprintf("will vary %s (%s)", knobOf(step).Name, words.Counted(len(step.Choices), "scenario"))
	case *tuning.Scenario:
		if !step.Fault.IsSound() {
			return fmt.Sprintf("%s: dropped, as it %s; see %s", nameOf(step.Choices), Fault(step.Fault), lastLog(step))
		}
		text = nameOf(step.Choices) + ": " + words.Time(step.Seconds[len(step.Seconds)-1])
	case []tuning.Pair:
		last := step[len(step)-1]
		text = fmt.Sprintf("confirming, pair %d: default %s, best %s", len(step), words.Time(last.Default), words.Time(last.Tuned))
	}
	return text
}

// ReportCommand shows the profile of the first run.
func ReportCommand(folder string) string {
	return words.Shell("commprof", "report", filepath.Join(folder, tuning.ProfileFolder))
}
