package e2e_test

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/report/view/reasons"
	"commprof/test/rig"
)

// makeImage builds a sandbox from the machine's own files: a shell, ring.c for MPICH, and what they load.
const makeImage = `mkdir -p image/{bin,etc,proc,sys,dev,tmp,var/tmp,opt}; touch image/etc/{passwd,group}
	install -D /bin/true image/.singularity.d/actions/start
	cp /bin/{sh,bash,true,env} ring-mpich image/bin; cp ring-mpich image/bin/legacy-mpich
	ldd image/bin/* | grep -o '[[:space:]]/[^ ]*' | sort -u | xargs cp --parents -L -t image /lib/*-linux-gnu/libdl.so.2`

func (c cluster) makeImages() {
	if result := c.run("unshare", "--user", "--map-root-user", "--mount", "true"); result.Status != 0 {
		c.t.Skip("containers need user namespaces, which this machine refuses:", result.Stderr)
	}
	c.must("bash", "-ec", makeImage)
}

const apptainer = "/run/apptainer/bin/apptainer "

// inImage starts a command in the sandbox. UCX cannot open another user namespace's descriptors.
func inImage(options, command string) string {
	return apptainer + "exec --env UCX_TLS=sysv,self " + options + " image " + command
}

func ringInImage(options string) string {
	// The PMI variables are needed only with --cleanenv, profiled or not.
	return "srun --mpi=pmi2 sh -c '" +
		inImage("--env PMI_FD=$PMI_FD,PMI_RANK=$PMI_RANK,PMI_SIZE=$PMI_SIZE "+options, "/bin/ring-mpich") + "'"
}

