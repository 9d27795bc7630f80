// Package advice_test holds each finding against a real MPI program that has its cause, and a twin that has not.
package advice_test

import (
	"fmt"
	"math"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"testing"

	"commprof/analysis/findings"
	"commprof/analysis/summary"
	"commprof/report/view/advice"
	"commprof/test/rig"
)

type example struct {
	program, finding string
	ranks            int
	says             []string
	twinIsHealthy    bool // and not merely free of this finding
}

func examples() []example {
	return []example{
		{"imbalance", "load-imbalance", 2, []string{"Rank 1 spent", "MPI_Allreduce at losses.c:", "Divide the work"}, true},
		{"sleeper", "load-imbalance", 2, []string{"Rank 1 was not computing"}, true},
		{"early-finish", "load-imbalance", 2, []string{"waited in MPI_Finalize"}, true},
		{"writer", "serial-io", 2, []string{"Rank 1 was", "on files. It read and wrote", "MPI_Allreduce at losses.c:"}, true},
		{"turns", "late-sender", 2, []string{"MPI_Recv at losses.c:"}, true},
		{"moving-load", "collective-wait", 2, []string{"MPI_Allreduce at losses.c:"}, true},
		{"chatter", "tiny-messages", 2, []string{"of 8 B on average", "MPI_Sendrecv_replace at losses.c:"}, true},
		{"polling", "busy-polling", 2, []string{"MPI_Iprobe at losses.c:"}, true},
		{"master", "root-bottleneck", 4, []string{"Rank 0 sends or receives 100% of all messages", "MPI_Recv at losses.c:"}, false},
		{"serial-part", "root-bottleneck", 3, []string{"Rank 0 works alone", "MPI_Bcast at losses.c:"}, false},
		{"queue", "unexpected-queue", 2, []string{"messages reached rank 1", "MPI_Recv at losses.c:"}, false},
		{"small-writes", "slow-mpi-io", 2, []string{"MPI_File_write_at at losses.c:", "of 8 B on average", "MPI_File_write_at_all"}, true},
		{"deadlock", "stalled", 2, []string{"2 ranks in MPI_Recv"}, false},
		{"runaway", "missing-rank", 2, []string{"Rank 1 never came", "1 rank in MPI_Allreduce"}, false},
		{"bulk", "large-transfers", 2, []string{"MPI_Alltoall at losses.c:"}, true},
		// Its twin keeps the chatter, which is near a tenth of that shorter run, and so may rightly be a finding.
		{"moving-load-and-chatter", "collective-wait", 2, []string{"MPI_Allreduce at losses.c:"}, false},
		{"imbalance-and-output", "load-imbalance", 2, []string{"10.5 MB more", "Divide the work"}, true},
		{"slow-start", "costly-startup", 2, []string{"to start MPI"}, true},
	}
}

func TestEveryFindingHasAnExampleOrAReason(t *testing.T) {
	reasons := map[string]string{
		"shared-cores":      "TestRanksSharingACore has it, as its cause is in the launch",
		"idle-cores":        "it needs an allocation, so TestAcrossTheStack in test/e2e has it",
		"slow-node":         "it needs several nodes, so TestAcrossTheStack in test/e2e has it",
		"poor-placement":    "it needs several nodes, so TestPlacement in test/e2e has it",
		"tcp-on-fabric":     "it needs a fabric, so only invented profiles in analysis/findings have it",
		"fabric-errors":     "it needs a bad port, so only invented profiles in analysis/findings have it",
		"fabric-congestion": "it needs a crowded network, so only invented profiles in analysis/findings have it",
	}
	for _, id := range findings.IDs() {
		if !slices.ContainsFunc(examples(), func(e example) bool { return e.finding == id }) && reasons[id] == "" {
			t.Errorf("%s has no row in examples, and no reason here why it cannot have one", id)
		}
		delete(reasons, id)
	}
	for id := range reasons {
		t.Errorf("%s has a reason, and is no finding", id)
	}
}

type bench struct {
	rig.Shell
	app string
}

