package tune

import (
	"commprof/analysis/tuning"
	"commprof/internal/stats"
)

// Outcomes.
const (
	Gained        = "gain"
	NoGain        = "no_gain"
	NothingToTune = "nothing_to_tune"
	Unfinished    = "unfinished"
)

// Result is all that was tried, and what came of it.
type Result struct {
	Outcome string   `json:"outcome"`
	Why     string   `json:"why,omitempty"` // there is nothing to tune, the work was cut short, or the winner was dropped
	Paste   []string `json:"paste"`         // empty unless a gain is confirmed
	// Of the scenario that was confirmed or refuted.
	Candidate string        `json:"candidate,omitempty"`
	Gain      *tuning.Gain  `json:"gain"`
	Pairs     []tuning.Pair `json:"pairs"`

	Command       string        `json:"command"`
	Program       string        `json:"program"`
	Library       string        `json:"library"`
	Ranks         int           `json:"ranks"`
	MPIShare      float64       `json:"mpi_share"`
	Knobs         []tuning.Knob `json:"knobs"`
	Scenarios     []*Scenario   `json:"scenarios"` // the default first
	Notes         []string      `json:"notes"`
	Runs          int           `json:"runs"`
	BudgetSeconds float64       `json:"budget_seconds"`
	UsedSeconds   float64       `json:"used_seconds"`
	Folder        string        `json:"folder"`
}

// And joins the parts of a scenario's name.
const And = ", and "

// Scenario is a set of values, and how the search's runs went with it.
type Scenario struct {
	Name     string          `json:"name"`
	Settings tuning.Settings `json:"settings"`
	Seconds  []float64       `json:"seconds"`           // from MPI_Init to MPI_Finalize; empty if its turn never came
	Dropped  string          `json:"dropped,omitempty"` // why
	Logs     []string        `json:"logs"`

	reorders bool
}

func newScenario(name string, settings tuning.Settings) *Scenario {
	return &Scenario{Name: name, Settings: settings, Seconds: []float64{}, Logs: []string{}}
}

// Typical is the median of its runs. Of two it is the faster, since what disturbs a run slows it.
func (s *Scenario) Typical() float64 { return stats.LowMedian(s.Seconds) }