func TestContainers(t *testing.T) {
	installed := rig.Path("build", "apptainer")
	if _, err := os.Stat(installed + "/installed"); err != nil {
		t.Skip("there is no Apptainer; `make test-all` fetches one if micromamba is installed")
	}
	c := startCluster(t)
	for _, node := range []string{"head", "node1", "node2"} {
		c.onNode(node, "mkdir /run/apptainer; mount --bind -o ro "+installed+" /run/apptainer")
	}
	c.makeImages()
	c.onNode("head", "scontrol create PartitionName=watched Nodes=ALL")

	const policy = "[policy]\npartitions = ['watched']\nexclude_programs = ['legacy-*']\n"
	// With --contain, each rank has a /dev/shm of its own, which MPICH must be told not to use.
	for setting, tests := range map[string]map[string]func(cluster){
		"": {
			"plain": bound("", flag), "cleanenv": bound("--cleanenv", flag),
			"contain":   bound("--contain --cleanenv --env MPIR_CVAR_NOLOCAL=1", flag),
			"by policy": bound("", "-pwatched"), "mpirun": boundUnderMpirun, "user's settings": boundBesideTheUsers,
			"lookalikes": boundDespiteLookalikes, "excluded": excludedInImage,
			"writable": writableImage, "all namespaces": allNamespaces, "image file": imageFile, "instance": instance,
			"commprof run": boundByCommprofRun, "traced": tracedInImage,
			"image's settings": boundBesideTheImages, "strict site": strictSite,
			"musl": muslImage, "old glibc": oldGlibcImage, "other processor": foreignImage, "static program": staticInImage,
		},
		"bind = 'asked'": {"asked": bound("", flag), "by policy": unbound("-pwatched")},
		"bind = 'never'": {"asked": unbound(flag), "by hand": boundByHand},
	} {
		t.Run(cmp.Or(setting, "by default"), func(t *testing.T) {
			c.in(t).configured(policy + "[containers]\n" + setting)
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
	// A program that lasts long enough is also named, beside the cause.
	causes := slices.DeleteFunc(rig.BesideSamples(report), func(gap reasons.NotMeasured) bool {
		return strings.Contains(gap.Why, "had an MPI library loaded")
	})
	if len(report.Worlds) != 0 || len(causes) != 1 {
		j.t.Errorf("%d worlds, and %+v", len(report.Worlds), report.NotMeasured)
	}
	rig.CheckExplains(j.t, report, phrases...)
}

func (j job) checkNoContainerGap() {
	j.t.Helper()
	for _, gap := range j.report().NotMeasured {
		if strings.Contains(gap.What, "container") {
			j.t.Errorf("%+v", gap)
		}
	}
}

func bound(options, why string) func(cluster) {
	return func(c cluster) {
		j := c.submit(ringInImage(options), fourRanks(why)...)
		j.checkPrints("4 ranks add up to 6\n")
		j.checkRing()
		j.checkNoContainerGap()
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
	rig.CheckSitesIn(c.t, rig.OnlyWorld(c.t, report), "ring.c")
}

func boundUnderMpirun(c cluster) {
	c.submit("mpirun.mpich "+inImage("", "/bin/ring-mpich"), fourRanks(flag)...).checkRing()
}

// sameAsUnprofiled runs a script both ways, checks that it prints what is given among the same output, and returns the profiled job.
func (c cluster) sameAsUnprofiled(script, prints string) job {
	c.t.Helper()
	plain, j := c.submit(script), c.submit(script, flag)
	plain.outcome()
	rig.CheckContains(c.t, plain.output(), prints)
	j.checkPrints(plain.output())
	return j
}

// showSettings prints what the probe's way in could disturb, less the probe itself.
const showSettings = `bash -c 'echo "${LD_PRELOAD#*/libcommprof.so:}" "$COLOUR" "$APPTAINER_BIND" "$PATH" /opt/ring-openmpi*; ring-mpich'`

func boundBesideTheUsers(c cluster) {
	j := c.sameAsUnprofiled("APPTAINER_BIND=$PWD:/opt "+inImage("--bind /etc:/var/tmp --env LD_PRELOAD=libm.so.6,COLOUR=red", showSettings)+
		"\nLD_PRELOAD=$LD_PRELOAD:libm.so.6 "+inImage("--no-eval --underlay", `bash -c 'echo ${LD_PRELOAD##*:}'`),
		"libm.so.6 red /var/tmp,/opt ")
	rig.CheckExact(c.t, j.report(), rig.RingTraffic(1))
}

// None of these makes the container writable, or starts another.
func boundDespiteLookalikes(c cluster) {
	j := c.sameAsUnprofiled(apptainer+"exec --help >/dev/null; COMMPROF_MOUNTED=1 APPTAINER_WRITABLE=false "+
		inImage("--cleanenv", `bash -uc 'echo "[$APPTAINER_BIND]"; ring-mpich'`), "[]")
	report := j.report()
	rig.CheckExact(c.t, report, rig.RingTraffic(1))
	for _, entry := range report.NotMeasured {
		if entry.Unseen != "" {
			c.t.Errorf("%+v", entry)
		}
	}
}

func boundBesideTheImages(c cluster) {
	c.must("bash", "-ec", `cp -r image custom; mkdir custom/.singularity.d/env; touch custom/.singularity.d/env/99-base.sh
		echo 'export LD_PRELOAD=libm.so.6 COLOUR=blue; set -eu' >custom/.singularity.d/env/90-environment.sh
		echo libdl.so.2 >custom/etc/ld.so.preload`)
	j := c.sameAsUnprofiled(apptainer+"exec --env UCX_TLS=self custom "+showSettings+"\n"+
		apptainer+`exec custom bash -c '[[ $(</proc/$$/maps) == *libdl* ]] && echo preloaded'`, "libm.so.6 blue ")
	rig.CheckContains(c.t, j.output(), "preloaded")
	rig.CheckExact(c.t, j.report(), rig.RingTraffic(1))
}

// Under the first, a bind brings a warning. Under the second, it fails the container.
func strictSite(c cluster) {
	for name, settings := range map[string]string{
		"no-binds": "user bind control = no", "no-layers": "enable overlay = no\nenable underlay = no",
	} {
		c.install(name,
			c.shell.Write(name, "mount home = no\nconfig resolv_conf = no\nbinary path = /run/apptainer/bin:$PATH\n"+settings+"\n"))
		j := c.sameAsUnprofiled(apptainer+"-c "+name+" exec --no-mount cwd --pwd / --env UCX_TLS=self image ring-mpich",
			"1 ranks add up to 0")
		j.checkUnseen("inside the container", "apptainer.conf")
	}
}

func allNamespaces(c cluster) {
	rig.CheckExact(c.t, c.submit(inImage("--containall", "/bin/ring-mpich"), flag).report(), rig.RingTraffic(1))
}

// Without --unsquash, the user would need /dev/fuse.
func imageFile(c cluster) {
	j := c.submit("PATH=$PATH:/run/apptainer/bin; apptainer -q build ring.sif image "+
		"&& apptainer -q exec --unsquash --env UCX_TLS=self ring.sif ring-mpich", flag)
	j.checkPrints("1 ranks add up to 0\n")
	rig.CheckExact(c.t, j.report(), rig.RingTraffic(1))
	j.checkSitesIn("ring.c")
}

func instance(c cluster) {
	script := func(name, before string) string {
		return before + apptainer + "-q instance start image " + name + " && " +
			apptainer + "exec --env UCX_TLS=self instance://" + name + " ring-mpich\n" +
			apptainer + "-q instance stop " + name
	}
	own, other := c.submit(script("own", ""), flag), c.submit(script("other", "env -u LD_PRELOAD "), flag)
	own.checkPrints("1 ranks add up to 0\n")
	rig.CheckExact(c.t, own.report(), rig.RingTraffic(1))
	own.checkNoContainerGap()
	other.checkPrints("1 ranks add up to 0\n")
	other.checkUnseen("instance that was started outside")
}

func writableImage(c cluster) {
	script := "for w in --writable -ew; do " +
		inImage("--no-home --no-mount cwd,bind-paths --pwd / $w", "/bin/ring-mpich") + " || exit; done"
	c.sameAsUnprofiled(script, "1 ranks add up to 0").checkUnseen("writable")
}

// emptyImage makes a sandbox with no program.
func (c cluster) emptyImage(name string) {
	c.must("bash", "-ec", "mkdir -p $0/{bin,etc,lib,lib64,var/tmp}; touch $0/etc/{passwd,group}", name)
}

// checkTinyMPI builds tiny_mpi.c into an image. No real MPI is packaged for those C libraries.
func (c cluster) checkTinyMPI(image string, compiler ...string) {
	library, program := c.home(image+"/lib/libtiny.so"), c.home(image+"/bin/tiny")
	c.shell.Must(append(compiler, "-shared", "-fPIC", "-Wl,-soname,libtiny.so", "-o", library, rig.App("tiny_mpi.c"))...)
	c.shell.Must(append(compiler, "-DPROGRAM", "-Wl,-rpath,/lib", "-o", program, rig.App("tiny_mpi.c"), library)...)
	j := c.submit(apptainer+"exec "+image+" tiny", flag)
	j.checkPrints("3 sent\n")
	if sends := rig.TrafficOf(rig.OnlyWorld(c.t, j.report())).Calls["MPI_Send"]; sends.Count != 3 || sends.Bytes != 24 {
		c.t.Errorf("MPI_Send: %+v", sends)
	}
	j.checkNoContainerGap()
}

func muslImage(c cluster) {
	c.emptyImage("alpine")
	c.must("bash", "-ec", "cp -L /lib/ld-musl-* alpine/lib")
	c.checkTinyMPI("alpine", "musl-gcc")
}

func oldGlibcImage(c cluster) {
	roots, _ := filepath.Glob(rig.Path("build", "apptainer", "old-glibc", "*", "sysroot"))
	if len(roots) == 0 {
		c.t.Skip("there is no old glibc; `make test-all` fetches one if micromamba is installed")
	}
	c.emptyImage("centos")
	c.shell.Must("bash", "-ec", `for to in lib lib64; do cp -L "$0"/lib64/{ld-linux*,libc.so.6} "$1/$to"; done`, roots[0], c.home("centos"))
	c.checkTinyMPI("centos", "cc", "--sysroot="+roots[0], "-B"+roots[0]+"/usr/lib64", "-L"+roots[0]+"/usr/lib64")
}

// Only the name of its loader is foreign here, since running such an image takes an emulator in the kernel's settings.
func foreignImage(c cluster) {
	c.emptyImage("foreign")
	c.must("touch", "foreign/lib64/ld64.so.2")
	c.shell.Must("musl-gcc", "-static", "-o", c.home("foreign/bin/show"), c.shell.Write("show.c", showPreload))
	c.sameAsUnprofiled(apptainer+"exec foreign show", "[]").checkUnseen("another processor")
}

const showPreload = `#include <stdio.h>
#include <stdlib.h>
int main(void) { return printf("[%s]", getenv("LD_PRELOAD") ?: "") < 0; }`

func staticInImage(c cluster) {
	c.emptyImage("static")
	c.shell.Must("musl-gcc", "-static", "-o", c.home("static/bin/true"), c.shell.Write("true.c", "int main(void) { return 0; }"))
	j := c.submit(apptainer+"exec static true && "+inImage("", "ring-mpich"), flag)
	j.checkPrints("1 ranks add up to 0\n")
	rig.CheckExplains(c.t, j.report(), "inside the container", "linked statically")
}

func excludedInImage(c cluster) {
	j := c.submit(inImage("--cleanenv", "/bin/legacy-mpich"), "-pwatched")
	j.checkPrints("1 ranks add up to 0\n")
	j.checkUnseen("exclusion list")
}
