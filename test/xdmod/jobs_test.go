package xdmod_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/test/rig"
)

// shredderFields are the fields that xdmod-shredder reads, in its order.
const shredderFields = "jobid,jobidraw,cluster,partition,qos,account,group,gid,user,uid,submit,eligible,start,end," +
	"elapsed,exitcode,state,nnodes,ncpus,reqcpus,reqmem,reqtres,alloctres,timelimit,nodelist,jobname"

// hostileName is a program's, and harmlessName what XDMoD must show for it.
const hostileName, harmlessName = "<b>é😀", "_b_é_"

// workload is what ran on the cluster.
type workload struct {
	feed, accounting string
	profiled         map[string]rig.Report // by the raw id that XDMoD knows
	user2            centre.Summary        // who has no requeued run

	plain, imbalanced, requeued, heterogeneous, unprofiled string
}

// reports lists those of the jobs that pass a test.
func (w workload) reports(keep func(rig.Report) bool) (jobs []rig.Report) {
	for _, job := range w.profiled {
		if keep(job) {
			jobs = append(jobs, job)
		}
	}
	return jobs
}

type cluster struct {
	rig.Shell
	ctl string
}

func (c cluster) as(user string, words ...string) string {
	c.T.Helper()
	return strings.TrimSpace(c.Must(append([]string{c.ctl, "exec", "-u", user}, words...)...))
}

func (c cluster) submit(user string, options ...string) string {
	return c.as(user, append([]string{"sbatch", "--parsable"}, options...)...)
}

func (c cluster) eventually(what string, script string) {
	c.T.Helper()
	for deadline := time.Now().Add(2 * time.Minute); c.Run(c.ctl, "exec", "sh",
		"-c", script).Status != 0; time.Sleep(300 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.T.Fatalf("gave up waiting until %s", what)
		}
	}
}

func (c cluster) report(id string) rig.Report {
	c.eventually("job "+id+" has a report", "commprof report "+id)
	return rig.ParseReport(c.T, c.as("root", "commprof", "report", id, "--format", "json"))
}

// runWorkload takes the cluster down again before it returns.
func runWorkload(t *testing.T) workload {
	c := cluster{rig.NewShell(t, "COMMPROF_CLUSTER=xdmod"), rig.Path("test", "cluster", "ctl")}
	c.Must(c.ctl, "up")
	defer c.Must(c.ctl, "down")
	homes := filepath.Join(strings.TrimSpace(c.Must(c.ctl, "folder")), "home")
	ring, losses := rig.OpenMPI().Build(c.Shell, "ring", rig.App("ring.c")), rig.MPICH().Build(c.Shell, "losses", rig.App("losses.c"))
	for name, program := range map[string]string{
		"user1/ring": ring, "user1/losses": losses, "user2/ring": ring, "user2/" + hostileName: ring,
	} {
		c.Must("install", "-m", "755", program, filepath.Join(homes, name))
	}

	const flag = "--profile-comm"
	w := workload{profiled: map[string]rig.Report{}}
	w.imbalanced = c.submit("user1", flag, "-n2", "--wrap", "srun --mpi=pmi2 ./losses sleeper ill")
	c.report(w.imbalanced)
	w.plain = c.submit("user1", flag, "-N2", "-n4", "--wrap", "sleep 1; srun ./ring")
	w.unprofiled = c.submit("user1", "-n3", "--wrap", "sleep 2")
	array := c.submit("user2", flag, "--array=1-2", "-n2", "--wrap", "sleep 1; srun './"+hostileName+"'")
	w.heterogeneous = c.submit("user2", flag, "-n2", "--wrap", "sleep 1; srun --het-group=0 ./ring; srun --het-group=1 ./ring",
		":", flag, "-n3")
	w.requeued = c.submit("user1", flag, "-n3", "--wrap",
		`if [ -z "$SLURM_RESTART_COUNT" ]; then srun -n2 ./ring; sleep 2; touch ran; sleep 100; else sleep 1; srun ./ring; fi`)
	c.eventually("the first run is over", "test -e "+filepath.Join(homes, "user1", "ran"))
	c.as("root", "scontrol", "requeue", w.requeued)
	c.eventually("the job is queued", "squeue -h -o %t -j "+w.requeued+" | grep -q PD")
	time.Sleep(3 * time.Second) // nodes refuse a credential from the second in which they revoked the last
	c.eventually("all jobs have ended",
		"scontrol update JobId="+w.requeued+` StartTime=now; test -z "$(squeue -h)" && ! sacct -naXo End | grep Unknown`)

	tasks := strings.Fields(c.as("root", "sacct", "-nXo", "JobIDRaw", "-j", array))
	c.eventually("the second run has a report", "commprof report --format json "+w.requeued+" | grep -q COMPLETED")
	for _, id := range slices.Concat([]string{w.plain, w.imbalanced, w.requeued, w.heterogeneous}, tasks) {
		w.profiled[id] = c.report(id)
	}

	w.accounting = c.as("root", "env", "TZ=UTC", "sacct", "--allusers", "--parsable2", "--noheader", "--allocations", "--duplicates",
		"--starttime=now-1hours", "--format="+shredderFields) + "\n"
	c.as("root", "sh", "-c", `cp /etc/commprof/commprof.toml site.toml; printf '[xdmod]\nresource = "%s"\n' `+resource+" >>site.toml")
	c.as("root", "commprof", "--config", "site.toml", "xdmod", "export", "-o", "feed")
	if err := json.Unmarshal([]byte(c.as("user2", "commprof", "summary", "--format", "json")), &w.user2); err != nil {
		t.Fatal(err)
	}
	w.feed = filepath.Join(c.Folder, "feed")
	if err := os.CopyFS(w.feed, os.DirFS(filepath.Join(homes, "root", "feed"))); err != nil {
		t.Fatal(err)
	}
	t.Logf("sacct gave:\n%s", w.accounting)
	return w
}
