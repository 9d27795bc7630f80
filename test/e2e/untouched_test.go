package e2e_test

import (
	"strings"
	"testing"

	"commprof/test/rig"
)

// program is one that a profiler could break, or could miss the MPI calls of.
type program struct {
	builds [][]string // each has the output, then the compiler's arguments
	script string
	calls  map[string]rig.Amount
	mail   []string
}

func awkwardPrograms(shell rig.Shell) map[string]program {
	library := func(name string, arguments ...string) []string {
		return append([]string{name, "-shared", "-fPIC"}, arguments...)
	}
	solver := library("libsolver.so", rig.App("solver.c"))
	ownNames := shell.Write("own.c", "char basename[8], backtrace[8], fnmatch[8];\n")
	audit := shell.Write("audit.c", "unsigned la_version(unsigned version) { return version; }\n")
	hungry := shell.Write("hungry.c",
		`__thread char room[1024] __attribute__((tls_model("initial-exec"))); char *take(void) { return room; }`)
	barriers := func(count uint64) map[string]rig.Amount { return map[string]rig.Amount{"MPI_Barrier": {Count: count}} }
	ring, tiny := rig.RingTraffic(2).Calls, map[string]rig.Amount{"MPI_Send": {Count: 3, Bytes: 24}}
	return map[string]program{
		"asks for a newer call": {[][]string{{"asks", rig.App("asks.c")}}, "srun ./asks MPI_Send MPI_Send_c",
			map[string]rig.Amount{"MPI_Allreduce": {Count: 2, Bytes: 8}}, nil},
		"has libc's names":   {[][]string{{"own", "-rdynamic", rig.App("ring.c"), ownNames}}, "srun ./own", ring, []string{"ring.c:"}},
		"looks at its state": {[][]string{{"untouched", rig.App("untouched.c"), "-lm"}}, "srun -n1 ./untouched", barriers(101), nil},
		"finds MPI in many ways": {[][]string{solver, {"ways", "-fPIC", rig.App("ways_in.c")}}, "srun ./ways ./libsolver.so", barriers(20),
			[]string{"MPI_Barrier", "solver.c:"}},
		"leaves its folder": {[][]string{solver, {"wanderer", rig.App("wanderer.c")}}, "srun ./wanderer", barriers(2),
			[]string{"solver.c:", "solver_solve"}},
		"waits in short threads": {[][]string{{"relay", "-pthread", rig.App("relay.c")}}, "srun ./relay >/dev/null", barriers(600),
			[]string{"% lost", "relay.c:"}},
		"gets new requests": {[][]string{{"restarts", rig.App("restarts.c")}}, "srun -N1 ./restarts >/dev/null",
			map[string]rig.Amount{"MPI_Start": {Count: 10, Bytes: 1000000}, "MPI_Startall": {Count: 10, Bytes: 1999970}},
			[]string{"3.00 MB in 30 point-to-point messages"}},
		"is audited": {[][]string{library("audit.so", audit), library("libtiny.so", hungry, rig.App("tiny_mpi.c")),
			{"audited", "-DPROGRAM", rig.App("tiny_mpi.c"), "-L.", "-ltiny", "-Wl,-rpath,$ORIGIN"}},
			"srun -n1 env LD_AUDIT=./audit.so ./audited", tiny, nil},
	}
}

func TestAwkwardProgramsRunAsUnprofiledAndAreMailed(t *testing.T) {
	c := startCluster(t)
	tests := map[string]func(cluster){}
	for name, p := range awkwardPrograms(c.shell) {
		for _, build := range p.builds {
			c.install(build[0], rig.OpenMPI().Build(c.shell, build[0], build[1:]...))
		}
		tests[name] = p.check
	}
	linger := c.shell.Write("linger.c", "#include <unistd.h>\n__attribute__((destructor)) static void linger(void) { sleep(3); }\n")
	c.install("hidden", rig.MPICH().Build(c.shell, "hidden", rig.App("ring.c"), linger))
	c.install("shed", c.shell.Write("shed", "#!/bin/sh\nLD_PRELOAD=libm.so.6 exec ./hidden\n"))
	tests["sheds the probe"] = func(c cluster) { c.checkHiddenIsNamed("srun --mpi=pmi2 ./shed") }
	tests["changes its group"] = func(c cluster) { c.checkHiddenIsNamed("srun --mpi=pmi2 sg project -c ./hidden") }
	tests["is in a step that is off"] = isInAStepThatIsOff
	c.subtests(false, tests)
}

func (c cluster) checkHiddenIsNamed(command string) {
	j := c.submit("srun ./own; "+command, "--ntasks=2", flag)
	j.checkPrints(strings.Repeat("2 ranks add up to 1\n", 2))
	if report := j.report(); len(report.Worlds) != 1 || !report.UnseenMPI || report.Health != "unknown" {
		c.t.Errorf("%d worlds, health %q, %+v", len(report.Worlds), report.Health, report.NotMeasured)
	}
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "MPI calls of hidden", "LD_PRELOAD")
}

func isInAStepThatIsOff(c cluster) {
	j := c.submit("srun ./own; srun --mpi=pmi2 --profile-comm=off ./hidden", "--ntasks=2", flag)
	if report := j.report(); len(report.Worlds) != 1 || report.UnseenMPI {
		c.t.Errorf("%d worlds, %+v", len(report.Worlds), report.NotMeasured)
	}
}

func (p program) check(c cluster) {
	plain := c.submit(p.script, "--ntasks=2")
	plain.outcome()
	j := c.submit(p.script, "--ntasks=2", flag)
	j.checkPrints(plain.output())
	report := j.report()
	counted := rig.TrafficOf(rig.OnlyWorld(c.t, report)).Calls
	for name, want := range p.calls {
		if counted[name] != want || !report.Complete {
			c.t.Errorf("%s: counted %+v, want %+v; complete: %v", name, counted[name], want, report.Complete)
		}
	}
	mail := j.mail()
	if strings.Contains(mail.subject, "cannot be judged") || strings.Contains(mail.subject, "no MPI") {
		c.t.Error(mail.subject)
	}
	rig.CheckContains(c.t, mail.parts["text/plain"], p.mail...)
}
