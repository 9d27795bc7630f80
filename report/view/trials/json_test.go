package trials

import (
	"errors"
	"strings"
	"testing"
	"time"

	"commprof/analysis/tuning"
	"commprof/report/text"
	"commprof/test/rig"
	"commprof/test/wordingtest"
)

func searched(outcome string, why error) *tuning.Result {
	eager := tuning.Choice{Kind: tuning.EagerUpTo, Bytes: 131072, Label: "TCP"}
	best := &tuning.Scenario{
		Choices:  []tuning.Choice{eager, {Kind: tuning.Algorithm, Collective: "reduce", Label: "ring"}},
		Settings: tuning.Settings{"A": "1"}, Seconds: []float64{1}, Reorders: true,
	}
	dropped := &tuning.Scenario{
		Choices: []tuning.Choice{{Kind: tuning.WithoutComponent, Label: "han"}}, Logs: []string{"2.log"},
		Fault: tuning.Fault{Kind: tuning.NotReached, Variable: "B", Number: 3},
	}
	return &tuning.Result{
		Outcome: outcome, Why: why, Candidate: best, Ranks: 4, SeenRanks: 2, FirstWall: 10 * time.Second, Folder: "my runs",
		Knobs:        []tuning.Knob{{Sizes: 18}, {Call: "MPI_Barrier", Ranks: 4}},
		Scenarios:    []*tuning.Scenario{{Seconds: []float64{2}, Logs: []string{"1.log"}}, dropped, best},
		DefaultFault: tuning.Fault{Kind: tuning.Exited, Number: 9},
	}
}

func TestAGainIsWordedWithItsCautions(t *testing.T) {
	result := searched(tuning.Gained, nil)
	result.Gain, result.Paste = &tuning.Gain{Share: 0.5}, []string{"export A=1", "srun --export=A ./app"}
	rig.CheckContains(t, string(text.Answer(Document(JSONOf(result)))),
		`"eager up to 131 kB in TCP, and reduce by ring"`, "saw only 2 of the 4 ranks", "replaces your launcher's line", "not commutative",
		"Messages of 65.5 kB to 131 kB weigh most", "Calls on 4 ranks weigh most", "and reduce by ring 1 1.00 s -50.0%",
		"Dropped: without han. It had no effect: B did not reach rank 3. See 2.log.", "commprof report 'my runs/profile'")
}

func TestEachReasonIsWorded(t *testing.T) {
	for why, want := range map[error]string{
		tuning.LittleMPI:      "even 2% of the run",
		tuning.NoKnobs:        "no eager limit or algorithm",
		tuning.BudgetTooLow:   "at least 119s, and does better with 7m",
		tuning.OutOfTime:      "the budget ran out",
		tuning.DefaultFailed:  "failed with status 9 when it was run again with no change; see 1.log",
		tuning.BestDropped:    "the best of the search",
		tuning.AllDropped:     "no scenario ran to its end",
		errors.New("stopped"): "stopped",
	} {
		if got := JSONOf(searched(tuning.Unfinished, why)).Why; !strings.Contains(got, want) {
			t.Errorf("%v: %q", why, got)
		}
	}
}

func endings() (results []*tuning.Result) {
	for _, outcome := range []string{tuning.Gained, tuning.NoGain, tuning.NothingToTune, tuning.Unfinished} {
		for _, why := range []error{nil, tuning.OutOfTime} {
			for _, gain := range []*tuning.Gain{nil, {Share: 0.5}, {}} {
				if outcome == tuning.Gained && gain == nil || outcome == tuning.NothingToTune && gain != nil {
					continue // no search ends so
				}
				result := searched(outcome, why)
				result.Gain, result.Paste = gain, []string{"export A=1", "srun --export=A ./app"}
				results = append(results, result)
			}
		}
	}
	return results
}

func TestAllWordsCanBeSaid(t *testing.T) {
	wordingtest.Watch(t, &book)
	for _, result := range endings() {
		if _, err := book.Say("result", JSONOf(result)); err != nil {
			t.Error(err)
		}
	}
}
