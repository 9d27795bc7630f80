package bench_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/prometheus/procfs"

	"commprof/collector/rundir"
	"commprof/internal/stats"
	"commprof/profile"
	"commprof/test/rig"
)

const mostStartupMilliseconds, mostCollectorPercent, mostCollectorMiB = 100, 1, 200

// BenchmarkStartup times a program that does next to nothing, from inside, around MPI_Init and MPI_Finalize.
func BenchmarkStartup(b *testing.B) {
	const rounds = 7
	rows := []string{"MPI_Init and MPI_Finalize\tbare, ms\tadded, ms\tadded with PAPI's look-ups, ms\twith nopapi, ms"}
	for _, mpi := range []rig.MPI{rig.OpenMPI(), rig.MPICH()} {
		shell := rig.NewShell(b, append(mpi.Environment, "LD_LIBRARY_PATH="+rig.Path("build", "papi", "lib"))...)
		app := mpi.Build(shell, "startup", "-O2", rig.App("startup.c"))
		probe := profilers(b)[0]
		// Where there are hardware counters, the default events load PAPI. Here one is asked for, to the same effect.
		tools := []tool{
			{name: "bare"}, probe, {"PAPI", append([]string{"COMMPROF_EVENTS=perf::TASK-CLOCK+PAPI_FP_OPS"}, probe.environment...)},
			{"nopapi", append([]string{"COMMPROF_EVENTS=off"}, probe.environment...)},
		}
		samples := interleave(tools, rounds, func(t tool) float64 {
			time.Sleep(1200 * time.Millisecond) // the kernel's first counter is the dear one, and it remembers the last for a second
			milliseconds, err := strconv.ParseFloat(
				strings.TrimSpace(shell.Must(mpi.Launch(1, append(append([]string{"env"}, t.environment...), app)...)...)), 64)
			if err != nil {
				b.Fatal(err)
			}
			return milliseconds
		})
		bare := stats.Quantile(samples[0], 0.5)
		if added := stats.Quantile(samples[2], 0.5) - bare; added > mostStartupMilliseconds {
			b.Errorf("%s starts %.0f ms later", mpi.Name, added)
		}
		rows = append(rows, fmt.Sprintf("%s\t%.1f\t%.1f\t%.1f\t%.1f", mpi.Name, bare, stats.Quantile(samples[1], 0.5)-bare,
			stats.Quantile(samples[2], 0.5)-bare, stats.Quantile(samples[3], 0.5)-bare))
	}
	printTable(b, rows)
}

