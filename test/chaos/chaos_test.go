package chaos

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"commprof/test/rig"
)

var (
	jobCount = flag.Int("jobs", 0, "how many jobs to run under faults")
	seedFlag = flag.Uint64("seed", 0, "what decides the jobs and the faults; 0 picks one")
)

const (
	mostRunning = 10
	// patience bounds each wait for something that should happen. It allows for retries that have backed off.
	patience = 5 * time.Minute
)

func TestChaos(t *testing.T) {
	if *jobCount <= 0 {
		t.Skip("it takes minutes, so only `make chaos` runs it")
	}
	seed := *seedFlag
	if seed == 0 {
		seed = 1 + rand.Uint64N(1e6)
	}
	fmt.Printf("make chaos SEED=%d JOBS=%d\n", seed, *jobCount)
	c := prepare(t)
	jobs, began := planJobs(seed, *jobCount), time.Now()
	faults := underFaults(c, seed, func() { runJobs(c, jobs) })
	healed := time.Now()

	// The last look comes when the server has nothing left to send, so a doubled mail cannot be still on its way.
	var waiting string
	waitUntil(func() bool { waiting = whatWaits(c); return waiting == "" })
	result := count(jobs, gather(c, faults))
	fmt.Printf("%d faults in %.0f s; at rest %.0f s after the last\n\n%s\n",
		len(faults), healed.Sub(began).Seconds(), time.Since(healed).Seconds(), result)
	for _, row := range mustBeZero() {
		for _, detail := range result[row] {
			t.Errorf("%s: %s", row, detail)
		}
	}
	if len(result[runsSuspended]) == 0 && slices.ContainsFunc(jobs, func(j job) bool { return j.suspended }) {
		t.Error("no report shows a suspension")
	}
	if waiting != "" {
		t.Error("still waiting:\n" + waiting)
	}
	if t.Failed() {
		keepLogs(c, faults)
	}
}

func prepare(t *testing.T) rig.Cluster {
	c := rig.StartCluster(t, "chaos")
	for _, mpi := range []rig.MPI{rig.OpenMPI(), rig.MPICH()} {
		c.Must("install", mpi.Build(c.Shell, "ring", rig.App("ring.c")), filepath.Join(c.Scratch, "home", "user1", "ring-"+mpi.Name))
	}
	// A real node's run directory is far larger. This one must hold the counters of all jobs that run in a collector's longest outages.
	c.OnNode("head", `sed -i '/^\[collector\]/a run_dir_limit = "900MiB"' /etc/commprof/commprof.toml`)
	for _, node := range []string{"node1", "node2"} {
		c.Must(rig.Ctl(), "disk", "sound", "spool", node)
		c.Must(rig.Ctl(), "disk", "sound", "run_dir", node)
		c.OnNode(node, "mount -o remount,size=1g /run/disks/run_dir")
	}
	return c
}

func waitUntil(holds func() bool) bool {
	for deadline := time.Now().Add(patience); !holds(); time.Sleep(time.Second) {
		if time.Now().After(deadline) {
			return false
		}
	}
	return true
}

// underFaults lets every target fail while work runs, heals them, and returns the faults in the order of their starts.
func underFaults(c rig.Cluster, seed uint64, work func()) []fault {
	all := targets(c.Scratch)
	faults := make([][]fault, len(all))
	func() {
		var saboteurs sync.WaitGroup
		defer saboteurs.Wait()
		ctx, stop := context.WithCancel(context.Background())
		defer stop()
		for i, t := range all {
			saboteurs.Go(func() { faults[i] = sabotage(ctx, c, t, rand.New(rand.NewPCG(seed, uint64(1+i)))) })
		}
		work()
	}()
	return slices.SortedFunc(slices.Values(slices.Concat(faults...)), func(a, b fault) int { return a.from.Compare(b.from) })
}

func sabotage(ctx context.Context, c rig.Cluster, t target, random *rand.Rand) (faults []fault) {
	for {
		healthy, how, lasting := t.next(random)
		if pause(ctx, healthy); ctx.Err() != nil {
			return faults
		}
		faults = append(faults, strike(ctx, c, t, how, lasting))
	}
}

func pause(ctx context.Context, length time.Duration) {
	select {
	case <-ctx.Done():
	case <-time.After(length):
	}
}

