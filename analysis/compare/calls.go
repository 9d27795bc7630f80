package compare

import (
	"cmp"
	"math"
	"slices"

	"commprof/profile"
)

// CallChange is the evidence for CallCount, MessageSize and CallSpeed, from the site that changed most.
type CallChange struct {
	Measure      Measure
	Went         Pair[float64] // in that measure
	Calls        Pair[float64] // of a rank
	PointToPoint bool
	Waiting      bool // the change left the fastest calls as they were
	Killed       bool // ranks were, in either job
}

// Measure is what shows a change in calls.
type Measure string

// The measures.
const (
	CallsOfRank    Measure = "calls-of-rank"
	MessagesOfRank Measure = "messages-of-rank" // in the whole run
	BytesOfCall    Measure = "bytes-of-call"
	BytesOfMessage Measure = "bytes-of-message" // the whole run's mean
	SecondsOfCall  Measure = "seconds-of-call"
	SecondsOfRank  Measure = "seconds-of-rank"
	SecondsToEnd   Measure = "seconds-to-end" // the wait for the last rank to end
)

func (c CallChange) cause() Cause {
	switch c.Measure {
	case CallsOfRank, MessagesOfRank:
		return CallCount
	case BytesOfCall, BytesOfMessage:
		return MessageSize
	default:
		return CallSpeed
	}
}

func (s site) growth() float64 { return s.costs.B.own() - s.costs.A.own() }

// callParts has one part for each cause in each function. There, point-to-point calls go together, as they are steps of one exchange.
func (m match) callParts(p Program) (parts []Part) {
	type key struct {
		cause          Cause
		function, call string
	}
	index := map[key]int{}
	largestFirst := func(a, b site) int { return cmp.Compare(math.Abs(b.growth()), math.Abs(a.growth())) }
	for _, s := range slices.SortedStableFunc(slices.Values(m.sites), largestFirst) {
		change := m.changeAt(s, p)
		k := key{change.cause(), s.shown().Function, s.call}
		if change.PointToPoint {
			k.call = ""
		}
		if _, found := index[k]; !found {
			index[k], parts = len(parts), append(parts, m.callPart(s, change))
		}
		parts[index[k]].Seconds += s.growth()
	}
	return parts
}

func (m match) callPart(lead site, change CallChange) Part {
	part := Part{Cause: change.cause(), Suspects: m.suspects(OfRanks, OfArguments, OfBuild)}
	if part.locate(lead); part.Cause == CallSpeed {
		part.Suspects = m.suspects(OfRanks, OfLibrary, OfSetting, OfContention, OfNodes, OfCPUs, OfModules, OfArguments, OfBuild)
		change.Waiting = Growth(Both(lead.costs, func(c cost) float64 { return c.waiting - c.forLoad }))/lead.growth() > 0.9
	}
	if change.Killed = m.typical.A.KilledRanks+m.typical.B.KilledRanks > 0; change.Killed && change.Measure == SecondsToEnd {
		part.Call, part.Suspects = "", nil // a rank that was killed did not wait in MPI_Finalize
	}
	part.Evidence = change
	return part
}

// changeAt asks whether what a site does has changed enough to explain its time. Counts and bytes have no noise.
func (m match) changeAt(s site, p Program) CallChange {
	perRank := func(a, b float64) Pair[float64] { return Pair[float64]{m.typical.A.perRank(a), m.typical.B.perRank(b)} }
	explains := func(amount Pair[float64]) bool {
		doubled := max(amount.A, amount.B) >= 2*min(amount.A, amount.B)
		return Growth(amount)*s.growth() > 0 && (doubled || s.costs.A.own()*Growth(amount)/amount.A/s.growth() > 1.0/3)
	}
	each := func(total, count Pair[float64]) Pair[float64] {
		if count.A == 0 || count.B == 0 {
			return Pair[float64]{}
		}
		return Pair[float64]{total.A / count.A, total.B / count.B}
	}
	calls, bytes := perRank(s.costs.A.count, s.costs.B.count), perRank(s.costs.A.bytes, s.costs.B.bytes)
	messages := perRank(float64(p.Traffic.A.Messages), float64(p.Traffic.B.Messages))
	messageSize := each(perRank(float64(p.Traffic.A.Bytes), float64(p.Traffic.B.Bytes)), messages)
	c := CallChange{Calls: calls, PointToPoint: profile.IsPointToPoint(s.family)}
	// A receive or a wait has no bytes of its own, and a poll's count only measures its time.
	goesByTraffic := c.PointToPoint && bytes == Pair[float64]{}
	switch time := Both(s.costs, cost.own); {
	case s.family == profile.FamilyLifecycle:
		c.Measure, c.Went = SecondsToEnd, time
	case (s.family != profile.FamilyPoll || s.isLone()) && explains(calls):
		c.Measure, c.Went = CallsOfRank, calls
	case explains(each(bytes, calls)):
		c.Measure, c.Went = BytesOfCall, each(bytes, calls)
	case goesByTraffic && explains(messages):
		c.Measure, c.Went = MessagesOfRank, messages
	case goesByTraffic && explains(messageSize):
		c.Measure, c.Went = BytesOfMessage, messageSize
	case s.family == profile.FamilyPoll || calls.A == 0 || calls.B == 0:
		c.Measure, c.Went = SecondsOfRank, time
	default:
		c.Measure, c.Went = SecondsOfCall, each(time, calls)
	}
	return c
}