func newBench(t *testing.T) bench {
	if runtime.NumCPU() < 2 {
		t.Skip("on one core, every program's ranks share it")
	}
	shell := rig.NewShell(t, rig.OpenMPI().Environment...)
	shell = shell.With("COMMPROF_CONFIG=" +
		shell.Write("site.toml", "[advice]\nleast_startup = '1.5s'\nlinks.late-sender = 'https://example.org/late'"))
	return bench{shell, rig.OpenMPI().Build(shell, "losses", "-O1", "-fno-inline", "-fno-optimize-sibling-calls", rig.App("losses.c"))}
}

// check wants two good runs before two bad ones. A busy machine gives any program real losses of its own, so a bad run
// does not count if the kernel's figures show that other work took its CPUs. One more is forgiven, since those figures do
// not show what a virtual machine's host took. A result that is right only one time in four passes one check in six, and
// each cause has two checks.
func (b bench) check(t *testing.T, command []string, fault func(rig.Report) string) {
	t.Helper()
	b.T = t
	const majority, mostDisturbed = 2, 4
	for good, bad, disturbed := 0, 0, 0; good < majority; {
		_, report := b.Profile(command...)
		checkNothingIsLostTwice(t, report)
		switch problem := fault(report); {
		case problem == "":
			good++
		case rig.WasDisturbed(report):
			if disturbed++; disturbed == mostDisturbed {
				t.Skipf("%s, but other work on this machine took the ranks' CPUs in %d runs", problem, disturbed)
			}
		default:
			t.Logf("%s: the job is %s, with %+v", problem, report.Health, report.Findings)
			if bad++; bad == majority {
				t.Fatalf("%d undisturbed runs were wrong, and %d right", bad, good)
			}
		}
	}
}

func checkNothingIsLostTwice(t *testing.T, report rig.Report) {
	t.Helper()
	lost := 0.0
	for _, finding := range report.Findings {
		lost += finding.LostCoreHours
	}
	if lost > report.CoreHours {
		t.Errorf("lost %g of %g core-hours to %+v", lost, report.CoreHours, report.Findings)
	}
}

func leadsWith(id string, phrases ...string) func(rig.Report) string {
	return func(report rig.Report) string {
		if len(report.Findings) == 0 || report.Findings[0].ID != id || report.Health != summary.Diagnosed {
			return "it does not lead with " + id
		}
		finding := report.Findings[0]
		for _, phrase := range phrases {
			if !strings.Contains(fmt.Sprint(finding.Text, finding.Evidence, finding.Action, finding.Link), phrase) {
				return fmt.Sprintf("it does not say %q", phrase)
			}
		}
		// A cause has taken the waits that it produces.
		if slices.ContainsFunc(report.Findings[1:], func(other advice.Finding) bool { return other.ID != "shared-cores" }) {
			return "it has further findings"
		}
		return ""
	}
}

func lacks(id string, healthy bool) func(rig.Report) string {
	return func(report rig.Report) string {
		if slices.ContainsFunc(report.Findings, func(finding advice.Finding) bool { return finding.ID == id }) ||
			healthy && report.Health != summary.Healthy && !onlySleeps(report) {
			return "the twin is not well"
		}
		return ""
	}
}

// onlySleeps is for the twins that stand in for work by sleeping, and so are not healthy though their MPI is.
func onlySleeps(report rig.Report) bool {
	return report.Health == summary.Unexplained && report.Time.Shares.Asleep > 0.1 && report.Worlds[0].Efficiency.Parallel >= 0.8
}

// launch gives two ranks a core each, and for root the first claim on it.
func launch(ranks int, command ...string) []string {
	binding := map[bool]string{true: "hwthread", false: "none"}[ranks == 2]
	return append([]string{
		"nice", "-n", "-20", "mpirun.openmpi", "--oversubscribe", "--use-hwthread-cpus", "--bind-to", binding, "-n", strconv.Itoa(ranks),
	}, command...)
}

