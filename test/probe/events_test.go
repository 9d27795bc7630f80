package probe_test

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/report/view/reasons"
	"commprof/test/rig"
)

const taskClock, pageFaults = "perf::TASK-CLOCK", "perf::PAGE-FAULTS"

func profileWith(shell rig.Shell, options string, words ...string) rig.Report {
	shell.T.Helper()
	shell.Must(append([]string{rig.Commprof(), "run", "-o", "out", "--with", options, "--"}, words...)...)
	return shell.Report("out")
}

func checkBetween(t *testing.T, what string, got, least, most float64) {
	t.Helper()
	if got < least || got > most {
		t.Errorf("%s is %.4g, not from %.4g to %.4g", what, got, least, most)
	}
}

// resources builds the program of that name. MPICH's ranks always spin while they wait.
func resources(t *testing.T) (rig.MPI, rig.Shell, string) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "OMP_WAIT_POLICY=passive")...)
	return mpi, shell, mpi.Build(shell, "app", "-fopenmp", rig.App("resources.c"))
}

func needsCounters(t *testing.T) {
	t.Helper()
	if level, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid"); len(level) == 0 || os.Geteuid() != 0 && level[0] > '2' {
		t.Skip("this kernel lets no ordinary user count events")
	}
}

// workingPAPI returns the prefix of a PAPI that knows this processor.
func workingPAPI(t *testing.T, shell rig.Shell) string {
	t.Helper()
	for _, prefix := range []string{"/usr", rig.Path("build", "papi")} {
		if _, err := os.Stat(prefix + "/bin/papi_command_line"); err == nil &&
			strings.Contains(shell.Run(prefix+"/bin/papi_command_line", taskClock).Stdout, "Successfully") {
			return prefix
		}
	}
	t.Skip("no PAPI here knows this processor; `make test-all` fetches one if micromamba is installed")
	return ""
}

func TestEventsCoverOpenMPThreads(t *testing.T) {
	needsCounters(t)
	mpi, shell, app := resources(t)
	for _, mode := range []string{"threads", "early-threads"} {
		report := profile(shell, mpi.Launch(2, app, mode)...)
		world := rig.OnlyWorld(t, report)
		checkBetween(t, mode+": task clock", world.PAPI[taskClock].Total, 0.57e9, 0.9e9)
		checkBetween(t, mode+": CPU time", world.Usage.CPUSeconds.Mean, 0.3, 0.36)
		if !world.Uses.OpenMP {
			t.Errorf("%s: its threads were not noticed", mode)
		}
	}
}

func TestSpinningInMPIIsLeftOutOfTheEstimate(t *testing.T) {
	needsCounters(t)
	mpi, shell, app := resources(t)
	clock := rig.OnlyWorld(t, profile(shell, mpi.Launch(2, app, "spin")...)).PAPI[taskClock]
	if clock.Outside == nil || clock.Multiplexed {
		t.Fatalf("%+v", clock)
	}
	checkBetween(t, "the estimate outside MPI", *clock.Outside, 0.32e9, 0.52e9)
	checkBetween(t, "the spinning", clock.Total-*clock.Outside, 0.1e9, 5e9)
}

func TestAKilledRankKeepsItsCounts(t *testing.T) {
	needsCounters(t)
	mpi, shell, app := resources(t)
	_, report := shell.Profile(mpi.Launch(1, app, "killed")...)
	world := rig.OnlyWorld(t, report)
	checkBetween(t, "task clock", world.PAPI[taskClock].Total, 0.19e9, 0.4e9)
	checkBetween(t, "page faults", world.PAPI[pageFaults].Total, 5000, 5500)
	checkBetween(t, "CPU time", world.Usage.CPUSeconds.Max, 0.2, 0.4)
}

func TestARankKilledFarFromMPIKeepsItsMemory(t *testing.T) {
	mpi, shell, app := resources(t)
	_, report := shell.Profile(mpi.Launch(1, app, "out-of-memory")...)
	usage := rig.OnlyWorld(t, report).Usage
	checkBetween(t, "peak memory", usage.PeakMemoryBytes.Max, 10*5000*4096, 400e6)
	checkBetween(t, "CPU time", usage.CPUSeconds.Max, 0.5, 3)
	rig.CheckExplains(t, report, "killed ranks' counters")
}

func TestACancelledThreadHoldsNoLock(t *testing.T) {
	mpi, shell, app := resources(t)
	if usage := rig.OnlyWorld(t, profile(shell, mpi.Launch(1, app, "cancel")...)).Usage; usage.CPUSeconds.Max < 0.2 {
		t.Errorf("the last reading is missing: %+v", usage)
	}
}

