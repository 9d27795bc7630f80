package findings

import (
	"fmt"
	"strings"

	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/profile"
)

// The rules here name what is left when no cause has been found, so a run that is efficient as a whole is spared them.
func (r *run) isEfficient() bool { return r.Efficiency.Parallel >= r.job.HealthyEfficiency }

// longWaits leaves out calls that wait no longer than a message's latency, as jitter and the transfer itself look the same.
func (r *run) longWaits(of kind) filter {
	return ofKind(of).where(func(e entry) bool { return !r.isEfficient() && e.Time.Seconds() > float64(e.Count)*r.latency(e) })
}

// lateSender explains the waiting for messages that is left when the work is even: the ranks take turns.
func lateSender(r *run) *diagnosis {
	lost := r.ledger.takeAll(r.longWaits(peerWait))
	site, each := r.siteOf(lost), words.Time(r.perRank(lost.seconds))
	f := summary.Finding{
		ID: LateSender, Text: fmt.Sprintf("Each rank waited about %s for messages that had not been sent yet%s", each, chieflyIn(site)),
		Evidence: []string{"Uneven totals of work do not explain it: the ranks take turns, or the slowest changes from step to step."},
		Action: forWhoeverCan(site, "try fewer ranks, or the program's load balancing.",
			"send each message as early as its data allows, compute what needs no message, and wait last."),
	}
	if site != nil && strings.HasSuffix(strings.ToLower(site.Call), "send") {
		f.Text = fmt.Sprintf("Each rank waited about %s for a partner that was late to an exchange%s", each, chieflyIn(site))
		f.Evidence = append(f.Evidence, "A large blocking send cannot end until its receiver has come.")
	}
	return r.diagnose(lost, f)
}

func collectiveWait(r *run) *diagnosis {
	lost := r.ledger.takeAll(r.longWaits(groupWait))
	site := r.siteOf(lost)
	f := summary.Finding{
		ID: CollectiveWait, Text: fmt.Sprintf("Each rank waited about %s for the last one to arrive%s", words.Time(r.perRank(lost.seconds)), chieflyIn(site)),
		Evidence: []string{"Uneven totals of work do not explain it, so a different rank is late from step to step."},
		Action: forWhoeverCan(site, "try fewer ranks, or the program's load balancing.",
			"even out the work within each step, or bring the ranks together less often."),
	}
	if site != nil && site.Call == "MPI_Barrier" {
		f.Evidence = append(f.Evidence, "Removing the barrier helps only if nothing else holds the ranks together in each step.")
	}
	return r.diagnose(lost, f)
}

// busyPolling finds tests that nearly all come back empty.
func busyPolling(r *run) *diagnosis {
	const pollsPerMessage, leastEach = 10, 10000
	polls, messages := r.family(profile.FamilyPoll).Count, r.family(profile.FamilySend, profile.FamilyRequest).Count
	if r.isEfficient() || polls < pollsPerMessage*messages+leastEach*uint64(r.Ranks) {
		return nil
	}
	lost := r.ledger.takeAll(ofKind(polling))
	f := summary.Finding{
		ID: BusyPolling, Text: fmt.Sprintf("The ranks asked %s whether something had arrived%s", words.Counted(polls, "time"), chieflyIn(r.siteOf(lost))),
		Evidence: []string{"The run sent " + words.Counted(messages, "message") + " in all."},
		Action: "If there is work between the polls, do more of it between them. If there is none, the ranks are waiting: " +
			"MPI_Wait or MPI_Probe in that place will let this report say for whom.",
	}
	if r.KilledRanks > 0 {
		f.Action = "The run was killed, so first rule out that it polled for something that never came. " + f.Action
	}
	return r.diagnose(lost, f)
}

// largeTransfers is the time that the bytes themselves take.
func largeTransfers(r *run) *diagnosis {
	const leastBytes = 1 << 15
	large := ofKind(transfer).where(func(e entry) bool { return !r.isEfficient() && e.bytes >= leastBytes*float64(e.Count) })
	lost := r.ledger.takeAll(large)
	site := r.siteOf(lost)
	sent := r.family(profile.FamilySend, profile.FamilyRequest, profile.FamilyCollective, profile.FamilyOneSided).BytesSent
	if lost.seconds <= 0 {
		return nil
	}
	return r.diagnose(lost, summary.Finding{
		ID: LargeTransfers, Text: fmt.Sprintf("Each rank sent about %s in %s, which is %s a second%s", words.Bytes(sent/uint64(r.Ranks)),
			words.Time(r.perRank(lost.seconds)), words.Bytes(uint64(min(float64(sent)/lost.seconds, 1e15))), chieflyIn(site)),
		Evidence: []string{"No rank was late for it: the time goes to the bytes themselves."},
		Action: forWhoeverCan(site, "try fewer ranks with more threads each, which have less to exchange.",
			"send only what has changed, in single precision if that will do, or compute while non-blocking calls move the data."),
	})
}
