package tuning

import (
	"time"

	"commprof/internal/stats"
)

// Outcomes.
const (
	Gained        = "gain"
	NoGain        = "no_gain"
	NothingToTune = "nothing_to_tune"
	Unfinished    = "unfinished"
)

// ProfileFolder keeps the first run's profile, within a result's Folder.
const ProfileFolder = "profile"

// Result is all that was tried, and what came of it.
type Result struct {
	Outcome   string    `json:"outcome"`
	Why       error     `json:"-"`     // a Reason, or what stopped the bench; may be nil
	Paste     []string  `json:"paste"` // empty unless a gain is confirmed
	Candidate *Scenario `json:"-"`     // that was confirmed or refuted
	Gain      *Gain     `json:"gain"`
	Pairs     []Pair    `json:"pairs"`

	Command       string        `json:"command"`
	Program       string        `json:"program"`
	Library       string        `json:"library"`
	Ranks         int           `json:"ranks"`
	SeenRanks     int           `json:"-"`
	MPIShare      float64       `json:"mpi_share"`
	FirstWall     time.Duration `json:"-"`
	Knobs         []Knob        `json:"-"`
	Scenarios     []*Scenario   `json:"-"` // the default first
	DefaultFault  Fault         `json:"-"`
	Runs          int           `json:"runs"`
	BudgetSeconds float64       `json:"budget_seconds"`
	UsedSeconds   float64       `json:"used_seconds"`
	Folder        string        `json:"folder"`
}

// Reason is why there is nothing to tune, the work was cut short, or no winner is left.
type Reason string

func (r Reason) Error() string { return string(r) }

// The reasons.
const (
	LittleMPI     Reason = "little_mpi"
	NoKnobs       Reason = "no_knobs"
	BudgetTooLow  Reason = "budget_too_low"
	OutOfTime     Reason = "out_of_time"
	DefaultFailed Reason = "default_failed" // by the result's DefaultFault
	BestDropped   Reason = "best_dropped"
	AllDropped    Reason = "all_dropped"
)

// Scenario is a set of values, and how the search's runs went with it.
type Scenario struct {
	Settings Settings  `json:"settings"`
	Seconds  []float64 `json:"seconds"` // from MPI_Init to MPI_Finalize; empty if its turn never came
	Logs     []string  `json:"logs"`

	Choices  []Choice `json:"-"` // none for the default
	Fault    Fault    `json:"-"` // for which it was dropped
	Reorders bool     `json:"-"` // as one of its knobs does
}

// Typical is the median of its runs. Of two it is the faster, since what disturbs a run slows it.
func (s *Scenario) Typical() float64 { return stats.LowMedian(s.Seconds) }

// Fault is what went wrong in a run. Its kind says which fields it has, and the zero value is none.
type Fault struct {
	Kind            FaultKind
	Number          int
	Variable, Value string
	After           time.Duration
	Err             error
}

// FaultKind is the sort of a fault.
type FaultKind int

// The kinds.
const (
	Sound     FaultKind = iota
	Exited              // with the status Number
	Failed              // by Err
	NoProfile           // by Err
	NoInit
	NoFinalize
	NotReached // Variable did not get to the rank Number
	SetBack    // Variable has another Value in the ranks' environment
	Overruled  // or in the library
	Overran    // After its limit, and so was stopped; the search says which of the next two that is
	Hung
	MadeWay // for the confirmation
)

// IsSound reports whether nothing went wrong.
func (f Fault) IsSound() bool { return f.Kind == Sound }
