package e2e_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/test/rig"
)

// Ways to submit and to run that TestJobs does not cover.
func TestKinds(t *testing.T) {
	c := startCluster(t)
	tests := map[string]func(cluster){
		"one flagged step": flaggedStep, "salloc mpirun": sallocMpirun, "srun's export": srunExport, "a thousand steps": thousandSteps,
		"signals to srun": signalsToSrun,
	}
	for name, sbatch := range map[string]string{
		"NIL": "sbatch --export=NIL", "a value": "sbatch --export=COLOUR=red", "ALL and a value": "sbatch --export=ALL,COLOUR=red",
		"SBATCH_EXPORT": "SBATCH_EXPORT=NONE sbatch", "get-user-env": "sbatch --get-user-env",
		"a file": `printf 'PATH=/usr/bin\0' >variables; sbatch --export-file=variables`,
	} {
		tests["export "+name] = func(c cluster) { exported(c, sbatch) }
	}
	t.Run("as configured", func(t *testing.T) { c.in(t).subtests(true, tests) })

	t.Run("fifty killed jobs", func(t *testing.T) { fiftyKilledJobs(c.in(t)) })

	confine(c)
	c.subtests(false, map[string]func(cluster){
		"private tmp": privateTmp, "out of memory": outOfMemory, "interactive step": interactiveStep,
	})
	stopDaemon(c, "node1", "slurmd")
}

func (j job) checkRings(count int) {
	j.t.Helper()
	report := j.report()
	if len(report.Worlds) != count || !report.Complete {
		j.t.Fatalf("want %d complete worlds, found %d: %+v", count, len(report.Worlds), report.NotMeasured)
	}
	for _, world := range report.Worlds {
		if difference := cmp.Diff(rig.RingTraffic(4), rig.TrafficOf(world)); difference != "" {
			j.t.Fatal(difference)
		}
	}
}

func flaggedStep(c cluster) {
	j := c.submit(srunMPICH+"\nsrun "+flag+" ./ring-openmpi\nsrun sh -c '"+showProbe+"'", fourRanks()...)
	j.checkPrints("4 ranks add up to 6\n4 ranks add up to 6\n[]\n[]\n[]\n[]\n")
	j.checkRing()
	j.checkSteps("1:asked")
	j.mail()
}

func sallocMpirun(c cluster) {
	for _, launch := range []string{mpirunOpenMPI, mpirunMPICH} {
		name := strings.Fields(launch)[0]
		c.must("sh", "-c", "salloc -J "+name+" -N2 --ntasks-per-node=2 "+flag+" "+launch)
		c.named(name).checkRing()
		c.named(name).mail()
	}
}

// Before 23.02, NIL is only a variable's name. The script's own mpirun shows that the batch step has the probe.
func exported(c cluster, sbatch string) {
	script := exportBasics + mpirunOpenMPI + "; " + srunMPICH
	id := c.must("sh", "-c", sbatch+` --parsable -N2 --ntasks-per-node=2 --wrap "$0" `+flag, script)
	job{c, strings.TrimSpace(id)}.checkRings(2)
}

func srunExport(c cluster) {
	c.submit(`for form in NONE NIL HOME,LANG COLOUR=red ALL,LD_PRELOAD=libm.so.6 LD_PRELOAD,COMMPROF_DIR=/nowhere; do
		srun --export=$form --mpi=pmi2 ./ring-mpich; done`, fourRanks(flag)...).checkRings(6)
}

func thousandSteps(c cluster) {
	const steps, mpiEvery = 1000, 10
	j := c.submit(fmt.Sprintf(`for i in $(seq %d); do
		if ((i %% %d)); then srun --overlap --mpi=none -N1 -n1 true & else wait; %s >/dev/null; fi || exit
		((i %% 100)) || echo $i steps
	done`, steps, mpiEvery, srunMPICH), fourRanks(flag)...)
	for done := 100; done <= steps; done += 100 {
		j.waitForOutput(fmt.Sprint(done, " steps"))
	}
	j.checkRings(steps / mpiEvery)
	if completed := strings.Count(c.must("sacct", "-nPj", j.id, "-o", "State"), "COMPLETED"); completed != steps+2 {
		c.t.Errorf("with the job and its batch step, %d completed", completed)
	}
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "100 MPI runs")
}

func signalsToSrun(c cluster) {
	script := `set -m; for signal in INT TERM USR1 PIPE; do
		rm -f up-$SLURM_JOB_ID
		srun -X sh -c 'trap "exit 3" INT TERM USR1 PIPE; touch up-$SLURM_JOB_ID; for i in $(seq 50); do sleep 0.1; done' 2>/dev/null &
		until [ -e up-$SLURM_JOB_ID ]; do sleep 0.1; done
		sleep 1; kill -$signal $!; wait $!; echo "$signal: $?"
	done 2>/dev/null`
	plain, profiled := c.submit(script), c.submit(script, flag)
	plain.outcome()
	rig.CheckContains(c.t, plain.output(), "USR1: 3")
	profiled.checkPrints(plain.output())
}

