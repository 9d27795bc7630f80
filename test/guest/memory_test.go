package guest_test

import (
	"fmt"
	"strings"
	"testing"

	"commprof/test/rig"
)

// showMemory prints the job's shared memory, and what the job and the step may still take. Files' pages can be dropped.
const showMemory = `task=/sys/fs/cgroup$(cut -d: -f3 /proc/self/cgroup) job=${task%/step_*}
used() { awk "/^($2) /"' { sum += $2 } END { print sum }' $1/memory.stat; }
left() { echo $(($(sort -n $1/memory.max $1/memory.high | head -n 1) - $(used $1 'anon|shmem|kernel'))); }
echo memory $(used $job shmem) $(left $job) $(left ${task%/*})`

type memory struct{ shared, leftToJob, leftToStep int64 }

func (j job) memory() (m memory) {
	j.t.Helper()
	if outcome := j.outcome(); outcome != "COMPLETED|0:0" {
		j.t.Fatal(outcome)
	}
	_, err := fmt.Sscanf(j.output(), "memory %d %d %d", &m.shared, &m.leftToJob, &m.leftToStep)
	rig.Check(j.t, err)
	return m
}

func TestProfilingTakesNoneOfAJobsMemory(t *testing.T) {
	g := enter(t)
	g.build("busy_then.c")
	g.install("show", g.shell.Write("show", "#!/bin/bash\n"+showMemory+"\n"))
	const hugePages = " >/sys/kernel/mm/transparent_hugepage/enabled" // which come and go by 2 MiB from run to run
	g.asRoot("systemctl stop commprof-collector; echo never" + hugePages)
	t.Cleanup(func() { g.asRoot("systemctl start commprof-collector; echo always" + hugePages) })
	// The first program's files stay, and Slurm writes the job's limit anew for the step that starts beside the second.
	const script = `srun ./busy_then 20000 true
srun ./busy_then 20000 'touch asked; until [ -e answered ]; do sleep 0.2; done; rm asked answered; ./show' &
until [ -e asked ]; do sleep 0.2; done; srun --overlap -n1 true; touch answered; wait`
	plain := g.submit(script, "--ntasks=2", "--mem=200M").memory()
	j := g.submit(script, "--ntasks=2", "--mem=200M", flag+"=trace")
	traced := j.memory()
	t.Logf("unprofiled %+v, traced %+v", plain, traced)
	const noise, allowed = 512 << 10, 2 * 2 << 20
	if traced.shared > plain.shared+noise {
		t.Error("the job is charged for the probe's files")
	}
	for _, gained := range []int64{traced.leftToJob - plain.leftToJob, traced.leftToStep - plain.leftToStep} {
		if gained < 0 || gained > allowed+noise {
			t.Errorf("profiling changes the memory that is left by %d bytes", gained)
		}
	}

	folder := "/run/commprof/" + j.id + "." + strings.TrimSpace(g.must("id", "-u"))
	if seen := g.as("user2").run("sh", "-c", "ls /run/commprof || ls -d "+folder+"/ranks || ls /var/spool/commprof"); seen.Status == 0 {
		t.Errorf("another user sees %q", seen.Stdout)
	}
	g.asRoot("systemctl start commprof-collector")
	if report := j.report(); len(report.Worlds) != 2 || !report.Complete {
		t.Errorf("%d worlds, with the gaps %v", len(report.Worlds), report.NotMeasured)
	}
	g.eventually("nothing of the job is left", func() bool { return g.asRoot("ls -A /run/commprof; pgrep -x commprof-step || true") == "" })
}
