package e2e_test

import (
	"fmt"
	"strings"

	"commprof/analysis/scaling"
)

// sizesOfSteps holds a series in one job. A program without a size of its own has the job's, even right after a step that had one.
func sizesOfSteps(c cluster) {
	sized := func(ranks, size int) string {
		return fmt.Sprintf("srun --mpi=pmix -N1 -n%d %s=size=%d ./ring-openmpi", ranks, flag, size)
	}
	j := c.submit(strings.Join([]string{sized(2, 200), mpirunOpenMPI, sized(2, 300), srunOpenMPI}, "; "), fourRanks(flag+"=size=1e3")...)
	j.report()
	var measured scaling.Experiment
	if err := measured.Read(strings.NewReader(c.must("commprof", "scale", j.id, "--format", "jsonl"))); err != nil {
		c.t.Fatal(err)
	}
	var got []string
	for _, point := range measured.Series[0].Points {
		got = append(got, fmt.Sprint(point.At, len(point.Values)))
	}
	if want := "[[2 200] 1 [2 300] 1 [4 1000] 2]"; fmt.Sprint(got) != want {
		c.t.Errorf("the points and their runs are %v, not %s", got, want)
	}
}
