package e2e_test

import (
	"cmp"
	"encoding/json"
	"strings"
	"testing"

	"commprof/analysis/tuning"
	"commprof/report/view/trials"
	"commprof/test/rig"
)

func TestTune(t *testing.T) {
	t.Parallel()
	c := startNamedCluster(t, "tune")
	c.install("held", rig.OpenMPI().Build(c.shell, "held", rig.App("held_sender.c")))
	// Under the first scenario, a rank on the second node says so and hangs.
	c.install("stuck", c.shell.Write("stuck", `#!/bin/sh
[ -z "$OMPI_MCA_btl_tcp_eager_limit" ] || [ $SLURM_NODEID = 0 ] || { touch "stuck-$SLURM_JOB_ID"; trap '' TERM; exec sleep 600; }
exec ./held 100000 100`))
	rig.CheckContains(t, c.run("commprof", "tune", "--", "srun", "./held").Stderr, "outside an allocation")
	c.subtests(true, map[string]func(cluster){"gain across nodes": gainAcrossNodes, "hang": hungStepIsEnded, "cancelled": cancelledTuning})
}

func (j job) tuned() (result trials.JSON) {
	j.t.Helper()
	if err := json.Unmarshal([]byte(j.must("cat", "runs-"+j.id+"/result.json")), &result); err != nil {
		j.t.Fatal(err)
	}
	return result
}

// Both transports hold a sender up, and srun would pass on no variable. Open MPI 5 does not start without HOME.
func gainAcrossNodes(c cluster) {
	j := c.submit("export PATH="+c.must("printenv", "PATH")+
		"commprof tune --folder runs-$SLURM_JOB_ID -- srun /usr/bin/env HOME=$PWD ./held 100000 300; echo ended",
		"--nodes=2", "--ntasks-per-node=2", "--export=NONE", "--time=10")
	// Each line of progress renews our patience.
	for lines := 0; !strings.Contains(j.output(), "ended"); lines = strings.Count(j.output(), "\n") {
		j.eventually("tune goes on", func() bool {
			return strings.Count(j.output(), "\n") > lines || strings.Contains(j.output(), "ended")
		})
	}
	rig.CheckContains(c.t, j.output(), "the budget is cut to fit", "less time with these settings",
		"_eager_limit=131136", "srun --export=OMPI_MCA_btl_")
	// On a busy machine one transport's limit may seem as good as both.
	result := j.tuned()
	both := result.Scenarios[1]
	// Open MPI 4, then 5.
	withinNode := cmp.Or(both.Settings["OMPI_MCA_btl_vader_eager_limit"], both.Settings["OMPI_MCA_btl_sm_eager_limit"])
	if result.Outcome != tuning.Gained || result.Ranks != 4 || strings.Contains(j.output(), "saw only") || len(both.Seconds) == 0 ||
		both.Settings["OMPI_MCA_btl_tcp_eager_limit"] != "131136" || withinNode != "131136" {
		c.t.Error(j.output())
	}
}

// Another step of the job must outlive it.
func hungStepIsEnded(c cluster) {
	j := c.submit(`srun --overlap -N1 -n1 sleep 600 &
commprof tune --folder runs-$SLURM_JOB_ID -- srun --overlap ./stuck
echo steps: $(squeue --steps --noheader --format=%j --jobs=$SLURM_JOB_ID | sort) end`, "--nodes=2", "--ntasks=2")
	j.waitForOutput("steps:")
	rig.CheckContains(c.t, j.output(), "dropped, as it hung", "steps: batch sleep end")
}

func cancelledTuning(c cluster) {
	j := c.submit("exec commprof tune --folder runs-$SLURM_JOB_ID -- srun ./stuck", "--nodes=2", "--ntasks=2")
	j.eventually("a scenario runs", func() bool { return j.run("test", "-e", "stuck-"+j.id).Status == 0 })
	j.must("scancel", j.id)
	j.waitForOutput("Made by commprof tune")
	rig.CheckContains(c.t, j.output(), "stopped by SIGTERM", "no gain is confirmed")
}