func fiftyKilledJobs(c cluster) {
	const script = `UCX_TLS=self ./ring-mpich hang | { read -r _; scancel --full --signal=KILL $SLURM_JOB_ID; }`
	first := c.submit(script, flag+"=nomail", "--array=1-50%4")
	c.eventually("each job has its run", func() bool {
		return c.sql("SELECT COUNT(*) FROM commprof_record WHERE job_id >= "+first.id) == "50"
	})
	for _, node := range []string{"node1", "node2"} {
		c.eventually(node+" is clean", func() bool {
			return c.onNode(node, "find /run/commprof -mindepth 1; find /dev/shm -name '*segment'") == ""
		})
	}
}

// stopDaemon fails the test if the daemon does not end.
func stopDaemon(c cluster, host, daemon string) {
	c.onNode(host, "old=$(cat /run/"+daemon+".pid); kill $old; while kill -0 $old 2>/dev/null; do sleep 0.1; done")
}

// site is the cluster's folder by a name outside /tmp, which job_container/tmpfs hides.
const site = "/run/site"

// confine restarts Slurm with private /tmp and /dev/shm, memory limits and interactive steps, for the rest of the cluster's life.
// Slurm polls for the limits, because cgroups belong to the machine.
func confine(c cluster) {
	c.onNode("head", `cd /etc/slurm; sed -i 's|`+c.folder+`|`+site+`|' plugstack.conf
		sed -i '/^JobAcctGatherType/d; s/=CR_CPU$/=CR_CPU_Memory/' slurm.conf
		printf '%s\n' JobContainerType=job_container/tmpfs PrologFlags=contain LaunchParameters=use_interactive_step DefMemPerCPU=250 \
			JobAcctGatherType=jobacct_gather/linux JobAcctGatherParams=OverMemoryKill JobAcctGatherFrequency=task=1 >>slurm.conf
		printf '%s\n' AutoBasePath=true BasePath=/run/containers >job_container.conf`)
	for _, host := range []string{"head", "node1", "node2"} {
		daemon := map[bool]string{true: "slurmctld", false: "slurmd"}[host == "head"]
		stopDaemon(c, host, daemon)
		c.onNode(host, fmt.Sprintf("mkdir %[1]s; mount --bind %[2]s %[1]s; %[3]s </dev/null >/dev/null 2>&1", site, c.folder, daemon))
	}
	c.eventually("the nodes are back", func() bool { return c.run("sinfo", "-h", "-o", "%t %D").Stdout == "idle 2\n" })
}

func confined(options ...string) []string {
	return fourRanks(append(options, "--chdir="+site+"/home/user1")...)
}

func privateTmp(c cluster) {
	c.onNode("node1", "touch /dev/shm/outside")
	j := c.submit("ls -A /tmp /dev/shm; "+srunOpenMPI+"; "+mpirunOpenMPI, confined(flag)...)
	j.checkPrints("/dev/shm:\n\n/tmp:\n4 ranks add up to 6\n4 ranks add up to 6\n")
	j.checkRings(2)
	j.mail()
}

func outOfMemory(c cluster) {
	c.install("glutton", rig.OpenMPI().Build(c.shell, "glutton", rig.App("glutton.c")))
	j := c.submit("srun ./glutton", confined(flag)...)
	report := j.report()
	world := rig.OnlyWorld(c.t, report)
	if barriers := rig.TrafficOf(world).Calls["MPI_Barrier"].Count; report.Complete || world.KilledRanks != 4 || barriers != 4 {
		c.t.Errorf("complete %v, %d killed, %d barriers", report.Complete, world.KilledRanks, barriers)
	}
	rig.CheckContains(c.t, j.output(), "exceeded memory limit")
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "incomplete: the job ran out of memory", "step 0", "--mem")
}

// With use_interactive_step, salloc's shell runs on a node, and so do some of its mpirun's ranks.
func interactiveStep(c cluster) {
	c.configured("[policy]\npartitions = ['main']")
	for name, option := range map[string]string{"asked": flag, "policy": "--comment=none"} {
		shell := c.home("shell-" + name)
		c.install("shell-"+name, c.shell.Write("shell", "#!/bin/sh\n"+mpirunOpenMPI))
		c.must("env", "-C", site+"/home/user1", "SHELL="+strings.Replace(shell, c.folder, site, 1), "/usr/bin/python3", "-c",
			"import pty, sys; pty.spawn(sys.argv[1:])", "salloc", "-J", name, "-N2", "--ntasks-per-node=2", option)
		c.named(name).checkRing()
		c.named(name).checkSteps(fmt.Sprintf("0:%s* interactive:%[1]s*", name))
	}
}
