package centre

import (
	"fmt"
	"slices"
	"testing"
	"time"
)

func task(number int, seconds int64, inMPI float64, state, finding string) Record {
	return Record{
		DisplayID: fmt.Sprint("9_", number), End: seconds, State: state, TopFinding: finding,
		Sums: Sums{Jobs: 1, MPIJobs: 1, CoreSeconds: float64(seconds), RankSeconds: float64(seconds), MPISeconds: inMPI * float64(seconds)},
	}
}

func TestOutliersOfAnArray(t *testing.T) {
	var alike, varied []Record
	for i := range 20 {
		alike = append(alike, task(i, 600+int64(i), 0.1, "COMPLETED", "healthy"))
		varied = append(varied, task(i, 100*int64(i+1), 0.04*float64(i), "COMPLETED", "healthy"))
	}
	lossy := task(22, 600, 0.6, "COMPLETED", "late-sender")
	lossy.LostCoreSeconds = 300
	odd := []Record{
		task(20, 1500, 0.1, "COMPLETED", "healthy"), task(21, 30, 0.1, "COMPLETED", "healthy"),
		lossy, task(23, 600, 0.1, "TIMEOUT", "unknown"),
		task(24, 10, 0.1, "REQUEUED", "unknown"), task(24, 600, 0.1, "COMPLETED", "healthy"),
	}
	for want, records := range map[string][]Record{
		"9_23:0 9_20:1 9_22:3 9_21:4 shown 9_22": slices.Concat(alike, odd), "shown 9_9": alike, "shown 9_10": varied[1:],
		"shown 9_1": {task(1, 1, 0, "COMPLETED", "healthy"), task(2, 1, 0, "COMPLETED", "healthy"),
			task(3, 4, 0.9, "COMPLETED", "healthy")},
	} {
		array, got := ArrayOf(records, nil), ""
		for _, outlier := range array.Outliers {
			got += fmt.Sprint(outlier.DisplayID, ":", outlier.Oddity, " ")
		}
		if got += "shown " + array.Shown.DisplayID; got != want {
			t.Errorf("got %q, want %q", got, want)
		}
	}
	if array := ArrayOf(odd, []string{"9_100", "9_24", "9_30", "9_30"}); array.Tasks != 5 ||
		fmt.Sprint(array.Unheard, array.Findings) != "[9_30 9_100] [{late-sender [9_22] 300}]" {
		t.Errorf("%+v", array)
	}
}

func TestOnlyALargeLossInLongRunsIsMaterial(t *testing.T) {
	lossy := task(1, 600, 0.5, "COMPLETED", "late-sender")
	lossy.LostCoreSeconds = 3600
	one, two := []Record{lossy}, []Record{lossy, lossy}
	if !IsMaterial(one, time.Minute, 1) || IsMaterial(one, time.Hour, 1) ||
		IsMaterial(one, time.Minute, 2) || !IsMaterial(two, time.Minute, 2) ||
		IsMaterial([]Record{task(1, 600, 0.9, "COMPLETED", "unexplained")}, 0, 0) {
		t.Fail()
	}
}
