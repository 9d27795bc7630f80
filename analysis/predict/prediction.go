package predict

import (
	"cmp"
	"time"

	"commprof/analysis/machine"
	"commprof/internal/stats"
	"commprof/internal/units"
	"commprof/profile"
)

// Prediction answers a Question. Its times are the longest rank's, from MPI_Init's return to MPI_Finalize's entry.
type Prediction struct {
	Program   string  `json:"program"`
	Ranks     int     `json:"ranks"`
	Nodes     int     `json:"nodes"` // that it ran on
	Measured  float64 `json:"measured_seconds"`
	Predicted float64 `json:"predicted_seconds"`
	Compute   float64 `json:"compute_seconds"` // the most that any rank would spend outside MPI
	Method    string  `json:"method"`
	Machine   Machine `json:"machine"`

	Baseline *Baseline `json:"baseline"`
	Rough    float64   `json:"rough_seconds,omitempty"` // beside a bound: if each rank's own messages held it up in full

	Prefix     bool         `json:"prefix"` // all times but Run cover only the run's start
	Run        float64      `json:"run_seconds"`
	Unmodelled []Unmodelled `json:"unmodelled"`
	Surface    *Surface     `json:"surface,omitempty"`

	Alternatives []*Alternative `json:"-"`
	Caveats      `json:"-"`
}

// The methods.
const (
	ByReplay = "replay"
	ByBound  = "lower bound"
)

// Caveats are what a reader should know beside the figures. The view words them.
type Caveats struct {
	NoTrace    profile.ReplayFailure // why there is only a bound
	NoBaseline NoBaseline
	Lacking    machine.MissingLevel // with CalibrationLacksLevel

	Split         bool      // the ranks of one node were put on two, as the model has only a network
	NetworkUnused bool      // all ranks are on one node of a model that has a network
	EagerLimit    uint64    // to which the replay had to raise the model's
	Libraries     [2]string // the calibration's and the job's, if they differ
	QueuedShare   float64   // the most of its time for which a rank waited for a core, if that is much
	Unfinished    bool      // a bound is of a run that did not reach MPI_Finalize
	NCCL          bool
}

// NoBaseline says why a prediction has no Baseline.
type NoBaseline int

// The reasons. 0 goes with a Baseline.
const (
	NoCalibration NoBaseline = iota + 1
	CalibrationLacksLevel
	TraceDropped // the answer is the replay that was made when the job ended
	OnlyABound
)

// UnmodelledTime gives the seconds of the calls that kept their measured time, and their share of all ranks' time.
func (p *Prediction) UnmodelledTime() (seconds, share float64) {
	for _, call := range p.Unmodelled {
		seconds += call.Seconds
	}
	return seconds, stats.ShareOf(seconds, p.Measured*float64(p.Ranks))
}

// Machine is what was predicted for.
type Machine struct {
	Name        string    `json:"name,omitempty"`
	Description string    `json:"description,omitempty"`
	Calibrated  time.Time `json:"calibrated,omitzero"`
	Ideal       bool      `json:"ideal"`
	Latency     string    `json:"latency,omitempty"` // as asked for, as is the next
	Bandwidth   string    `json:"bandwidth,omitempty"`
	CPUSpeed    float64   `json:"cpu_speed"`
	Nodes       int       `json:"nodes"`
	Placed      bool      `json:"placed"` // the ranks are not where they ran
	Levels      []Level   `json:"levels"` // that the ranks use
}

// Level sums up a machine.Level.
type Level struct {
	Name      string   `json:"level"`
	Latency   float64  `json:"latency_seconds"`
	Bandwidth *float64 `json:"bytes_per_second"` // null if infinite
	Source    string   `json:"source"`
}

// Baseline is the replay of the machine that the job ran on.
type Baseline struct {
	Seconds    float64   `json:"replayed_seconds"`
	Error      float64   `json:"error"` // as a share of the measured time; negative if the replay is faster
	Calibrated time.Time `json:"calibrated,omitzero"`
}

// Unmodelled is a function whose calls kept their measured time, summed over ranks.
type Unmodelled struct {
	Call    string  `json:"call"`
	Count   uint64  `json:"count"`
	Seconds float64 `json:"seconds"`
}

// Alternative is another network, for a question that named none.
type Alternative struct {
	Change    Change
	Preset    string // its name, with ToPreset
	Predicted float64
}

// Change is how an Alternative differs from the calibration.
type Change int

// The changes.
const (
	HalfLatency Change = iota
	TwiceBandwidth
	ToPreset
)

// Surface is a sweep. Both axes go from the best to the worst.
type Surface struct {
	Latencies  []float64   `json:"latency_seconds"`
	Bandwidths []*float64  `json:"bytes_per_second"`  // null if infinite
	Predicted  [][]float64 `json:"predicted_seconds"` // by latency, then bandwidth
	Enough     *[2]int     `json:"enough"`            // the poorest network that is NearBest, as two indices
}

// NearBest is the share by which a time may exceed that of an ideal network, and still count as good.
const NearBest = 0.05

func finite(rate units.Rate) *float64 {
	if rate == 0 {
		return nil
	}
	return new(float64(rate))
}

func (t target) describe(placed *machine.Layout) Machine {
	m := Machine{
		Name: t.Name, Description: t.Description, Calibrated: t.Calibration.Date,
		CPUSpeed: cmp.Or(t.CPUSpeed, 1), Nodes: placed.Counts[machine.BetweenNodes], Levels: []Level{},
	}
	for i, level := range t.Levels() {
		if placed.Uses(i) {
			m.Levels = append(m.Levels, Level{machine.LevelNames()[i], level.OneWay(0).Seconds(), finite(bandwidthOf(level)), t.sources[i]})
		}
	}
	return m
}
