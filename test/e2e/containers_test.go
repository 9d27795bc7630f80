package e2e_test

import (
	"os"
	"testing"

	"commprof/internal/profile"
	"commprof/test/rig"
)

// makeImage builds a sandbox from the machine's own files: a shell, ring.c for MPICH, and what they load.
const makeImage = `mkdir -p image/{bin,etc,proc,sys,dev,tmp,var/tmp,opt}; touch image/etc/{passwd,group}
	install -D /bin/true image/.singularity.d/actions/start
	cp /bin/sh /bin/true ring-mpich image/bin; cp ring-mpich image/bin/legacy-mpich
	ldd image/bin/* | grep -o '[[:space:]]/[^ ]*' | sort -u | xargs cp --parents -L -t image /lib/*-linux-gnu/libdl.so.2`

// inImage starts a command in the sandbox. UCX cannot open another user namespace's descriptors.
func inImage(options, command string) string {
	return "/run/apptainer/bin/apptainer exec --env UCX_TLS=sysv,self " + options + " image " + command
}

func ringInImage(options string) string {
	// The PMI variables are needed only with --cleanenv, profiled or not.
	return "srun --mpi=pmi2 sh -c '" + inImage("--env PMI_FD=$PMI_FD,PMI_RANK=$PMI_RANK,PMI_SIZE=$PMI_SIZE "+options, "/bin/ring-mpich") + "'"
}

func TestContainers(t *testing.T) {
	apptainer := rig.Path("build", "apptainer")
	if _, err := os.Stat(apptainer + "/installed"); err != nil {
		t.Skip("there is no Apptainer; `make test` fetches one if micromamba is installed")
	}
	c := startCluster(t)
	for _, node := range []string{"head", "node1", "node2"} {
		c.onNode(node, "mkdir /run/apptainer; mount --bind -o ro "+apptainer+" /run/apptainer")
	}
	if result := c.run("unshare", "--user", "--map-root-user", "--mount", "true"); result.Status != 0 {
		t.Skip("Apptainer needs user namespaces, which this machine refuses:", result.Stderr)
	}
	c.must("bash", "-ec", makeImage)
	c.onNode("head", "scontrol create PartitionName=watched Nodes=ALL")

	const policy = "[policy]\npartitions = ['watched']\nexclude_programs = ['legacy-*']\n"
	// With --contain, each rank has a /dev/shm of its own, which MPICH must be told not to use.
	for bind, tests := range map[string]map[string]func(cluster){
		"never": {"asked": unbound(flag), "by policy": unbound("-pwatched"), "by hand": boundByHand},
		"asked": {
			"plain": bound("", flag), "cleanenv": bound("--cleanenv", flag), "contain": bound("--contain --cleanenv --env MPIR_CVAR_NOLOCAL=1", flag),
			"by policy": unbound("-pwatched"), "mpirun": boundUnderMpirun, "user's settings": boundBesideTheUsers,
			"writable": writableImage, "all namespaces": allNamespaces, "image file": imageFile, "instance": instance,
			"commprof run": boundByCommprofRun, "musl": muslImage, "traced": tracedInImage,
		},
		"always": {"by policy": bound("", "-pwatched"), "excluded": excludedInImage},
	} {
		t.Run("bind "+bind, func(t *testing.T) {
			c.in(t).configured(policy + "[containers]\nbind = '" + bind + "'")
			c.in(t).subtests(true, tests)
		})
	}
}

func (j job) checkPrints(want string) {
	j.t.Helper()
	if outcome := j.outcome(); outcome != "COMPLETED|0:0" || j.output() != want {
		j.t.Errorf("%s, with output:\n%s\nwant:\n%s", outcome, j.output(), want)
	}
}

func (j job) checkUnseen(phrases ...string) {
	j.t.Helper()
	report := j.report()
	if len(report.Worlds) != 0 || len(report.NotMeasured) != 1 {
		j.t.Errorf("%d worlds, and %+v", len(report.Worlds), report.NotMeasured)
	}
	rig.CheckExplains(j.t, report, phrases...)
}

func bound(options, why string) func(cluster) {
	return func(c cluster) {
		j := c.submit(ringInImage(options), fourRanks(why)...)
		j.checkPrints("4 ranks add up to 6\n")
		j.checkRing()
	}
}