func TestAWorkerThreadsCallsAreInMPIToo(t *testing.T) {
	needsCounters(t)
	mpi, shell, app := resources(t)
	clock := rig.OnlyWorld(t, profile(shell, mpi.Launch(1, app, "worker")...)).PAPI[taskClock]
	if clock.Outside == nil || *clock.Outside > clock.Total/2 {
		t.Errorf("%+v", clock)
	}
}

func TestUnreadableIODisturbsNoOtherUsage(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "UCX_TLS=self")...)
	// As for a program that its user may run but not read.
	report := profile(shell, "strace", "-f", "-o", "trace", "-P", "/proc/self/io", "-e", "inject=openat:error=EACCES",
		mpi.Build(shell, "ring", rig.App("ring.c")))
	if usage := rig.OnlyWorld(t, report).Usage; usage == nil || usage.ReadBytes != nil || usage.PeakMemoryBytes.Max == 0 {
		t.Errorf("%+v", usage)
	}
	rig.CheckExplains(t, report, "Each rank's I/O")
}

func TestEachRanksUsage(t *testing.T) {
	mpi, shell, app := resources(t)
	report := profile(shell, mpi.Launch(1, "taskset", "-c", "0", app, "usage")...)
	used := rig.OnlyWorld(t, report).PerRank[0]
	checkBetween(t, "bytes written", float64(*used.WrittenBytes), 8e6, 8.001e6)
	checkBetween(t, "bytes read", float64(*used.ReadBytes), 1e6, 1.001e6)
	checkBetween(t, "peak memory", float64(used.PeakMemoryBytes), 5000*4096, 200e6)
	checkBetween(t, "CPU time", used.CPUSeconds, 0.1, 0.25)
	checkBetween(t, "time asleep", used.BlockedSeconds, 0.19, used.Seconds-0.1)
	if used.Affinity != "0" || used.Threads < 1 || report.Worlds[0].Uses.OpenMP {
		t.Errorf("%+v, %+v", used.RankUsage, report.Worlds[0].Uses)
	}
}

func TestTheProgramsDescriptorsAreLeftAlone(t *testing.T) {
	needsCounters(t)
	mpi, shell, app := resources(t)
	report := profile(shell, mpi.Launch(1, app, "close-all")...)
	if events := rig.OnlyWorld(t, report).PAPI; len(events) > 0 {
		t.Errorf("%+v", events)
	}
	rig.CheckExplains(t, report, "closed their file descriptors")
}

func TestEventsThatOnlyPAPIKnows(t *testing.T) {
	needsCounters(t)
	mpi, shell, app := resources(t)
	// A table of presets on software counters takes the same way as the one for floating-point operations.
	prefix, table := workingPAPI(t, shell), ""
	for unit := range strings.SplitSeq(
		regexp.MustCompile(`PMUs supported: (.*)`).FindStringSubmatch(shell.Must(prefix + "/bin/papi_component_avail"))[1], ", ") {
		table += "CPU," + unit + "\n"
	}
	const terms = ",perf::PERF_COUNT_SW_PAGE_FAULTS,perf::PERF_COUNT_SW_PAGE_FAULTS_MIN\n"
	table += "PRESET,PAPI_SP_OPS,DERIVED_ADD" + terms + "PRESET,PAPI_DP_OPS,DERIVED_POSTFIX,N0|N1|4|*|+|" +
		terms + "PRESET,PAPI_VEC_DP,DERIVED_POSTFIX,N0|N1|/|" + terms
	shell = shell.With("LD_LIBRARY_PATH="+prefix+"/lib", "PAPI_CSV_EVENT_FILE="+shell.Write("events.csv", table))
	report := profileWith(shell, "papi=perf::PERF_COUNT_SW_PAGE_FAULTS+PAPI_SP_OPS+PAPI_DP_OPS+PAPI_VEC_DP+NO_SUCH_EVENT+"+taskClock,
		mpi.Launch(1, app, "usage")...)
	events := rig.OnlyWorld(t, report).PAPI
	faults := events["perf::PERF_COUNT_SW_PAGE_FAULTS"].Total
	checkBetween(t, "page faults", faults, 5000, 6000)
	checkBetween(t, "their sum", events["PAPI_SP_OPS"].Total, 1.99*faults, 2.01*faults)
	checkBetween(t, "their weighted sum", events["PAPI_DP_OPS"].Total, 4.98*faults, 5.02*faults)
	rig.CheckExplains(t, report, "The event NO_SUCH_EVENT", "papi_avail")
	rig.CheckExplains(t, report, "The event PAPI_VEC_DP", "cannot be summed")
	if len(events) != 4 {
		t.Errorf("%+v", events)
	}
}

