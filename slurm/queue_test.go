package slurm

import (
	"reflect"
	"strings"
	"testing"
	"time"
)

func TestAnArraysIDNamesItsRunningTasks(t *testing.T) {
	const output = "3|3_[11-20%2]|5|0:00|PENDING|JobArrayTaskLimit\n13|3_10|5|0:04|RUNNING|None\n" +
		"4|3_1|5|0:09|COMPLETED|None\n5|3_2|5|1-02:03:04|RUNNING|None\n"
	for id, want := range map[string]Queued{
		"3": {State: "PENDING", Reason: "JobArrayTaskLimit", UID: 5, Tasks: []string{"3_2", "3_10"}},
		"5": {State: "RUNNING", Reason: "None", UID: 5, Elapsed: 26*time.Hour + 3*time.Minute + 4*time.Second},
	} {
		if got := parseQueued(strings.Split(output, "\n"), id); !reflect.DeepEqual(got, want) {
			t.Errorf("%s: %+v", id, got)
		}
	}
}
