package profile

import (
	"slices"
	"strings"
)

// Settings is how the MPI library was set up on a world's lowest rank. All but Device goes by an allow-list.
type Settings struct {
	Device      string            `json:"device,omitempty"`     // MPICH's, such as "ch4:ofi"
	Components  []string          `json:"components,omitempty"` // Open MPI's that are in use, such as "btl_tcp"
	EagerLimits map[string]string `json:"eager_limits,omitempty"`
	Forced      map[string]string `json:"forced,omitempty"`  // collective algorithms
	Control     map[string]string `json:"control,omitempty"` // other MPI_T control variables
	Environment map[string]string `json:"environment,omitempty"`
}

// Has reports whether one of Open MPI's components is in use.
func (s Settings) Has(component string) bool { return slices.Contains(s.Components, component) }

// UsesUCX reports whether messages go through UCX.
func (s Settings) UsesUCX() bool { return s.Has("pml_ucx") || strings.Contains(s.Device, "ucx") }

// YieldsWhenIdle reports whether waiting ranks keep offering their CPUs to the kernel, as Open MPI's do when oversubscribed.
func (s Settings) YieldsWhenIdle() bool { return s.Control["mpi_yield_when_idle"] == "true" }

// Classes of MPI_T performance variables, folded by how they are summarised.
const (
	ClassCounter       = "counter" // grows; its value is the growth over the run, as is a timer's
	ClassTimer         = "timer"
	ClassLevel         = "level" // rises and falls; its value is the highest that was read
	ClassHighWatermark = "high_watermark"
	ClassLowWatermark  = "low_watermark"
)

// Spread summarises one value from each of several ranks.
type Spread struct {
	Ranks   int     `json:"ranks"`
	Sum     float64 `json:"sum"`
	Min     float64 `json:"min"`
	Max     float64 `json:"max"`
	MaxRank int     `json:"max_rank"`
}

// SpreadOf returns the spread of one rank's value.
func SpreadOf(rank int, value float64) Spread { return Spread{1, value, value, value, rank} }

// Add takes in other ranks.
func (s *Spread) Add(other Spread) {
	if s.Ranks == 0 || other.Max > s.Max {
		s.Max, s.MaxRank = other.Max, other.MaxRank
	}
	if s.Ranks == 0 || other.Min < s.Min {
		s.Min = other.Min
	}
	s.Ranks, s.Sum = s.Ranks+other.Ranks, s.Sum+other.Sum
}

// Variable is an MPI_T performance variable. One with a value for each peer is summed over them.
type Variable struct {
	Name  string `json:"name"`
	Class string `json:"class"`
	Spread
	Reads   uint64  `json:"reads"`
	ReadSum float64 `json:"read_sum,omitempty"` // of a level's readings
}

// IsUnexpectedQueue reports whether it counts the messages that came before their receives.
func (v Variable) IsUnexpectedQueue() bool {
	return strings.Contains(v.Name, "unexpected") && strings.HasSuffix(v.Name, "length")
}

// Event is a processor or kernel event, counted over all of each rank's threads.
type Event struct {
	Name string `json:"name"`
	Spread
	Seconds      float64 `json:"seconds"`                 // for which it was read, summed over ranks
	Counted      float64 `json:"counted"`                 // the least share of the time that it had a counter; below 1 it is scaled up
	Outside      float64 `json:"outside,omitempty"`       // an estimate of the part outside MPI
	OutsideRanks int     `json:"outside_ranks,omitempty"` // those that had samples enough for it
}

// Meaning is what an event counts, for those that rates are derived from.
type Meaning int

// The meanings.
const (
	OtherEvent Meaning = iota
	Cycles
	Instructions
	Flops
	DoubleFlops
	LastLevelMisses
)

// MeaningOf knows PAPI's names and the kernel's.
func MeaningOf(event string) Meaning {
	return map[string]Meaning{
		"PAPI_TOT_CYC": Cycles, "PERF::CYCLES": Cycles, "PAPI_TOT_INS": Instructions, "PERF::INSTRUCTIONS": Instructions,
		"PAPI_FP_OPS": Flops, "PAPI_DP_OPS": DoubleFlops, "PAPI_L3_TCM": LastLevelMisses, "PERF::CACHE-MISSES": LastLevelMisses,
	}[strings.ToUpper(event)]
}

// LibraryName cuts a version string down to "Open MPI v4.1.4", "MPICH 4.0.2" or "Cray MPICH 8.1.28.2".
func LibraryName(version string) string {
	if _, rest, isCray := strings.Cut(version, "CRAY MPICH version "); isCray {
		number, _, _ := strings.Cut(rest, " ")
		return "Cray MPICH " + number
	}
	name, _, _ := strings.Cut(version, ",")
	return strings.Join(strings.Fields(strings.NewReplacer("Version", "", ":", "").Replace(name)), " ")
}
