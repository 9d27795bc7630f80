package overview

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/centre"
)

func TestJobsAreOneLineEach(t *testing.T) {
	now := time.Date(2026, 3, 4, 12, 0, 0, 0, time.UTC)
	ago := func(hours time.Duration) time.Time { return now.Add(-hours * time.Hour) }
	got := Jobs([]centre.ListedJob{
		{JobID: "1234", Name: "\x1b[2J\nclimate", State: "RUNNING", Start: ago(26), Run: 2, Runs: 2},
		{JobID: "1200_17", Name: "天気予報天気予報天気", State: "OUT_OF_MEMORY", Start: ago(30), End: new(ago(28)),
			Ranks: new(uint64(128000)), Verdict: "load-imbalance", LostShare: new(0.31)},
		{JobID: "999", Name: "ring", State: "COMPLETED", Start: ago(2000), End: new(ago(2000).Add(time.Minute)),
			Ranks: new(uint64(4)), Verdict: "healthy", Dropped: true},
	}, centre.JobFilter{}, now)
	want := strings.TrimPrefix(`
Job         Name           State          Started             Time    Ranks  Lost  Verdict
1234 run 2  �[2J climate   running        Mar 03 10:00  1-02:00:00        -     -  -
1200_17     天気予報天...  out of memory  Mar 03 06:00     2:00:00  128,000  ~31%  load imbalance
999*        ring           completed      2025-12-11          1:00        4     -  healthy
`, "\n")
	if difference := cmp.Diff(want, got); difference != "" {
		t.Error(difference)
	}
}