// BenchmarkCollector runs the real daemon beside 128 real ranks. They compute in turn, as far as the cores allow, and sleep between.
func BenchmarkCollector(b *testing.B) {
	const ranks = 128
	if os.Geteuid() != 0 {
		b.Skip("the collector needs root")
	}
	memory, err := os.MkdirTemp("/dev/shm", "commprof-bench-") //nolint:usetesting // it must be in memory, as /run is
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = os.RemoveAll(memory) })
	mpi, shell := rig.OpenMPI(), rig.NewShell(b, rig.OpenMPI().Environment...)
	config := shell.Write("commprof.toml",
		fmt.Sprintf("cluster = 'bench'\nrun_dir = '%s/run'\ncollector.spool_dir = '%s/spool'\ndatabase.address = '%s/none.sock'"+
			"\ncollector.run_dir_limit = '1GiB'", // "auto" goes by this machine's memory, which may be that of far fewer cores
			memory, shell.Folder, shell.Folder))
	collector := start(b, shell, rig.Commprof(), "--config", config, "collector")
	rows := []string{"collector\t% of a core\tresident, MiB\tpeak so far, MiB"}
	measure := func(phase string, after, length time.Duration) (percent float64) {
		time.Sleep(after)
		before := cpuTime(b, collector)
		time.Sleep(length)
		percent = 100 * float64(cpuTime(b, collector)-before) / float64(length)
		rows = append(rows,
			fmt.Sprintf("%s\t%.3f\t%d\t%d", phase, percent, memoryMiB(b, collector, "VmRSS"), memoryMiB(b, collector, "VmHWM")))
		return percent
	}
	measure("idle", 2*time.Second, 30*time.Second)

	job := rundir.Job{Root: memory + "/run", ID: 1}
	app := mpi.Build(shell, "startup", "-O2", rig.App("startup.c"))
	// The collector looks at the descendants of a process with this name and title.
	shell.Must("sh", "-c", `ln -s "$(command -v timeout)" slurmstepd`)
	launch := mpi.Launch(ranks, "env", "LD_PRELOAD="+rig.Probe(), "COMMPROF_DIR="+job.Ranks(), app, "stay", "busy")
	stepd := []string{"bash", "-c", `exec -a "slurmstepd: [1.0]" ./slurmstepd --foreground 1h "$@"`, "-"}
	step := start(b, shell, append(stepd, launch...)...)
	record := rundir.Record{Step: profile.Step{ID: "0", Node: "bench", Start: time.Now()}, Process: step}
	if _, err := job.Begin(record, rundir.Quota{Node: 1 << 30}); err != nil {
		b.Fatal(err)
	}
	for deadline := time.Now().Add(3 * time.Minute); ; time.Sleep(time.Second) {
		if segments, _ := filepath.Glob(job.Ranks() + "/*.segment"); len(segments) == ranks {
			break
		} else if time.Now().After(deadline) {
			b.Fatalf("only %d ranks started", len(segments))
		}
	}
	young := measure("128 ranks, from 10 to 50 s", 10*time.Second, 40*time.Second)
	if max(young, measure("128 ranks, from 4 to 5 min", 190*time.Second, time.Minute)) > mostCollectorPercent ||
		memoryMiB(b, collector, "VmHWM") > mostCollectorMiB {
		b.Error("the collector is over its budget")
	}
	if rings := ringsOf(collector); rings < ranks {
		b.Errorf("only %d threads are sampled, so these figures are not the cost", rings)
	}
	printTable(b, rows)
}

// start runs a command until the benchmark ends, and returns its process id.
func start(b *testing.B, shell rig.Shell, words ...string) int {
	command := exec.Command(words[0], words[1:]...)
	command.Dir, command.Env = shell.Folder, append(os.Environ(), shell.Environment...)
	if err := command.Start(); err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() {
		_ = command.Process.Signal(syscall.SIGTERM)
		_ = command.Wait()
	})
	return command.Process.Pid
}

// helpersOf lists a process's living children.
func helpersOf(pid int) (helpers []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		content, _ := os.ReadFile(list)
		for word := range strings.FieldsSeq(string(content)) {
			helper, _ := strconv.Atoi(word)
			helpers = append(helpers, helper)
		}
	}
	return helpers
}

func ringsOf(pid int) int {
	mappings, _ := os.ReadFile(fmt.Sprintf("/proc/%d/maps", pid))
	return strings.Count(string(mappings), "[perf_event]")
}

// memoryMiB includes the helpers, and the rings of samples, which the kernel does not count as resident.
func memoryMiB(b *testing.B, pid int, field string) int {
	sum := statusMiB(b, pid, field) + ringsOf(pid)*260>>10
	for _, helper := range helpersOf(pid) {
		sum += statusMiB(b, helper, field)
	}
	return sum
}

// cpuTime sums the scheduler's own count for each thread, which is finer than the ticks in stat. Those give ended helpers' time.
func cpuTime(b *testing.B, pid int) (sum time.Duration) {
	process, _ := procfs.NewProc(pid)
	stat, err := process.Stat()
	if err != nil {
		b.Fatal(err)
	}
	sum = time.Duration(stat.CUTime+stat.CSTime) * 10 * time.Millisecond
	var threads []string
	for _, each := range append(helpersOf(pid), pid) {
		own, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/schedstat", each))
		threads = append(threads, own...)
	}
	for _, path := range threads {
		var nanoseconds time.Duration
		content, _ := os.ReadFile(path)
		_, _ = fmt.Sscan(string(content), &nanoseconds) // a helper may just have ended
		sum += nanoseconds
	}
	return sum
}

func statusMiB(b *testing.B, pid int, field string) int {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", pid))
	match := regexp.MustCompile(field + `:\s*(\d+) kB`).FindSubmatch(content)
	if match == nil {
		b.Fatal("the collector has ended")
	}
	kibibytes, _ := strconv.Atoi(string(match[1]))
	return kibibytes >> 10
}