func strike(ctx context.Context, c rig.Cluster, t target, how way, lasting time.Duration) fault {
	if t.name == "collector" || t.needsCollector(how) {
		t.turn.Lock()
		defer t.turn.Unlock()
	}
	ctl := func(words []string) rig.Result { return c.Run(append([]string{rig.Ctl()}, words...)...) }
	f := fault{target: t.name, way: how.name, node: t.node, blocks: t.blocks, from: time.Now()}
	if caused := ctl(how.cause); caused.Status != 0 && how.name == "stopped" {
		// It waits for something else that is hung. systemd too would lose patience.
		ctl(append([]string{"kill"}, how.cause[1:]...))
		f.way = "stopped, then killed"
	} else if caused.Status != 0 {
		c.T.Errorf("ctl %v: %s", how.cause, caused.Stderr)
	}
	pause(ctx, lasting)
	// A service may refuse to start while another fault lasts.
	if !waitUntil(func() bool { return ctl(how.heal).Status == 0 }) {
		c.T.Errorf("ctl %v: %s", how.heal, ctl(how.heal).Stderr)
	}
	f.to = time.Now()
	return f
}

// runJobs returns a little after the last job, so that its mail meets faults too.
func runJobs(c rig.Cluster, jobs []job) {
	const sbatch = `printf '#!/bin/bash\n%s\n' "$0" | sbatch "$@"`
	for i, j := range jobs {
		if !waitUntil(func() bool { return tendQueue(c) < mostRunning }) {
			break
		}
		c.Must(slices.Concat([]string{rig.Ctl(), "exec", "-u", "user1", "sh", "-c", sbatch, j.script}, j.options)...)
		if (i+1)%20 == 0 {
			fmt.Printf("%d jobs submitted\n", i+1)
		}
		time.Sleep(time.Second / 2)
	}
	waitUntil(func() bool { return tendQueue(c) == 0 })
	time.Sleep(5 * time.Second)
}

// tendQueue returns its length. It cuts the two minutes for which Slurm holds a requeued job to five seconds,
// and suspends for a few seconds each job that waits for that.
func tendQueue(c rig.Cluster) int {
	return strings.Count(c.OnNode("head", `cd ~user1
	SLURM_TIME_FORMAT=%s squeue -h -o '%i %V %k %r' | while read -r id submitted comment reason; do
		[ "$reason" != BeginTime ] || [ $(($(date +%s) - submitted)) -lt 5 ] || scontrol update JobId="$id" StartTime=now || true
		if [ "$comment" = suspend ] && grep -qs 'add up' "$id.out" && mkdir "$id.suspended" 2>/dev/null; then
			(scontrol suspend "$id"; sleep 4; scontrol resume "$id"; touch "$id.resumed") </dev/null >/dev/null 2>&1 &
		fi
		echo "$id"
	done`), "\n")
}

func whatWaits(c rig.Cluster) string {
	const files = "find /run/commprof -mindepth 1; find /run/commprof-spool -name '*.part'"
	waiting := c.OnNode("node1", files) + c.OnNode("node2", files) + c.SQL(`SELECT DISTINCT 'parts of', job_id FROM commprof_part
		WHERE run_id IS NULL UNION SELECT 'the mail of', job_id FROM commprof_run
		WHERE mail_state IN ('waiting', 'held', 'due', 'unconfirmed')`)
	// The server finds a run of which no node has reported only some minutes after its end.
	stored, _ := strconv.Atoi(c.SQL("SELECT COUNT(*) FROM commprof_run"))
	if ended := strings.Count(read(c, "log/jobs.log"), "\n"); stored < ended {
		waiting += fmt.Sprintln(ended-stored, "runs")
	}
	return waiting
}

func keepLogs(c rig.Cluster, faults []fault) {
	folder, err := os.MkdirTemp("", "commprof-chaos-") //nolint:usetesting // it must outlast the test
	if err != nil {
		c.T.Fatal(err)
	}
	var list strings.Builder
	for _, f := range faults {
		fmt.Fprintf(&list, "%s to %s: %s %s %s\n", f.from.Format(time.StampMilli), f.to.Format(time.StampMilli), f.target, f.node, f.way)
	}
	c.Write("faults.log", list.String())
	c.Write("runs.log", c.SQL("SELECT * FROM commprof_run; SELECT * FROM commprof_part WHERE NOT IFNULL(run_id, 0)"))
	c.Write("sacct.log", c.OnNode("head", "sacct -aDP -o JobIDRaw,JobID,JobName,State,Start,End 2>&1 || true"))
	c.Must("cp", "-r", filepath.Join(c.Scratch, "log")+"/.", "faults.log", "runs.log", "sacct.log", folder)
	fmt.Printf("The logs, and the list of faults, are in %s\n", folder)
}
