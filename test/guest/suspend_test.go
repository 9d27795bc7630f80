package guest_test

import (
	"path/filepath"
	"strings"
	"testing"
	"time"

	"commprof/profile/saved"
	"commprof/test/rig"
)

// Under proctrack/cgroup a suspended rank is frozen, and to /proc it only seems to sleep.
func TestSuspensionIsSeen(t *testing.T) {
	g := enter(t)
	g.build("ring.c")
	j := g.submit("srun ./ring hang", flag, "--ntasks=2")
	g.eventually("the collector follows the ranks", func() bool {
		return strings.Contains(j.run("commprof", "top", j.id, "--once").Stdout, "MPI_Recv")
	})
	g.asRoot("scontrol suspend " + j.id)
	g.eventually("the step is frozen", func() bool {
		return g.run("sh", "-c", "grep -q 'frozen 1' /sys/fs/cgroup/system.slice/*/job_"+j.id+"/step_0/user/cgroup.events").Status == 0
	})
	time.Sleep(15 * time.Second) // the collector looks every five at least
	g.asRoot("scontrol resume " + j.id + "; scancel " + j.id)

	suspended := j.report().Job.SuspendedSeconds
	g.asRoot("commprof save " + j.id + " -o /host/job-" + j.id)
	whole, err := saved.Load(filepath.Join(g.folder, "job-"+j.id, "profile.commprof"))
	rig.Check(t, err)
	if len(whole.Worlds) != 1 || len(whole.Worlds[0].Ranks) != 2 || suspended < 15 {
		t.Fatalf("%d worlds, suspended for %v s", len(whole.Worlds), suspended)
	}
	for _, rank := range whole.Worlds[0].Ranks {
		if rank.Stops == 0 || rank.Stopped == 0 {
			t.Errorf("rank %d was not seen to stop in %v s of suspension", rank.Rank, suspended)
		}
	}
	g.checkUnitsWereQuiet()
}
