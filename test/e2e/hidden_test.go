package e2e_test

import (
	"slices"
	"strings"
	"testing"

	"commprof/analysis/summary"
	"commprof/report/view/reasons"
	"commprof/test/rig"
)

// Programs and processes that the collector cannot find by the names that they have for themselves.
func TestHidden(t *testing.T) {
	c := startCluster(t)
	openMPI, mpich := rig.OpenMPI(), rig.MPICH()
	c.install("ring-no-id", mpich.Build(c.shell, "ring-no-id", rig.App("ring.c"), "-Wl,--build-id=none"))
	c.install("other-no-id", mpich.Build(c.shell, "other-no-id", rig.App("glutton.c"), "-Wl,--build-id=none"))
	c.install("libsolver.so", openMPI.Build(c.shell, "libsolver.so", rig.App("solver.c"), "-shared", "-fPIC"))
	c.install("solver", openMPI.Build(c.shell, "solver", rig.App("solver_user.c"), "-L.", "-lsolver"))
	t.Run("as configured", func(t *testing.T) {
		c.in(t).subtests(true, map[string]func(cluster){
			"deleted and replaced": deletedAndReplaced, "a namespace for each rank": namespaceForEachRank,
		})
	})
	t.Run("replaced without a collector", func(t *testing.T) { replacedWithoutCollector(c.in(t)) })

	confine(c)
	t.Run("sent to a private tmp", func(t *testing.T) { sentToPrivateTmp(c.in(t)) })
	t.Run("slurmstepd in a namespace", func(t *testing.T) { stepInNamespace(c.in(t)) })
}

func (j job) checkSitesIn(sources ...string) {
	j.t.Helper()
	report := j.report()
	if len(report.Worlds) != len(sources) {
		j.t.Fatalf("%d worlds, want %d: %+v\n%s", len(report.Worlds), len(sources), report.NotMeasured, j.output())
	}
	for i, world := range report.Worlds {
		rig.CheckSitesIn(j.t, world, sources[i])
	}
}

func deletedAndReplaced(c cluster) {
	const run = "srun --mpi=pmi2 ./brief; rm brief\n"
	c.submit("cp ring-mpich brief; "+run+"cp ring-no-id brief; "+run+"cp other-no-id brief", fourRanks(flag)...).
		checkSitesIn("ring.c", "ring.c")
}

// No one can have taken a copy, so there are no names. They must not be the other program's.
func replacedWithoutCollector(c cluster) {
	restore := c.without("collector", "node1")
	j := c.submit("cp ring-no-id swapped; ./swapped; cp other-no-id swapped", flag, "--nodelist=node1")
	j.outcome()
	restore()
	report := j.report()
	rig.CheckExplains(c.t, report, "swapped", "rebuilt or replaced")
	for _, site := range rig.OnlyWorld(c.t, report).Sites {
		if site.File != "" {
			c.t.Errorf("the other file gave %+v", site)
		}
	}
}

func sentToPrivateTmp(c cluster) {
	j := c.submit(`sbcast ring-openmpi /tmp/sent; srun /tmp/sent
		srun --bcast=/tmp/by-srun --mpi=pmi2 ./ring-no-id`, confined(flag)...)
	j.checkSitesIn("ring.c", "ring.c")

	j = c.submit(`LD_LIBRARY_PATH=$PWD sbcast --send-libs solver /tmp/solver
		LD_LIBRARY_PATH=/tmp/solver_libs srun /tmp/solver`, confined(flag)...)
	sites := rig.OnlyWorld(c.t, j.report()).Sites
	at := slices.IndexFunc(sites, func(site summary.Site) bool { return site.Call == "MPI_Barrier" })
	if at < 0 || sites[at].Function != "solver_solve" || !strings.HasPrefix(sites[at].Module, "/tmp/solver_libs/") {
		c.t.Errorf("the library that was sent is not named: %+v", sites)
	}
}

// awaitLive waits for something to show in the report of a running job.
func (j job) awaitLive(what string, holds func(rig.Report) bool) {
	j.t.Helper()
	j.eventually(what, func() bool {
		result := j.run("commprof", "report", j.id, "--format", "json")
		return result.Status == 0 && holds(rig.ParseReport(j.t, result.Stdout))
	})
}

// isWatched is true once a hung world has usage from well after its last MPI call, which only the collector can have read.
func isWatched(world rig.World) bool {
	return len(world.PerRank) == world.Ranks &&
		!slices.ContainsFunc(world.PerRank, func(rank summary.Rank) bool { return rank.RankUsage == nil || rank.UsageSeconds < 2 })
}

// Every rank is process 1, and none can see the proxy that knows which of the two worlds it is in.
func namespaceForEachRank(c cluster) {
	if result := c.run("unshare", "--user", "true"); result.Status != 0 {
		c.t.Skip("this machine refuses user namespaces:", result.Stderr)
	}
	const apart = "unshare --map-current-user --pid --fork --kill-child --mount-proc"
	const launch = "mpirun.mpich -launcher fork -n 2 " + apart + " ./ring-mpich hang &\n"
	j := c.submit("export UCX_TLS=sysv,self\n"+launch+launch+"wait", flag, "--ntasks=4", "--nodes=1")
	j.awaitLive("two whole worlds are watched", func(report rig.Report) bool {
		return len(report.Worlds) == 2 && isWatched(report.Worlds[0]) && isWatched(report.Worlds[1])
	})
	c.must("scancel", j.id)
	for _, world := range j.report().Worlds {
		if got, want := rig.TrafficOf(world).Calls["MPI_Send"], rig.RingTraffic(2).Calls["MPI_Send"]; got != want || !isWatched(world) {
			c.t.Errorf("MPI_Send: %+v, want %+v; ranks: %+v", got, want, world.PerRank)
		}
	}
}

// Slurm's namespace/linux starts slurmstepd itself in the job's PID namespace. It stays so for the rest of the cluster's life.
func stepInNamespace(c cluster) {
	stopDaemon(c, "node1", "slurmd")
	c.onNode("node1", "setsid --fork unshare --pid --fork --mount-proc sh -c 'slurmd -D & wait' </dev/null >/dev/null 2>&1")
	c.eventually("slurmd is back", func() bool { return c.onNode("node1", "ss -Hltn sport = :6818") != "" })
	j := c.submit("cp ring-mpich bare; env -u LD_PRELOAD ./bare hang & ./ring-mpich hang",
		flag, "--nodelist=node1", "--chdir="+site+"/home/user1")
	j.awaitLive("the rank is watched, and the program without the probe is found", func(report rig.Report) bool {
		return len(report.Worlds) == 1 && isWatched(report.Worlds[0]) &&
			slices.ContainsFunc(report.NotMeasured, func(gap reasons.NotMeasured) bool { return gap.Reason == "probe_not_loaded" })
	})
	c.must("scancel", j.id)
	rig.CheckExplains(c.t, j.report(), "bare")
}
