package slurm

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/profile"
)

// rows leaves empty those of the last columns that a line does not give.
func rows(lines ...string) string {
	var all string
	for _, line := range lines {
		all += line + strings.Repeat("~", min(columnCount-strings.Count(line, "~"), columnCount-columnSuspended)) + "\n"
	}
	return strings.ReplaceAll(all, "~", "|X|")
}

func TestParseAccounting(t *testing.T) {
	got, err := parseAccounting(rows(
		"7~5_2~1001~user1~a|b\n7.0~phys~main~CANCELLED by 1001~0:15~n[1-2]~2~8~100~160~",
		"7.batch~5_2.batch~~~batch~phys~~CANCELLED~0:15~n1~1~4~100~161~",
		"7.extern~5_2.extern~~~extern~phys~~COMPLETED~0:0~n[1-2]~2~8~100~161~",
		"7.0+1~5_2.0+1~~~app~phys~~CANCELLED~0:15~n[1-2]~2~8~101~161~",
		"8~8~1001~user1~next~phys~main~PENDING~0:0~None assigned~1~0~Unknown~Unknown~",
	), "|X|")
	want := []profile.Job{
		{
			ID: 7, DisplayID: "5_2", UID: 1001, User: "user1", Name: "a|b\n7.0", Account: "phys", Partition: "main", State: "CANCELLED",
			ExitCode: "0:15", Nodes: "n[1-2]", CPUs: 8, Start: time.Unix(100, 0), End: time.Unix(160, 0),
			Steps: []profile.AccountedStep{
				{ID: "batch", Nodes: "n1", NodeCount: 1, Start: time.Unix(100, 0)},
				{ID: "0", Nodes: "n[1-2]", NodeCount: 2, Start: time.Unix(101, 0)},
			},
		},
		{ID: 8, DisplayID: "8", UID: 1001, User: "user1", Name: "next", Account: "phys",
			Partition: "main", State: "PENDING", ExitCode: "0:0", Nodes: "None assigned"},
	}
	if difference := cmp.Diff(want, got); err != nil || difference != "" {
		t.Error(err, difference)
	}
	if jobs, err := parseAccounting("", "|X|"); err != nil || jobs != nil {
		t.Errorf("no output gave %v, %v", jobs, err)
	}
	for _, bad := range []string{"sacct: error\n", rows("7~7~"), rows("x~" + strings.Repeat("1~", columnCount-5))} {
		if _, err := parseAccounting(bad, "|X|"); err == nil {
			t.Errorf("%q was accepted", bad)
		}
	}
}

func TestARunWithoutAStartTakesThatOfItsSteps(t *testing.T) {
	got, err := parseAccounting(rows(
		"7~7~1001~user1~a~phys~main~REQUEUED~0:0~None assigned~2~0~None~160~",
		"7.batch~7.batch~~~batch~phys~~CANCELLED~0:15~n1~1~4~100~160~",
		"7.0~7.0~~~app~phys~~CANCELLED~0:15~n[1-2]~2~8~101~160~",
		"8~8~1001~user1~never~phys~main~CANCELLED by 1001~0:0~None assigned~1~0~None~160~",
	), "|X|")
	if err != nil || got[0].Start.Unix() != 100 || got[0].Nodes != "n[1-2]" || !got[1].Start.IsZero() {
		t.Errorf("%+v, %v", got, err)
	}
}

func TestAResizedJobIsOneRun(t *testing.T) {
	runs := appendRun(nil, profile.Job{State: "RESIZING", Start: time.Unix(10, 0), End: time.Unix(20, 0)})
	if !runs[0].End.IsZero() {
		t.Error("a resized job counts as ended")
	}
	runs = appendRun(runs, profile.Job{State: "REQUEUED", Start: time.Unix(20, 0), End: time.Unix(30, 0)})
	runs = appendRun(runs, profile.Job{State: "RUNNING", Start: time.Unix(40, 0)})
	if len(runs) != 2 || runs[0].Start.Unix() != 10 || runs[0].End.Unix() != 30 {
		t.Errorf("%+v", runs)
	}
}

func TestExpandHosts(t *testing.T) {
	for list, want := range map[string]string{
		"a": "a", "gpu3,n[08-10,12]": "gpu3 n08 n09 n10 n12", "r[1-2]n[9-10]-ib": "r1n9-ib r1n10-ib r2n9-ib r2n10-ib",
		"n[1-x]": "", "n[1-99999999999]": "", "": "",
	} {
		if got := strings.Join(ExpandHosts(list), " "); got != want {
			t.Errorf("%s: got %q, want %q", list, got, want)
		}
	}
}

// These are rows as Slurm 22.05 gave them: the second has the first's start.
func TestCoreTimeIsTheSumOfARunsRows(t *testing.T) {
	jobs, err := parseAccounting(rows(
		"7~7~1001~user1~a~phys~main~RESIZING~0:0~n[1-2]~2~4~100~114~00:00:08~24~",
		"7~7~1001~user1~a~phys~main~COMPLETED~0:0~n1~1~2~100~120~00:00:00~40~",
	), "|X|")
	if err != nil {
		t.Fatal(err)
	}
	job := appendRun(appendRun(nil, jobs[0]), jobs[1])[0]
	if job.CoreSeconds() != 64 || job.Elapsed() != 12*time.Second || job.CPUs != 4 || job.Nodes != "n[1-2]" {
		t.Errorf("%+v", job)
	}
	for span, want := range map[[2]int64]float64{{90, 110}: 4, {112, 116}: 3, {115, 130}: 2} {
		if got := job.MeanCPUs(time.Unix(span[0], 0), time.Unix(span[1], 0)); got != want {
			t.Errorf("it held %v CPUs in %v", got, span)
		}
	}
}
