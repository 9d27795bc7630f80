package report_test

import (
	"math"
	"slices"
	"testing"
	"time"

	"commprof/analysis"
	"commprof/analysis/ledger"
	"commprof/analysis/replay"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/report"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

// relay takes 100 s. One rank computes for 60 and sends, which takes 4. The other waits for that, and computes for 36.
func relay() (sender, receiver []trace.Event) {
	at := func(call, family string, line int) *trace.Place {
		return &trace.Place{Call: call, Family: family, Site: profile.Site{Function: "pass<T>", File: "relay.c", Line: line}}
	}
	return []trace.Event{
			{Place: at("MPI_Send", profile.FamilySend, 7), Compute: 60 * time.Second,
				Time: 4 * time.Second, Actions: []trace.Action{{Kind: trace.Send, Peer: 1, Sent: 8}}},
			synthetic.Finalize(36 * time.Second / 2),
		}, []trace.Event{
			{Place: at("MPI_Recv", profile.FamilyReceive, 9), Time: 64 * time.Second,
				Actions: []trace.Action{{Kind: trace.Receive, Peer: 0}}},
			synthetic.Finalize(36 * time.Second),
		}
}

func tracedReport(t *testing.T, ranks ...[]trace.Event) *summary.Report {
	t.Helper()
	p := &profile.Profile{
		Steps: []profile.Step{{ID: "run", Ended: true, Options: "trace"}}, Worlds: []*profile.World{synthetic.Traced(ranks...)},
	}
	if err := replay.Annotate(t.Context(), p); err != nil {
		t.Fatal(err)
	}
	return analysis.Of(p, config.DefaultAdvice())
}

func TestATracedRun(t *testing.T) {
	sender, receiver := relay()
	figures := tracedReport(t, sender, receiver)
	for _, text := range slices.Concat(shortForms(t, figures), longForms(t, figures)) {
		rig.CheckContains(t, text, "An infinitely fast network would save 4.00 s of the 100 s that it ran.",
			"The waiting is from the trace.",
			"serialisation 81% and transfer 96% efficient", "the critical path is 60% computing before MPI_Send at relay.c:7")
		checkLacks(t, text, "to find out", "none was replayed")
	}
	for _, text := range longForms(t, figures) {
		rig.CheckContains(t, text, "The ranks waited for each other for 33% of their time.",
			"late sender", "96% is computing and 4.0% is in MPI")
	}
	scores := rig.ParseReport(t, render(t, figures, report.JSON)).Worlds[0].Efficiency
	if math.Abs(*scores.Serialisation**scores.Transfer-scores.Communication) > 1e-6 {
		t.Errorf("%v times %v is not %v", *scores.Serialisation, *scores.Transfer, scores.Communication)
	}
}

func TestATraceThatFallsShortSaysSo(t *testing.T) {
	sender, receiver := relay()
	write := trace.Event{Place: &trace.Place{Call: "MPI_File_write", Family: profile.FamilyIO}, Time: 50 * time.Second}
	for want, ranks := range map[string][][]trace.Event{
		"the trace reached its size limit":                           {sender[:1], receiver[:1]},
		"calls that cannot be modelled, chiefly MPI_File_write":      {sender, slices.Insert(slices.Clone(receiver), 1, write)},
		"The trace does not show what a faster network would save: ": {sender[1:], receiver},
	} {
		figures := tracedReport(t, ranks...)
		for _, text := range shortForms(t, figures) {
			rig.CheckContains(t, text, want)
		}
		if again := rig.ParseReport(t, render(t, figures, report.JSON)); again.Worlds[0].Trace.End == "" {
			t.Errorf("%s: %+v", want, again.Worlds[0].Trace)
		}
	}
}

func TestATraceOfTheStartLeavesTheEstimate(t *testing.T) {
	sender, receiver := relay()
	figures := tracedReport(t, sender[:1], receiver[:1])
	for _, text := range longForms(t, figures) {
		rig.CheckContains(t, text, "So the split and the figures marked ~ use")
	}
}

func TestOnlyAJobThatCommunicatesMuchIsToldOfTraces(t *testing.T) {
	const hint = "--profile-comm=trace"
	figures := jobOf("melt", 4, 4, 4)
	for _, text := range shortForms(t, figures) {
		rig.CheckContains(t, text, hint)
	}
	figures.TraceWanted = true
	checkLacks(t, render(t, figures, report.Text), hint)
	figures.TraceWanted, figures.Time = false, ledger.TimeOf(10, ledger.Buckets{Compute: 9, MPIWait: 1})
	checkLacks(t, render(t, figures, report.Text), hint)
}
