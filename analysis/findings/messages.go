package findings

import (
	"fmt"
	"math"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// latency is the most that a call is taken to cost for reasons other than its bytes or a late rank.
func (r *run) latency(e entry) float64 {
	hop := summary.SlowestLink(r.Nodes).Latency
	if isCollective(e) {
		return hop * max(1, math.Log2(float64(max(e.Comm.Size, 2)))/3)
	}
	return hop
}

// tinyMessages finds time that goes to the fixed cost of each message or collective, and not to its bytes.
func tinyMessages(r *run) *diagnosis {
	const leastEach = 1000
	isTiny := func(e entry) bool {
		return e.bytes < r.job.TinyBytes*float64(e.Count) && e.Time.Seconds() <= float64(e.Count)*r.latency(e) &&
			e.Family != profile.FamilyCommunicator && e.Family != profile.FamilyOneSided
	}
	var calls, bytes [2]float64 // of messages and of collectives
	for _, e := range r.ledger {
		if e.kind == transfer && isTiny(e) && (e.SizeClass > 0 && e.Family != profile.FamilyReceive || isCollective(e)) {
			which := map[bool]int{true: 1}[isCollective(e)]
			calls[which], bytes[which] = calls[which]+float64(e.Count+e.Started), bytes[which]+float64(e.Bytes)
		}
	}
	many := func(which int) bool { return calls[which] >= leastEach*float64(r.Ranks) }
	ofMessages := r.ledger.takeAll(exchanges().where(func(e entry) bool { return many(0) && isTiny(e) && !isCollective(e) }))
	ofCollectives := r.ledger.takeAll(exchanges().where(func(e entry) bool { return many(1) && isTiny(e) && isCollective(e) }))
	lost := ofMessages.plus(ofCollectives)
	if lost.seconds <= 0 {
		return nil
	}
	which, noun, inCode := 0, "message", "pack the data for each partner into one message a step."
	if ofCollectives.seconds > ofMessages.seconds {
		which, noun, inCode = 1, "collective", "combine several values in one call, or call it less often."
	}
	site := r.siteOf(lost)
	return r.diagnose(lost, summary.Finding{
		ID: TinyMessages, Text: fmt.Sprintf("Each rank had %s a second, of %s on average%s",
			words.Counted(uint64(calls[which]/r.span()), noun), words.Bytes(uint64(bytes[which]/calls[which])), chieflyIn(site)),
		Evidence: []string{"At that size the time goes to each call's fixed cost, so more bandwidth would not help."},
		Action:   forWhoeverCan(site, "try fewer ranks, each with more work.", inCode),
	})
}

// unexpectedQueue finds a rank that searches a long list of early messages at each receive, while the others wait for it.
func unexpectedQueue(r *run) *diagnosis {
	const secondsPerEntry = 50e-9 // a miss in the cache
	var queue profile.Variable
	for _, variable := range r.measured.Variables {
		if variable.IsUnexpectedQueue() && variable.Max > queue.Max {
			queue = variable
		}
	}
	if queue.Max < r.job.QueueLength || queue.MaxRank < 0 || queue.MaxRank >= r.Ranks {
		return nil
	}
	receives := r.totalsOf(profile.FamilyReceive, profile.FamilyPoll)[queue.MaxRank]
	searching := min(receives.Time.Seconds(), float64(receives.Count)*queue.Max/2*secondsPerEntry)
	lost := r.ledger.take(searching, ofKind(peerWait, transfer, polling).where(func(e entry) bool {
		return e.Family == profile.FamilyReceive || e.Family == profile.FamilyPoll
	}))
	site := r.siteOf(lost)
	d := r.diagnose(lost.plus(r.ledger.take(lost.seconds*float64(r.Ranks-1), waiting())), summary.Finding{
		ID: UnexpectedQueue, Text: fmt.Sprintf("Up to %s reached rank %d before it asked for them. Searching them took up to %s%s",
			words.Counted(uint64(queue.Max), "message"), queue.MaxRank, words.Time(searching), chieflyIn(site)),
		Evidence: []string{"Each is held in memory until it is received. The count is MPI_T's " + queue.Name + "."},
		Action:   "Post the receives before the sends begin, take the messages in the order that they were sent, or send fewer and larger ones.",
	})
	d.Site = site
	return d
}
