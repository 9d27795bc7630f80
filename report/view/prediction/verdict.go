package prediction

import (
	"cmp"
	"fmt"
	"math"
	"strings"

	"commprof/analysis/predict"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report/document"
)

func verdict(p *JSON) string {
	predicted, measured := words.Time(p.Predicted), words.Time(p.Measured)
	onlyNetwork := p.Machine.Ideal && p.Machine.CPUSpeed == 1
	saving := stats.ShareOf(p.Measured-p.Predicted, p.Measured)
	saved := document.OnlyIf(hidesSavings(p), "at least ") + words.Percent(saving)
	subject := "it"
	if p.Prefix {
		subject = "the traced part"
	}
	switch {
	case p.Surface != nil:
		return sweepVerdict(p)
	case p.Method == predict.ByBound && onlyNetwork && saving > mostShown:
		return "A faster network could save anything up to nearly all of the time: a bound, as there is no trace to replay."
	case p.Method == predict.ByBound && onlyNetwork:
		return fmt.Sprintf("A faster network could save at most %s: a bound, as there is no trace to replay.", saved)
	case p.Method == predict.ByBound:
		return fmt.Sprintf("%s it would take at least %s: a bound, not a prediction.", setting(p.Machine), predicted)
	case onlyNetwork && hidesSavings(p) && saving < 0.01:
		return "The trace does not show what a faster network would save, as too many calls are not modelled."
	case onlyNetwork && p.Prefix:
		return fmt.Sprintf("An infinitely fast network would save %s of the traced part.", saved)
	case onlyNetwork:
		return fmt.Sprintf("An infinitely fast network would save %s: %s instead of %s.", saved, predicted, measured)
	}
	return fmt.Sprintf("%s %s would take %s, %s.", setting(p.Machine), subject, predicted, against(p.Predicted, p.Measured))
}

func hidesSavings(p *JSON) bool {
	_, share := p.UnmodelledTime()
	return share >= muchUnmodelled
}

func against(seconds, measured float64) string {
	switch ratio := seconds / measured; {
	case measured == 0 || math.Abs(ratio-1) < 0.001:
		return "the same as measured"
	case ratio >= 2:
		return factor(ratio) + " times as long"
	case ratio > 1:
		return words.Percent(ratio-1) + " longer"
	default:
		return words.Percent(1-ratio) + " less"
	}
}

// setting starts a sentence with all that was changed.
func setting(m predict.Machine) string {
	with := words.Listed("and",
		document.OnlyIf(m.Ideal, "an infinitely fast network"),
		document.OnlyIf(!m.Ideal, document.Name(m.Name)),
		document.OnlyIf(m.Latency != "", "latency "+m.Latency),
		document.OnlyIf(m.Bandwidth != "", "bandwidth "+m.Bandwidth),
		document.OnlyIf(m.CPUSpeed != 1, fmt.Sprintf("%gx the CPU speed", m.CPUSpeed)))
	where := document.OnlyIf(m.Placed, "on "+words.Counted(m.Nodes, "node"))
	changes := document.Joined(" ", where, document.OnlyIf(with != "", "with "+with))
	return document.Capitalised(cmp.Or(changes, "on the same machine"))
}

func sweepVerdict(p *JSON) string {
	near := strings.Replace(words.Percent(predict.NearBest), ".0", "", 1)
	switch enough := p.Surface.Enough; {
	case p.Method == predict.ByBound:
		return "These times are lower bounds, not predictions, as there is no trace to replay."
	case enough == nil:
		return fmt.Sprintf("None of these networks comes within %s of an infinitely fast one.", near)
	case p.Surface.Bandwidths[enough[1]] == nil:
		return fmt.Sprintf("None of these finite bandwidths comes within %s of an infinitely fast network.", near)
	default:
		return fmt.Sprintf("A network of %s and %s comes within %s of an infinitely fast one.",
			delay(p.Surface.Latencies[enough[0]]), rate(p.Surface.Bandwidths[enough[1]]), near)
	}
}

// unsaid gives the changes that the verdict leaves out.
func unsaid(p *JSON) string {
	m := p.Machine
	if isSaid := p.Surface == nil && (!m.Ideal || m.CPUSpeed != 1); isSaid || !m.Placed && m.CPUSpeed == 1 {
		return ""
	}
	return setting(predict.Machine{Placed: m.Placed, Nodes: m.Nodes, CPUSpeed: m.CPUSpeed}) + " in all cases. "
}

func lead(p *JSON) string {
	text := unsaid(p)
	if p.Method == predict.ByBound {
		return text + boundLead(p)
	}
	if waiting := stats.ShareOf(p.Predicted-p.Compute, p.Measured); p.Machine.Ideal && waiting >= 0.05 && !hidesSavings(p) {
		text += fmt.Sprintf("No network would remove the %s for which the busiest rank would still be in MPI. ",
			words.Time(p.Predicted-p.Compute))
	}
	if p.Baseline == nil {
		why := p.Caveats.NoBaseline
		canMend := why == predict.NoCalibration || why == predict.CalibrationLacksLevel
		return text + "The replay's error is unknown, as " + document.Sentence(p.NoBaseline) + "." +
			document.OnlyIf(canMend, " See commprof calibrate and --calibration.")
	}
	miss := math.Abs(p.Baseline.Error)
	isWithinError := p.Surface == nil && !p.Machine.Ideal && math.Abs(p.Predicted-p.Measured) <= miss*p.Measured
	return text + "A replay of the machine that it ran on misses the measured time by " + words.Percent(miss) + "." +
		document.OnlyIf(isWithinError, " The predicted change is within that error.")
}

func boundLead(p *JSON) string {
	why := p.Caveats.NoTrace.Failure
	return document.Joined(" ", "A profile has totals, but not the order in which ranks wait for each other.",
		document.OnlyIf(p.Rough > 0,
			"If each rank's own messages held it up in full, it would take roughly "+words.Time(p.Rough)+", and waiting adds to that."),
		document.OnlyIf(why != profile.NeverTraced, document.Capitalised(document.Sentence(p.NoTrace))+"."),
		document.OnlyIf(why != profile.TraceIsEmpty, "For a prediction, run it with --profile-comm=trace, or commprof run --with trace."))
}