func TestEachCauseAndItsTwin(t *testing.T) {
	b := newBench(t)
	for _, e := range examples() {
		t.Run(e.program, func(t *testing.T) {
			b.check(t, launch(e.ranks, b.app, e.program, "ill"), leadsWith(e.finding, e.says...))
			b.check(t, launch(e.ranks, b.app, e.program, "well"), lacks(e.finding, e.twinIsHealthy))
		})
	}
}

func TestAWriterIsFoundWhenTheOthersSpinWithoutYielding(t *testing.T) {
	b := newBench(t)
	b.Shell = b.With("OMPI_MCA_mpi_yield_when_idle=0")
	b.check(t, launch(2, b.app, "writer", "ill"), leadsWith("serial-io", "Rank 1 was", "on files"))
	b.check(t, launch(2, b.app, "imbalance-and-output", "ill"), leadsWith("load-imbalance", "Divide the work"))
}

func TestRanksSharingACore(t *testing.T) {
	b := newBench(t)
	b.check(t, launch(2, "taskset", "-c", "0", b.app, "even-work", "ill"),
		leadsWith("shared-cores", "2 ranks on", "had 1 CPU between them"))
	b.check(t, launch(2, b.app, "even-work", "well"), lacks("shared-cores", true))
}

func TestThePastedLineBalancesLAMMPS(t *testing.T) {
	b := newBench(t)
	lammps := func(input string) []string { return launch(2, "lmp", "-in", input, "-log", "none", "-screen", "none") }
	slab := rig.Path("test", "advice", "testdata", "slab.in")
	b.check(t, lammps(slab), leadsWith("load-imbalance", "before the run command"))
	mended := strings.Replace(b.Must("cat", slab), "\nrun ", "\n"+b.Report("out").Findings[0].Paste+"\nrun ", 1)
	b.check(t, lammps(b.Write("mended.in", mended)), lacks("load-imbalance", true))
}

func TestAnIdleMasterIsNamed(t *testing.T) {
	b := newBench(t)
	b.check(t, launch(4, b.app, "master", "well"), leadsWith("load-imbalance", "Rank 0 had little to do", "hands out the work"))
}

func TestTheLossIsWhatTheTwinSaves(t *testing.T) {
	b := newBench(t)
	b.check(t, launch(2, b.app, "turns", "ill"), func(report rig.Report) string {
		const saved = 2 * 20 * 0.02 // ranks, rounds, and the other's turn
		if problem := leadsWith("late-sender", "https://example.org/late")(report); problem != "" ||
			math.Abs(report.Findings[0].LostCoreHours*3600/saved-1) < 0.1 {
			return problem
		}
		return "the loss is not 0.8 s"
	})
}

func TestAGPUJobGetsNoAdviceAboutCPUs(t *testing.T) {
	b := newBench(t)
	b.Shell = b.With("SLURM_JOB_GPUS=0")
	b.check(t, launch(2, b.app, "sleeper", "ill"), leadsWith("load-imbalance", "waiting for the GPU"))
}

func TestTheEstimateOfWaiting(t *testing.T) {
	b := newBench(t)
	app := rig.OpenMPI().Build(b.Shell, "known_waits", rig.App("known_waits.c"))
	for _, arguments := range []string{
		"recv 8 1000 always", "recv 8 1000 sometimes", "waitall 1000 1000 always", "allreduce 8 1000 sometimes", "bcast 8 1000 always",
	} {
		command := append([]string{"sh", "-c", `exec "$0" "$@" >>truth`, app}, strings.Fields(arguments)...)
		b.check(t, launch(2, command...), func(report rig.Report) string {
			truth, err := strconv.ParseFloat(strings.TrimSpace(b.Must("tail", "-n", "1", "truth")), 64)
			if estimate := rig.OnlyWorld(t, report).WaitSeconds; err != nil || math.Abs(estimate/truth-1) > 0.25 {
				return fmt.Sprintf("%s: estimated %v s of %v s (%v)", arguments, estimate, truth, err)
			}
			return ""
		})
	}
}
