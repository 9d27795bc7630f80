package scale

import (
	"cmp"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"

	"commprof/analysis/scaling"
	"commprof/internal/words"
	"commprof/report/document"
)

// exactly writes a parameter's value, which a user may type again.
func exactly(value float64) string {
	if value == math.Trunc(value) && value >= 0 && value < 1e12 {
		return words.Grouped(uint64(value))
	}
	return strconv.FormatFloat(value, 'g', 6, 64)
}

// roughly writes an estimate of a parameter's value.
func roughly(value float64) string {
	if value < 1e4 && value == math.Trunc(value) {
		return exactly(value)
	}
	return exactly(scaling.Significant(value, 3))
}

// About names an estimate of the main parameter.
func (b builder) About(value float64) string { return setting(b.Over, roughly(value)) }

// setting gives "64 ranks", "size 1,000" or "p = 64".
func setting(name, value string) string {
	switch {
	case name == scaling.Ranks && value == "1":
		return "1 rank"
	case name == scaling.Ranks:
		return value + " ranks"
	case name == scaling.Size:
		return "size " + value
	default:
		return document.Name(name) + " = " + value
	}
}

// Run names a place by the parameters that vary.
func (b builder) Run(place map[string]float64) string {
	var settings []string
	for _, parameter := range b.Parameters {
		if parameter.Role != scaling.Fixed {
			settings = append(settings, setting(parameter.Name, exactly(place[parameter.Name])))
		}
	}
	return strings.Join(settings, " and ")
}

// amount returns how a metric is written. Only a profile's time is known to be in seconds.
func (b builder) amount(metric string) func(float64) string {
	switch {
	case metric == scaling.Time && b.Program != "":
		return words.Time
	case metric == scaling.BytesSent:
		return words.FloatSize
	default:
		return words.Quantity
	}
}

func interval(estimate scaling.Estimate, format func(float64) string) string {
	if low, high := format(estimate.Low), format(estimate.High); low != high {
		return low + " to " + high
	}
	return ""
}

// efficiency may pass 100%, and needs no fine print near it.
func efficiency(share float64) string {
	if share > 0.1 {
		return fmt.Sprintf("%.0f%%", 100*share)
	}
	return words.Percent(share)
}

// callpath writes a site as a report does, but without the namespace that all of a program's functions share.
func callpath(path string) string {
	if call, place := scaling.CallOf(path); place != "" {
		return document.Name(call + " at " + regexp.MustCompile(`(^| )(?:\w+::)+(\w+::~?\w+)$`).ReplaceAllString(place, "$1$2"))
	}
	if path == scaling.DefaultCallpath {
		return "all"
	}
	return document.Name(path)
}

func metricName(metric string) string {
	known := map[string]string{scaling.DefaultMetric: "value", scaling.Count: "calls", scaling.BytesSent: "bytes sent"}
	return cmp.Or(known[metric], document.Name(metric))
}

func listed(values []float64) string {
	const most = 12
	if len(values) > most {
		return fmt.Sprintf("%d values from %s to %s", len(values), exactly(values[0]), exactly(values[len(values)-1]))
	}
	separator := ", "
	if values[len(values)-1] >= 1000 {
		separator = "; "
	}
	return strings.Join(document.Each(values, exactly), separator)
}
