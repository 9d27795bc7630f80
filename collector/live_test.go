package collector

import (
	"testing"
	"time"
)

func TestSnapshotsGrowRare(t *testing.T) {
	began, last := time.Unix(1000, 0), time.Time{}
	for _, want := range []time.Duration{5, 15, 45, 135, 405, 1005, 1605} {
		if last = snapshotDue(began, last, 10*time.Minute); last.Sub(began) != want*time.Second {
			t.Fatalf("one came at %v, not at %d s", last.Sub(began), want)
		}
	}
}
