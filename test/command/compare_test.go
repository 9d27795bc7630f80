package command_test

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/compare"
	"commprof/report/view/comparison"
	"commprof/test/rig"
)

// Each planted slowdown is a hundred times the whole of the plain run, so that no load hides it.
func TestCompare(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...).With("STEPS=2", "WORK=0.001", "MESSAGES=1")
	app := mpi.Build(shell, "changes", "-O1", rig.App("changes.c"))
	profile := func(folder string, ranks int, knobs ...string) {
		shell.With(knobs...).Must(append(commprof("run", "-o", folder, "--"), mpi.Launch(ranks, app)...)...)
	}
	profile("plain", 2)
	profile("again", 2)
	profile("late", 2, "LATE=0.75", "MESSAGES=2")
	profile("eager", 2, "OMPI_MCA_btl_vader_eager_limit=512")
	profile("alone", 1)
	profile("chatty", 1, "MESSAGES=3000000") // on one rank, as two would wait for a busy machine's scheduler at each message
	mpi.Build(shell, "changes", "-O2", "-DWORK_FACTOR=750", rig.App("changes.c"))
	profile("rebuilt", 1)

	compared := func(a, b string) (c comparison.JSON) {
		if err := json.Unmarshal([]byte(shell.Must(commprof("compare", a, b, "--format", "json")...)), &c); err != nil {
			t.Fatal(err)
		}
		return c
	}
	partOf := func(a, b string, cause compare.Cause) comparison.Part {
		c := compared(a, b)
		at := slices.IndexFunc(c.Parts, func(part comparison.Part) bool { return part.Cause == cause && part.Seconds > 0 })
		if at < 0 || c.Verdict != compare.Slower {
			t.Fatalf("%s is %s, with %+v", b, c.Verdict, c.Parts)
		}
		return c.Parts[at]
	}
	if part := partOf("plain", "late", compare.Imbalance); !slices.Equal(part.Ranks, []int{1}) ||
		part.Call != "MPI_Allreduce" || part.Function != "residual" {
		t.Errorf("a late rank: %+v", part)
	}
	if part := partOf("alone", "chatty", compare.CallCount); part.Function != "exchange" {
		t.Errorf("more messages: %+v", part)
	}
	if part := partOf("alone", "rebuilt", compare.Computation); !slices.Contains(part.Suspects, "a new build of the program") {
		t.Errorf("a rebuild: %+v", part)
	}
	if sites := compared("alone", "rebuilt").Programs[0].Sites; len(sites) != 4 ||
		slices.ContainsFunc(sites, func(row compare.Row) bool { return row.Count.A != row.Count.B }) {
		t.Errorf("a rebuild parts the sites: %+v", sites)
	}
	changes := func(b string) []comparison.Change {
		return slices.DeleteFunc(compared("plain", b).Programs[0].Changes, func(c comparison.Change) bool {
			return c.Kind == compare.OfContention
		})
	}
	if like, eager := changes("again"), changes("eager"); len(like) > 0 || len(eager) != 1 ||
		eager[0].What != "btl_vader_eager_limit" || eager[0].B != "512" {
		t.Errorf("like runs differ in %+v, and those with another limit in %+v", like, eager)
	}
	rig.CheckContains(t, shell.Must(commprof("compare", "plain", "again")...), "The matrices are the same")
	rig.CheckContains(t, shell.Must(commprof("compare", "plain", "alone")...), "Ranks. A: 2; B: 1", "different numbers of ranks")

	shell.Must(commprof("compare", "plain", "late", "-o", "c.pdf")...)
	for _, form := range []string{
		shell.Must(commprof("compare", "plain", "late")...), shell.Must(commprof("compare", "plain", "late", "--format", "html")...),
		shell.Must("pdftotext", "c.pdf", "-"),
	} {
		rig.CheckContains(t, form, "slower than A", "A late rank", "Load balance", "0 to 1", "Mean rank of B in MPI")
	}

	shell.Must(commprof("run", "-o", "no-mpi", "--", "true")...)
	for words, want := range map[string]struct {
		status int
		says   string
	}{
		"plain late --fail-if-slower 10%":                     {3, "the limit is 10%"},
		"late plain --fail-if-slower 10%":                     {0, "faster than A"},
		"plain plain --fail-if-slower 0":                      {0, "only within noise"},
		"plain late --fail-if-slower 1000000000%":             {0, "slower than A"},
		"plain late --fail-if-slower 10% --noise 1000000000%": {0, "B passes"},
		"plain late --fail-if-slower 0.1":                     {1, "such as 10%"},
		"plain nowhere --fail-if-slower 10%":                  {1, "no such file"},
		"plain no-mpi --fail-if-slower 10%":                   {1, "no MPI program was measured"},
		"plain":                                               {1, "give two"},
		"plain late --world 1,2":                              {1, "late: there is no world 2"},
		"plain late -o late/profile.commprof":                 {1, "is a profile"},
		"plain late -o nowhere/c.html":                        {1, "cannot write"},
	} {
		if result := shell.Run(commprof(append([]string{"compare"}, strings.Fields(words)...)...)...); result.Status != want.status ||
			!strings.Contains(result.Stdout+result.Stderr, want.says) {
			t.Errorf("%s: %+v", words, result)
		}
	}
}
