package compare

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"commprof/internal/words"
	"commprof/profile"
)

func (s site) growth() float64 { return s.costs.B.own() - s.costs.A.own() }

// onlyWaits reports whether the site's growth left its fastest calls as they were.
func (s site) onlyWaits() bool {
	return Growth(both(s.costs, func(c cost) float64 { return c.waiting - c.forLoad }))/s.growth() > 0.9
}

func (s site) isPointToPoint() bool {
	return slices.Contains([]string{profile.FamilySend, profile.FamilyReceive, profile.FamilyWait, profile.FamilyPoll, profile.FamilyRequest}, s.family)
}

// callParts has one part for each cause in each function. There, point-to-point calls go together, as they are steps of one exchange.
func (m match) callParts(p Program) (parts []Part) {
	type key struct {
		cause          Cause
		function, call string
	}
	sites := slices.SortedStableFunc(slices.Values(m.sites), func(a, b site) int { return cmp.Compare(math.Abs(b.growth()), math.Abs(a.growth())) })
	type gathered struct {
		cause    Cause
		evidence string
		lead     site
		seconds  float64
	}
	var all []gathered
	index := map[key]int{}
	for _, s := range sites {
		cause, evidence := m.causeAt(s, p)
		k := key{cause, s.shown().Function, s.call}
		if s.isPointToPoint() {
			k.call = ""
		}
		if _, found := index[k]; !found {
			index[k], all = len(all), append(all, gathered{cause: cause, evidence: evidence, lead: s})
		}
		all[index[k]].seconds += s.growth()
	}
	for _, g := range all {
		noun := "calls"
		if g.lead.isPointToPoint() {
			noun = "messages"
		}
		var part Part
		switch g.cause {
		case CallCount:
			part = partOf(g.cause, g.seconds, "More "+noun, "Fewer "+noun)
			part.Suspects = suspects(p.Changes, OfRanks, OfArguments, OfBuild)
		case MessageSize:
			part = partOf(g.cause, g.seconds, "Larger messages", "Smaller messages")
			part.Suspects = suspects(p.Changes, OfRanks, OfArguments, OfBuild)
		default:
			part = partOf(g.cause, g.seconds, "Slower calls", "Faster calls")
			part.Suspects = suspects(p.Changes, OfRanks, OfLibrary, OfSetting, OfContention, OfNodes, OfCPUs, OfModules, OfArguments, OfBuild)
		}
		part.locate(g.lead)
		part.Text = g.lead.described() + ": " + g.evidence
		switch killed, waits := m.typical.A.KilledRanks+m.typical.B.KilledRanks > 0, g.cause == CallSpeed && g.lead.onlyWaits(); {
		case killed && g.lead.family == profile.FamilyLifecycle:
			part.Title, part.Text, part.Call, part.Suspects = "Uneven ends", "Ranks were killed, and "+g.evidence, "", nil
		case killed && waits:
			part.Text += " The change looks like waiting, perhaps for a rank that had died."
		case waits:
			part.Text += " The change looks like waiting, as for ranks that take turns to be late, or a busy network."
		}
		parts = append(parts, part)
	}
	return parts
}

// causeAt asks whether what a site does has changed enough to explain its time. Counts and bytes have no noise.
func (m match) causeAt(s site, p Program) (Cause, string) {
	perRank := func(a, b float64) Pair[float64] { return Pair[float64]{m.typical.A.perRank(a), m.typical.B.perRank(b)} }
	explains := func(amount Pair[float64]) bool {
		if Growth(amount)*s.growth() <= 0 {
			return false
		}
		return max(amount.A, amount.B) >= 2*min(amount.A, amount.B) || s.costs.A.own()*Growth(amount)/amount.A/s.growth() > 1.0/3
	}
	each := func(total, count Pair[float64]) Pair[float64] {
		if count.A == 0 || count.B == 0 {
			return Pair[float64]{}
		}
		return Pair[float64]{total.A / count.A, total.B / count.B}
	}
	size := func(bytes float64) string { return words.Bytes(uint64(math.Round(bytes))) }
	calls, bytes := perRank(s.costs.A.count, s.costs.B.count), perRank(s.costs.A.bytes, s.costs.B.bytes)
	messages := perRank(float64(p.Traffic.A.Messages), float64(p.Traffic.B.Messages))
	messageSize := each(perRank(float64(p.Traffic.A.Bytes), float64(p.Traffic.B.Bytes)), messages)
	// A receive or a wait has no bytes of its own, and a poll's count only measures its time.
	goesByTraffic := s.isPointToPoint() && bytes == Pair[float64]{}
	switch time := both(s.costs, cost.own); {
	case s.family == profile.FamilyLifecycle:
		return CallSpeed, "the wait for the last rank to end went " + fromTo(time, words.Time) + "."
	case (s.family != profile.FamilyPoll || s.onlyInA() || s.onlyInB()) && explains(calls):
		return CallCount, "a rank's calls went " + fromTo(calls, amount) + "."
	case explains(each(bytes, calls)):
		return MessageSize, "the bytes of a call went " + fromTo(each(bytes, calls), size) + "."
	case goesByTraffic && explains(messages):
		return CallCount, "a rank's messages, in the whole run, went " + fromTo(messages, amount) + "."
	case goesByTraffic && explains(messageSize):
		return MessageSize, "the mean message of the whole run went " + fromTo(messageSize, size) + "."
	case s.family == profile.FamilyPoll || calls.A == 0 || calls.B == 0:
		return CallSpeed, "a rank's time in it went " + fromTo(time, words.Time) + "."
	case amount(calls.A) == amount(calls.B):
		return CallSpeed, fmt.Sprintf("the same number of calls, and the time of each went %s.", fromTo(each(time, calls), words.Time))
	default:
		return CallSpeed, fmt.Sprintf("the time of each call went %s, and a rank's calls %s.", fromTo(each(time, calls), words.Time), fromTo(calls, amount))
	}
}

func amount(count float64) string {
	if count < 10 {
		return fmt.Sprintf("%.2g", count)
	}
	return words.Grouped(uint64(math.Round(count)))
}
