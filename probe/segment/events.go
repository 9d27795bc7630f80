package segment

import (
	"math"
	"strconv"
	"strings"
	"time"

	"commprof/profile"
	"commprof/profile/reason"
)

// What it takes to tell an event's rate in MPI from the sampled calls, unless they are most of the time in MPI.
const (
	leastSampledCalls = 8
	leastSampledTime  = 50 * time.Microsecond
)

// scaled makes up for the time in which a multiplexed counter was not counting.
func (c Count) scaled() (value float64, counted bool) {
	if c.Running >= c.Enabled {
		return float64(c.Value), true
	}
	return float64(c.Value) * float64(c.Enabled) / float64(c.Running), c.Running > 0
}

func (e *Event) counts(over *Stretches) []Count {
	first := min(e.First, MaxCounters)
	return over.Counts[first:min(first+min(e.Terms, MaxCounters), MaxCounters)]
}

// value works out the event from its counters. It fails if one never ran, or the derivation is unknown.
func (e *Event) value(over *Stretches) (float64, bool) {
	var terms []float64
	for _, count := range e.counts(over) {
		term, counted := count.scaled()
		if !counted {
			return 0, false
		}
		terms = append(terms, term)
	}
	value, ok := derive(text(e.Derivation[:]), text(e.Postfix[:]), terms)
	return max(0, value), ok && isSane(value)
}

// isSane refuses what a damaged segment could hold, and JSON or a sum could not.
func isSane(value float64) bool { return math.Abs(value) < 1e30 }

func derive(derivation, postfix string, terms []float64) (float64, bool) {
	if len(terms) == 0 {
		return 0, false
	}
	rest := 0.0
	for _, term := range terms[1:] {
		rest += term
	}
	switch derivation {
	case "", "NOT_DERIVED", "DERIVED_CMPD":
		return terms[0], true
	case "DERIVED_ADD":
		return terms[0] + rest, true
	case "DERIVED_SUB":
		return terms[0] - rest, true
	case "DERIVED_POSTFIX", "DERIVED_INFIX": // PAPI keeps both as postfix
		return evaluate(postfix, terms)
	default:
		return 0, false
	}
}

// evaluate reads PAPI's formulas, such as "N0|N1|4|*|+|". A ratio is refused, as it cannot be summed over ranks.
func evaluate(postfix string, terms []float64) (float64, bool) {
	type operand struct {
		value   float64
		counted bool // it holds a term
	}
	var stack []operand
	for token := range strings.FieldsFuncSeq(postfix, func(r rune) bool { return r == '|' }) {
		index, isTerm := strings.CutPrefix(token, "N")
		number, err := strconv.ParseUint(index, 10, 32)
		top := len(stack) - 1
		switch {
		case err == nil && isTerm && number < uint64(len(terms)):
			stack = append(stack, operand{terms[number], true})
			continue
		case err == nil && !isTerm:
			stack = append(stack, operand{float64(number), false})
			continue
		case top < 1:
			return 0, false
		case token == "+":
			stack[top-1].value += stack[top].value
		case token == "-":
			stack[top-1].value -= stack[top].value
		case token == "*":
			stack[top-1].value *= stack[top].value
		case token == "/" && !stack[top].counted:
			stack[top-1].value /= stack[top].value
		default:
			return 0, false
		}
		stack[top-1].counted = stack[top-1].counted || stack[top].counted
		stack = stack[:top]
	}
	if len(stack) != 1 {
		return 0, false
	}
	return stack[0].value, true
}

// inMPI estimates the part of an event that fell in MPI calls, from those that were read around.
func (d *Decoder) inMPI(event *Event) (float64, bool) {
	sampled, all := float64(d.SampledCalls.Ticks), float64(d.Header.disjointTicks())
	for _, thread := range d.threads() {
		if d.Header.ThreadsOverlap == 0 {
			all += float64(thread.Ticks)
		}
		all = min(max(all, float64(thread.Ticks)), float64(d.Counted.Ticks))
	}
	negligible := all <= float64(d.Counted.Ticks)/200
	enough := sampled >= all/2 || d.SampledCalls.Number >= leastSampledCalls && d.duration(d.SampledCalls.Ticks) >= leastSampledTime
	if value, ok := event.value(&d.SampledCalls); ok && enough && sampled > 0 {
		return value * max(1, all/sampled), true
	}
	return 0, negligible
}

func (d *Decoder) readEvents(rank *profile.Rank) {
	if d.Counted.Number == 0 || d.barelyRead || d.lacks(reason.EventsInUse, reason.EventsClosed) {
		return
	}
	if d.Header.Uses&UsesOneThreadCounters != 0 && otherThreadsWorked(rank.Usage) {
		d.gap(reason.EventsOfOneThread, "")
	}
	seconds := d.duration(d.Counted.Ticks).Seconds()
	for i := range d.Events {
		raw := &d.Events[i]
		name := text(raw.Name[:])
		if name == "" {
			break
		}
		total, ok := raw.value(&d.Counted)
		if !ok {
			d.uncounted(raw)
			continue
		}
		event := profile.Event{Name: name, Spread: profile.SpreadOf(rank.Rank, total), Counted: 1, Seconds: seconds}
		for _, count := range raw.counts(&d.Counted) {
			if count.Running < count.Enabled {
				event.Counted = min(event.Counted, float64(count.Running)/float64(count.Enabled))
			}
		}
		if inside, ok := d.inMPI(raw); ok {
			event.Outside, event.OutsideRanks = max(0, total-inside), 1
		}
		if profile.MeaningOf(name) == profile.Instructions {
			rank.Instructions = event.Outside
		}
		d.world.Events = append(d.world.Events, event)
		d.readRegionEvents(raw, name)
	}
}

func (d *Decoder) uncounted(event *Event) {
	why := reason.EventIsRatio
	for _, count := range event.counts(&d.Counted) {
		if _, counted := count.scaled(); !counted {
			why = reason.EventNeverCounted
		}
	}
	d.gap(why, text(event.Name[:]))
}
