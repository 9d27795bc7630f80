package slurm

import (
	"fmt"
	"testing"
	"time"

	"commprof/profile"
)

func TestComponentsJoinByRun(t *testing.T) {
	run := func(id uint32, shown, nodes string, start, end int64) profile.Job {
		job := profile.Job{
			ID: id, DisplayID: shown, Nodes: nodes, CPUs: 2, Start: time.Unix(start, 0),
			Steps: []profile.AccountedStep{{ID: "0", Nodes: nodes, NodeCount: 1}},
		}
		if end != 0 {
			job.End = time.Unix(end, 0)
		}
		return job
	}
	runs := map[uint32][]profile.Job{
		5: {run(5, "5+0", "a", 1000, 1010), run(5, "5+0", "a", 1030, 1040)},
		7: {run(7, "7", "old", 10, 20), run(7, "5+1", "b", 1001, 1015), run(7, "5+1", "c", 1030, 0)},
		9: {run(9, "8+1", "d", 1000, 1010)},
	}
	if missing := missingLeaders(runs, []uint32{5, 7, 9}); fmt.Sprint(missing) != "[8]" {
		t.Errorf("the missing leaders are %v", missing)
	}
	joinComponents(runs)
	for i, want := range []string{"7 [7] old 2 10 20 1", "5 [5 7] a,b 4 1000 1015 2", "5 [5 7] a,c 4 1030 0 2"} {
		job := runs[7][i]
		if got := fmt.Sprint(job.DisplayID, " ", job.IDs(), " ", job.Nodes, " ", job.CPUs,
			job.Start.Unix(), max(0, job.End.Unix()), job.Steps[0].NodeCount); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
	if runs[5][1].Nodes != "a,c" || !runs[9][0].Start.IsZero() {
		t.Errorf("the leader has %+v, and a component without one %+v", runs[5][1], runs[9][0])
	}
}

func TestAnArraysTasks(t *testing.T) {
	tasks := map[uint32][]Task{}
	if err := parseTasks("4|1001|3_1|10|20|30\n3|1001|3_[2-4%1]|10|None|30\n3|7|3|1|2|3\n", tasks); err != nil {
		t.Fatal(err)
	}
	if got := tasks[3]; len(tasks) != 1 || len(got) != 2 || got[0].ID != 4 || got[0].Start.Unix() != 20 || !got[1].Start.IsZero() {
		t.Errorf("%+v", tasks)
	}
	if parseTasks("sacct: error\n", tasks) == nil {
		t.Error("a complaint was taken for a task")
	}
}
