package slurm

import (
	"testing"
	"time"
)

func TestOnlyRunsThatEndedInThePeriodCount(t *testing.T) {
	from, before := time.Unix(1000, 0), time.Unix(2000, 0)
	sum, err := sumCoreSeconds("3000|100|1000\n8|100|999\n8|1500|2000\n2|1500|Unknown\n16|None|1500\n9|1990|1999\n", from, before)
	if sum != 3000+9 || err != nil {
		t.Errorf("%v, %v", sum, err)
	}
	if _, err := sumCoreSeconds("1.5K|100|1000\n", from, before); err == nil {
		t.Error("a rounded count was accepted")
	}
}