func TestAProgramsOwnPAPIComesFirst(t *testing.T) {
	needsCounters(t)
	mpi, shell, app := resources(t)
	prefix := workingPAPI(t, shell)
	shell = shell.With("LD_LIBRARY_PATH=" + prefix + "/lib")
	user := mpi.Build(shell, "user", "-I"+prefix+"/include", rig.App("papi_user.c"), "-L"+prefix+"/lib", "-lpapi")
	for _, command := range [][]string{
		{user}, {app, "load", "libpapi.so"}, {"env", "LD_PRELOAD=" + rig.Probe() + ":libpfm.so.4", app, "load", "libm.so.6"},
	} {
		report := profile(shell, mpi.Launch(1, command...)...)
		if events := rig.OnlyWorld(t, report).PAPI; len(events) > 0 {
			t.Errorf("%v: %+v", command, events)
		}
		rig.CheckExplains(t, report, "another tool uses them", "stood down")
	}
}

func TestABrokenPAPIDisturbsNothingElse(t *testing.T) {
	needsCounters(t)
	mpi := rig.MPICH()
	shell := rig.NewShell(t, mpi.Environment...)
	launch := mpi.Launch(2, mpi.Build(shell, "ring", rig.App("ring.c")))
	with := func(name, source string) rig.Shell {
		if source != "" {
			shell.Must("gcc", "-shared", "-fPIC", "-o", name, shell.Write("stub.c", source))
		}
		return shell.With("COMMPROF_CONFIG=" + shell.Write("site.toml", "papi.library = '"+shell.Folder+"/"+name+"'"))
	}
	otherRelease := "int PAPI_library_init(int version) { return -1; }\n"
	for name := range strings.FieldsSeq("PAPI_num_components PAPI_disable_component PAPI_event_name_to_code " +
		"PAPI_event_code_to_name PAPI_get_event_info PAPI_shutdown pfm_get_os_event_encoding") {
		otherRelease += "int " + name + "(void) { return 0; }\n"
	}
	for why, source := range map[string]string{"was not found": "", "would not start": otherRelease} {
		report := profileWith(with(why+".so", source), "papi=PAPI_DP_OPS+"+taskClock, launch...)
		rig.CheckExact(t, report, rig.RingTraffic(2))
		rig.CheckExplains(t, report, "PAPI_DP_OPS", why)
		if events := report.Worlds[0].PAPI; len(events) != 1 || events[taskClock].Total == 0 {
			t.Errorf("%+v", events)
		}
	}

	crashing := with("crash.so", "__attribute__((constructor)) static void crash(void) { __builtin_trap(); }")
	report := profileWith(crashing, "nopapi,papi=PAPI_DP_OPS", launch...)
	rig.CheckExact(t, report, rig.RingTraffic(2))
	rig.CheckExplains(t, report, "PAPI", "nopapi")
}

