package summary

import (
	"cmp"
	"fmt"
	"maps"
	"strings"

	"commprof/internal/stats"
	"commprof/profile"
)

// Settings is how the MPI library was set up on the lowest rank.
type Settings struct {
	Transport   string            `json:"transport"` // "ob1 (tcp, vader)", "ucx", "ch4:ofi"; empty if unknown
	EagerLimits map[string]string `json:"eager_limits"`
	Forced      map[string]string `json:"forced_algorithms"`
	Control     map[string]string `json:"control"`     // the other control variables
	Environment map[string]string `json:"environment"` // MPI, UCX and libfabric variables that were set
	Modules     []string          `json:"modules"`
}

// Unset stands for an eager limit that the library chooses itself.
const Unset = "unset"

// Variable is an MPI_T performance variable. The range is of each rank's value: the growth of a counter
// or a timer, the highest reading of a level, or a watermark.
type Variable struct {
	Class string `json:"class"` // counter, timer, level, high_watermark or low_watermark
	Range
	Total       *float64 `json:"total,omitempty"`        // of a counter or a timer, over ranks
	MeanReading *float64 `json:"mean_reading,omitempty"` // of a level
	Ranks       int      `json:"ranks"`
	Reads       uint64   `json:"reads"`
}

func settingsOf(recorded profile.Settings, library string) Settings {
	const modulesVariable = "LOADEDMODULES"
	cloned := func(table map[string]string) map[string]string {
		clone := map[string]string{}
		maps.Copy(clone, table)
		return clone
	}
	settings := Settings{
		Transport: cmp.Or(recorded.Device, openMPITransport(recorded.Components)), EagerLimits: cloned(recorded.EagerLimits),
		Forced: cloned(recorded.Forced), Control: cloned(recorded.Control), Environment: cloned(recorded.Environment),
		Modules: append([]string{}, strings.FieldsFunc(recorded.Environment[modulesVariable], func(r rune) bool { return r == ':' })...),
	}
	delete(settings.Environment, modulesVariable)
	if settings.Forced["coll_tuned_use_dynamic_rules"] == "" {
		// Open MPI then ignores them.
		maps.DeleteFunc(settings.Forced, func(name, _ string) bool { return strings.HasPrefix(name, "coll_tuned_") })
	}
	if strings.HasPrefix(library, "Intel") {
		// Its version names no device, and this is its default.
		fabrics := cmp.Or(recorded.Control["MPIR_CVAR_INTEL_FABRICS"], recorded.Environment["I_MPI_FABRICS"], "shm:ofi")
		settings.Transport = cmp.Or(settings.Transport, fabrics)
	}
	for name, limit := range settings.EagerLimits {
		if limit == "-1" {
			settings.EagerLimits[name] = Unset
		}
	}
	if recorded.UsesUCX() {
		settings.EagerLimits["UCX_RNDV_THRESH"] = cmp.Or(recorded.Environment["UCX_RNDV_THRESH"], Unset)
	}
	return settings
}

// openMPITransport names the messaging layer, and what it can use below it.
func openMPITransport(components []string) string {
	var layers, below []string
	for _, component := range components {
		switch framework, name, _ := strings.Cut(component, "_"); {
		case framework == "pml" && name != "v" && name != "monitoring": // those two only wrap another
			layers = append(layers, name)
		case framework != "pml" && name != "self":
			below = append(below, name)
		}
	}
	if len(below) == 0 {
		return strings.Join(layers, ", ")
	}
	return fmt.Sprintf("%s (%s)", strings.Join(layers, ", "), strings.Join(below, ", "))
}

// variablesOf adds the class to a name that a library gives to several variables.
func variablesOf(recorded []profile.Variable) map[string]Variable {
	named := map[string]int{}
	for _, raw := range recorded {
		named[raw.Name]++
	}
	variables := map[string]Variable{}
	for _, raw := range recorded {
		variable := Variable{Class: raw.Class, Range: rangeOf(raw.Spread), Ranks: raw.Ranks, Reads: raw.Reads}
		switch raw.Class {
		case profile.ClassCounter, profile.ClassTimer:
			variable.Total = &raw.Sum
		case profile.ClassLevel:
			variable.MeanReading = stats.Ratio(raw.ReadSum, float64(raw.Reads))
		}
		if named[raw.Name] > 1 {
			raw.Name += "_" + raw.Class
		}
		variables[raw.Name] = variable
	}
	return variables
}
