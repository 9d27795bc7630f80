package reasons

import (
	"cmp"
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/summary"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/test/wordingtest"
)

func allCodes(t *testing.T) (codes []string) {
	t.Helper()
	list, err := os.ReadFile("../../../profile/reason/list.go")
	if err != nil {
		t.Fatal(err)
	}
	for _, match := range regexp.MustCompile(`(?m)^\t\w+ += \w+\("(.*?)"\)`).FindAllSubmatch(list, -1) {
		codes = append(codes, string(match[1]))
	}
	return codes
}

func TestEveryReasonHasWordsAndAllWordsHaveAReason(t *testing.T) {
	want := append(allCodes(t), "in_words", "shared", "unknown")
	slices.Sort(want)
	if len(slices.Compact(slices.Clone(want))) != len(want) {
		t.Error("two reasons share a code")
	}
	for _, code := range want {
		if _, err := fs.Stat(book.Files, code+".txt"); err != nil {
			t.Error(err)
		}
	}
	names, _ := fs.Glob(book.Files, "*")
	for _, name := range names {
		if !slices.Contains(want, strings.TrimSuffix(name, ".txt")) {
			t.Errorf("no reason has the words in %s", name)
		}
	}
}

func TestAllWordsMakeSentences(t *testing.T) {
	wordingtest.Watch(t, &book)
	full := profile.Gap{
		Reason: reason.Reason{Subject: "later"},
		Name:   "app", Node: "n1", Step: "0", Call: "MPI_Send", Ranks: "0-3",
		Detail: "it broke", More: 2, Count: 3, Total: 4, Bytes: 5 << 20,
		At: 6, Ago: 7, Elapsed: 8, Failure: &profile.ReplayFailure{Failure: profile.NeverTraced},
	}
	variants := []func(*profile.Gap){
		func(*profile.Gap) {},
		func(g *profile.Gap) { g.Ranks, g.More, g.Count, g.Call, g.Ago, g.Name = "3", 0, 1, "", 0, "slurm" },
		func(g *profile.Gap) { g.Name = "pyxis" },
	}
	check := func(gap profile.Gap) {
		if parts, _ := book.Say(cmp.Or(gap.Code, "in_words"), gap); len(parts) != 2 {
			t.Errorf("%s: a line starts with a word and a colon, which is taken for a label: %q", gap.Code, parts)
		}
		said := Say(gap)
		if all := said.What + ". " + said.Why; said.What == "" ||
			!regexp.MustCompile(`^\S.*\w\)?\. \S.*(\.|app|slurm|pyxis)$`).MatchString(all) ||
			regexp.MustCompile(`  | [,.]\s|\{\{|<no value>|newer commprof calls`).MatchString(all) {
			t.Errorf("%s: %q", gap.Code, all)
		}
	}
	for _, code := range allCodes(t) {
		for _, vary := range variants {
			gap := full
			gap.Code = code
			vary(&gap)
			check(gap)
		}
	}
	for _, subject := range []reason.Subject{
		reason.Trace, reason.Samples, reason.Stacks, reason.Peers, reason.Sites, reason.Unread, reason.AllEvents, reason.HardwareEvents,
		reason.Fabric, reason.Ethernet, reason.Retransmits,
	} {
		for _, why := range []reason.Reason{reason.SpoolFilling, reason.CountersBusy} {
			gap := profile.Gap{Reason: why.About(subject)}
			if check(gap); strings.Contains(Say(gap).What, "Some detail") {
				t.Errorf("the subject %s has no words", subject)
			}
		}
	}
	check(profile.Gap{Reason: reason.OutOfMemory})
	check(profile.Gap{Reason: reason.CountersBusy, Name: "a", Count: 1})
	check(profile.Gap{Reason: reason.CountersBusy, Name: "a, b", Count: 2})
	check(profile.Gap{What: "Something", Why: "A cause."})
	Say(profile.Gap{Reason: reason.Reason{Code: "later"}, Name: "app", Detail: "it broke"})
}

func TestArgumentsInSentences(t *testing.T) {
	later := reason.Reason{Code: "gpu_reset", LostRanks: true}
	for want, gap := range map[string]profile.Gap{
		"The end of the run on rank 3 of app. Killed, or exited without MPI_Finalize. Everything up to then is counted.": {
			Reason: reason.RanksKilled, Name: "app", Ranks: "3",
		},
		"All of ranks 0-3, 8 and 5 more of app. Their nodes have sent no snapshot of them yet.": {
			Reason: reason.RanksAwaited, Name: "app", Ranks: "0-3, 8", More: 5,
		},
		"Call stacks and timelines of some or all ranks. The profile was larger than the 1.00 MB that this site keeps for one job. " +
			"Each call's totals are still exact.": {Reason: reason.OverJobLimit.About(reason.Stacks), Bytes: 1e6},
		"The traces of some or all ranks. The job's data was more than the server can hold at once.": {
			Reason: reason.ServerFull.About(reason.Trace),
		},
		"The events a, b. The kernel refused to count: no memory.": {Reason: reason.CountingRefused,
			Name: "a, b", Count: 2, Detail: "no memory"},
		"The event {{.Why}}\nwhy: no on some ranks. Its total covers the others.": {Reason: reason.EventOnSomeRanks,
			Name: "{{.Why}}\nwhy: no"},
		"Something that a newer commprof calls \"gpu_reset\" (n1). This commprof has no words for it. Read the profile with a newer one.": {
			Reason: later, Node: "n1",
		},
	} {
		if said := Say(gap); said.What+". "+said.Why != want || said.Reason != gap.Code || said.LostRanks != gap.LostRanks {
			t.Errorf("got %+v, want %q", said, want)
		}
	}
}

func TestAForgedReasonIsShownAsUnknown(t *testing.T) {
	for _, code := range []string{"shared", "../reasons", "a/b", reason.ReplayFailed.Code} {
		if said := Say(profile.Gap{Reason: reason.Reason{Code: code}}); !strings.Contains(said.What, code) {
			t.Errorf("%s: %+v", code, said)
		}
	}
}

func TestAGapFromNodesOfTwoReleasesIsListedOnce(t *testing.T) {
	typed := profile.Gap{Reason: reason.NoRetransmits}
	if got := Of(&summary.Report{NotMeasured: []profile.Gap{typed, {What: Say(typed).What, Why: Say(typed).Why}}}); len(got) != 1 {
		t.Errorf("%+v", got)
	}
}

func TestTheWordsNameTheProbesVariables(t *testing.T) {
	said := Say(profile.Gap{Reason: reason.ApptainerNotWanted}).Why + Say(profile.Gap{Reason: reason.OtherRuntime}).Why
	for _, variable := range []string{segment.BindVariable + "=1", "$" + segment.DirectoryVariable + ")", segment.MountedVariable + "=1"} {
		if !strings.Contains(said, variable) {
			t.Errorf("%s is not in %q", variable, said)
		}
	}
}