func tracedInImage(c cluster) {
	j := c.submit(ringInImage("--cleanenv"), fourRanks(flag+"=trace")...)
	j.checkRing()
	j.savedWorld(profile.TraceWhole)
}

func unbound(why string) func(cluster) {
	return func(c cluster) {
		j := c.submit("srun --mpi=pmi2 "+inImage("", "/bin/ring-mpich"), fourRanks(why)...)
		j.checkPrints("4 ranks add up to 6\n")
		j.checkUnseen("inside the container", "containers.bind")
	}
}

func boundByHand(c cluster) {
	c.submit("srun --mpi=pmi2 env COMMPROF_BIND=1 "+inImage("", "/bin/ring-mpich"), fourRanks(flag)...).checkRing()
}

func boundByCommprofRun(c cluster) {
	c.submit("commprof run -o own -- " + inImage("", "/bin/ring-mpich")).outcome()
	report := c.shell.Report(c.home("own"))
	rig.CheckExact(c.t, report, rig.RingTraffic(1))
	rig.CheckExplains(c.t, report, "The names of call sites", "/bin/ring-mpich")
}

func boundUnderMpirun(c cluster) {
	c.submit("mpirun.mpich "+inImage("", "/bin/ring-mpich"), fourRanks(flag)...).checkRing()
}

func boundBesideTheUsers(c cluster) {
	look := `sh -c 'echo "$LD_PRELOAD" /opt/ring-openmpi* /var/tmp/passwd*; ring-mpich'`
	j := c.submit("APPTAINER_BIND=$PWD:/opt "+inImage("--bind /etc:/var/tmp --env LD_PRELOAD=libm.so.6", look), flag)
	plain := c.submit("APPTAINER_BIND=$PWD:/opt " + inImage("--bind /etc:/var/tmp --env LD_PRELOAD=libm.so.6", look))
	plain.outcome()
	rig.CheckContains(c.t, plain.output(), "libm.so.6 /opt/ring-openmpi /var/tmp/passwd")
	j.checkPrints(plain.output())
	rig.CheckExact(c.t, j.report(), rig.RingTraffic(1))
}

func allNamespaces(c cluster) {
	rig.CheckExact(c.t, c.submit(inImage("--containall", "/bin/ring-mpich"), flag).report(), rig.RingTraffic(1))
}

// Without --unsquash, the user would need /dev/fuse.
func imageFile(c cluster) {
	const apptainer = "PATH=$PATH:/run/apptainer/bin apptainer --quiet "
	j := c.submit(apptainer+"build ring.sif image && "+apptainer+"exec --unsquash --env UCX_TLS=self ring.sif ring-mpich", flag)
	j.checkPrints("1 ranks add up to 0\n")
	rig.CheckExact(c.t, j.report(), rig.RingTraffic(1))
}

func instance(c cluster) {
	const apptainer = "/run/apptainer/bin/apptainer --quiet "
	j := c.submit(apptainer+"instance start image one && "+apptainer+"exec --env UCX_TLS=self instance://one ring-mpich; "+
		apptainer+"instance stop one", flag)
	j.checkPrints("1 ranks add up to 0\n")
	j.checkUnseen("instance")
}

func writableImage(c cluster) {
	script := "for w in --writable -ew; do " + inImage("--no-home --no-mount cwd,bind-paths --pwd / $w", "/bin/ring-mpich") + " || exit; done"
	plain, j := c.submit(script), c.submit(script, flag)
	plain.outcome()
	j.checkPrints(plain.output())
	j.checkUnseen("writable")
}

// Alpine's C library could not load the probe.
func muslImage(c cluster) {
	c.shell.Must("musl-gcc", "-o", "hello", c.shell.Write("hello.c", "#include <stdio.h>\nint main(void) { return puts(\"hello\") < 0; }"))
	c.install("hello", c.shell.Folder+"/hello")
	c.must("bash", "-ec", "mkdir -p alpine/{bin,etc,lib,var/tmp}; touch alpine/etc/{passwd,group}; cp hello alpine/bin/sh; cp -L /lib/ld-musl-* alpine/lib")
	c.submit("/run/apptainer/bin/apptainer exec alpine /bin/sh", flag).checkPrints("hello\n")
}

func excludedInImage(c cluster) {
	j := c.submit(inImage("--cleanenv", "/bin/legacy-mpich"), "-pwatched")
	j.checkPrints("1 ranks add up to 0\n")
	j.checkUnseen("exclusion list")
}