// The default events ask PAPI only where cycles can be counted, so strace makes each hardware event one of the kernel's own.
func TestDefaultEventsRunOnlyTheSitesPAPI(t *testing.T) {
	needsCounters(t)
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "UCX_TLS=self")...)
	const marking = `#include <fcntl.h>
		__attribute__((constructor)) static void mark(void) { creat(MARK, 0600); }
		int pfm_get_os_event_encoding(void) { return 0; }`
	const papi = `int PAPI_library_init(int version) { return version; }
		int PAPI_num_components(void) { return 0; } int PAPI_disable_component(void) { return 0; }
		int PAPI_event_name_to_code(void) { return 0; }
		int PAPI_event_code_to_name(void) { return 0; } int PAPI_get_event_info(void) { return 0; }`
	shell.Must("mkdir", "job", "site", "marks")
	for _, owner := range []string{"job", "site"} {
		build := func(name, source string, more ...string) {
			shell.Must(append([]string{"gcc", "-shared", "-fPIC", "-o", owner + "/" + name, shell.Write("stub.c", source),
				fmt.Sprintf(`-DMARK="%s/marks/%s-%s"`, shell.Folder, owner, name)}, more...)...)
		}
		build("libpfm.so.4", marking, "-Wl,-soname,libpfm.so.4")
		build("libpapi.so", marking+papi, "-Wl,--no-as-needed", owner+"/libpfm.so.4")
	}
	ring := mpi.Build(shell, "ring", rig.App("ring.c"), "-Wl,--disable-new-dtags,-rpath,"+shell.Folder+"/job")
	shell = shell.With("LD_LIBRARY_PATH=" + shell.Folder + "/job")
	run := func(shell rig.Shell, options string) (world rig.World, marks string) {
		report := profileWith(shell, options,
			"strace", "-o", "trace", "-e", "trace=perf_event_open", "-e", "inject=perf_event_open:poke_enter=@arg1=01000000", ring)
		return rig.OnlyWorld(t, report), strings.Join(strings.Fields(shell.Must("sh", "-c", "ls marks; rm -f marks/*")), " ")
	}
	if world, marks := run(shell, "nompit"); marks != "" || world.PAPI["PAPI_TOT_CYC"].Total == 0 {
		t.Errorf("with the system's PAPI: ran %q, and counted %v", marks, world.PAPI)
	}
	site := shell.With("COMMPROF_CONFIG=" + shell.Write("site.toml", "papi.library = '"+shell.Folder+"/site/libpapi.so'"))
	if world, marks := run(site, "nompit"); marks != "site-libpapi.so site-libpfm.so.4" || world.PAPI["PAPI_FP_OPS"].Total == 0 {
		t.Errorf("with the site's PAPI: ran %q, and counted %v", marks, world.PAPI)
	}
	if _, marks := run(site.With("APPTAINER_CONTAINER=image.sif"), "nompit"); marks != "" {
		t.Errorf("in a container: ran %q", marks)
	}
	if _, marks := run(shell, "papi=PAPI_FP_OPS"); marks != "job-libpapi.so job-libpfm.so.4" {
		t.Errorf("for a user who names an event: ran %q", marks)
	}
}

func TestForbiddenCountersAreNotZeros(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t, append(mpi.Environment, "UCX_TLS=self")...)
	report := profile(shell, "strace", "-f", "-o", "trace", "-e", "inject=perf_event_open:error=EACCES",
		mpi.Build(shell, "ring", rig.App("ring.c")))
	rig.CheckExact(t, report, rig.RingTraffic(1))
	rig.CheckExplains(t, report, "Processor counters", "perf_event_paranoid")
	if events := report.Worlds[0].PAPI; len(events) > 0 {
		t.Errorf("%+v", events)
	}
}

func TestTheUserSpaceReadOnAFakeCounter(t *testing.T) {
	mpi := rig.MPICH()
	shell := rig.NewShell(t)
	shell.Must(mpi.Build(shell, "app", append(probeSources(), rig.App("user_read.c"))...))
}

func TestBlindSpotsAreNamed(t *testing.T) {
	mpi, shell, app := resources(t)
	// The GPUs and their library are hardware that the tests lack.
	shell.Must("gcc", "-shared", "-fPIC", "-o", "libnccl.so.2", shell.Write("empty.c", "int ncclAllReduce;"))
	report := profile(shell.With("SLURM_JOB_GPUS=0,1"), mpi.Launch(1, app, "load", "./libnccl.so.2")...)
	rig.CheckExplains(t, report, "Work on the GPUs")
	rig.CheckExplains(t, report, "NCCL", "not in the matrix")

	report = profile(shell.With("CUDA_VISIBLE_DEVICES=NoDevFiles"), mpi.Launch(1, app, "load", "libm.so.6")...)
	if slices.ContainsFunc(report.NotMeasured, func(gap reasons.NotMeasured) bool {
		return strings.Contains(gap.What, "GPU") || strings.Contains(gap.What, "NCCL") || strings.Contains(gap.What, "OpenMP")
	}) {
		t.Errorf("%+v", report.NotMeasured)
	}
}

func TestTheTimelineShowsAWaitInProgress(t *testing.T) {
	mpi, shell, app := resources(t)
	timeline := rig.OnlyWorld(t, profile(shell, mpi.Launch(2, app, "phases")...)).Timeline
	if timeline == nil || timeline.StepSeconds != 0.1 || len(timeline.Rows) != 2 ||
		len(timeline.Counters["tcp_retransmits"]) != len(timeline.InMPI) {
		t.Fatalf("%+v", timeline)
	}
	// Rank 1 is in one call for all of the second second.
	for step, want := range map[int]float64{5: 0, 15: 1, 26: 0} {
		checkBetween(t, "rank 0's share", *timeline.Rows[0].InMPI[step], 0, 0.05)
		checkBetween(t, "rank 1's share", *timeline.Rows[1].InMPI[step], want-0.05, want+0.05)
	}
}
