package sampling_test

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"testing"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/test/rig"
)

func TestHotFunctionsAndTheirLines(t *testing.T) {
	shell := build(t, "gcc")
	check(t, shell, func(v *verdict) {
		v.shares(ledger.Buckets{Compute: 1})
		v.cores(1)
		for function, share := range map[string]float64{"heavy": 0.6, "inlined": 0.3, "light": 0.1} {
			v.near(function, v.hotspot(function).Share, share)
			v.isAt(function, v.hotspot(function).Place, scenes, function)
		}
		v.want(v.Unwinding.OwnShare >= 0.98, "unwinding: %+v", v.Unwinding)
		v.want(v.Health == summary.Healthy, "it is %s", v.Health)
		v.says(shell, "is healthy", "computing is in heavy")
	}, "./known", "hot")
}

func TestSleep(t *testing.T) {
	shell := build(t, "gcc")
	check(t, shell, func(v *verdict) {
		v.shares(ledger.Buckets{Compute: 0.25, Asleep: 0.75})
		v.isAt("the sleep", v.wait(profile.StateAsleep).Place, scenes, "sleep")
		v.want(v.Health == summary.Unexplained, "it is %s", v.Health)
		v.says(shell, "of its time asleep", "usleep")
	}, "./known", "sleepy")
}

func TestSyncedWrites(t *testing.T) {
	shell := build(t, "gcc")
	check(t, shell, func(v *verdict) {
		v.shares(ledger.Buckets{Compute: 0.195, IO: 0.39, Asleep: 0.415})
		v.isAt("the I/O", v.wait(profile.StateIO).Place, scenes, "sync")
		written, _ := strconv.ParseFloat(strings.TrimSpace(v.output), 64)
		file := v.file("journal")
		v.near("its share of the bytes", float64(file.BytesWritten)/written, 1)
		v.near("its share of the calls", float64(file.Writes)*64/written, 1)
		v.want(file.HasSmallWrites && file.IsSynced, "%+v", file)
	}, "./known", "synced")
}

func TestBytesGoToTheirFilesAndNotThoseOfSockets(t *testing.T) {
	check(t, build(t, "gcc"), func(v *verdict) {
		file := v.file("data")
		v.near("its share of what was written", float64(file.BytesWritten)/(64<<20), 1)
		v.near("its share of what was read", float64(file.BytesRead)/(256*64<<20), 1)
		v.want(v.file("log").BytesWritten == 0 && !file.HasSmallWrites && !file.IsSynced, "%+v", v.Files)
		v.near("the share of the time", file.Seconds/v.Time.CoreSeconds, v.Time.Shares.IO)
		v.near("the computing", v.Time.Shares.Compute, 1.6/v.Time.CoreSeconds)
	}, "./known", "transfers")
}

func TestWaitingInOpenMP(t *testing.T) {
	for compiler, runtime := range map[string]string{"gcc": "libgomp", "clang": "libomp"} {
		shell := build(t, compiler)
		for _, policy := range []string{"active", "passive"} {
			t.Run(runtime+"/"+policy, func(t *testing.T) {
				check(t, shell.With("OMP_WAIT_POLICY="+policy), func(v *verdict) {
					// Spinning threads leave no core for anything else, and each waits for what the other loses to that.
					lost := v.Time.Shares.Queued
					v.shares(ledger.Buckets{Compute: 5 / v.Time.CoreSeconds, ThreadWait: 1 - 5/v.Time.CoreSeconds - lost, Queued: lost})
					v.cores(2)
					v.says(shell, "threads that waited")
					if v.want(len(v.Threads) == 1 && v.Threads[0].OpenMP != nil, "%+v", v.Threads); len(v.problems) == 0 {
						team := v.Threads[0].OpenMP
						v.isAt("the region", team.Regions[0].Place, scenes, "region")
						v.near("the waiting in it", team.Regions[0].WaitSeconds/v.Time.CoreSeconds, 2.0/8)
						v.near("the waiting for serial code", team.SerialWaitSeconds/v.Time.CoreSeconds, 1.0/8)
					}
				}, "./known", "openmp")
			})
		}
	}
}

func TestWaitingInAPoolOfThreads(t *testing.T) {
	check(t, build(t, "gcc"), func(v *verdict) {
		v.shares(ledger.Buckets{Compute: 0.75, ThreadWait: 0.25})
		v.isAt("the waiting", v.wait(profile.StateThreadWait).Place, scenes, "meet")
	}, "./known", "pool")
}

func TestThreadsQueueForTooFewCores(t *testing.T) {
	check(t, build(t, "gcc"), func(v *verdict) {
		v.shares(ledger.Buckets{Compute: 0.25, Queued: 0.75})
		v.cores(4)
		threads := first(v.Threads, func(samples.Threads) bool { return true })
		v.want(threads.IsCrowded && threads.Threads == 4 && threads.CPUs == 1, "%+v", threads)
	}, "taskset", "-c", "0", "./known", "crowded")
}

func TestALibraryIsChargedToTheLineThatAsked(t *testing.T) {
	check(t, build(t, "gcc"), func(v *verdict) {
		library := first(v.Libraries, func(samples.Library) bool { return true })
		v.want(strings.Contains(library.Module, "libm.") && library.Share > 0.8 && len(library.AskedBy) > 0, "%+v", library)
		if v.want(len(v.Hotspots) > 0 && v.Hotspots[0].AskedBy != nil, "%+v", v.Hotspots); len(v.problems) == 0 {
			v.isAt("the library's caller", library.AskedBy[0].Place, scenes, "library")
			v.isAt("the hot spot's", v.Hotspots[0].AskedBy.Place, scenes, "library")
		}
	}, "./known", "library")
}

func TestProgramsAndMemory(t *testing.T) {
	check(t, build(t, "gcc"), func(v *verdict) {
		const mebibyte = 1 << 20
		program := v.program("known")
		if v.want(program.Processes == 2 && program.PeakMemoryBytes != nil, "%+v", v.Programs); len(v.problems) == 0 {
			v.near("the largest process", float64(*program.PeakMemoryBytes)/(300*mebibyte), 1)
			v.near("the job's peak", float64(v.Memory.PeakBytes)/(400*mebibyte), 1)
		}
	}, "./known", "memory")
}

func TestASerialTail(t *testing.T) {
	shell := build(t, "gcc")
	shell.Must("cp", "known", "tidy")
	check(t, shell, func(v *verdict) {
		v.shares(ledger.Buckets{Compute: 7.0 / 12, Unused: 5.0 / 12})
		v.cores(2)
		v.near("the first program's time", v.program("known").CPUSeconds/2, 1)
		v.near("the second's", v.program("tidy").CPUSeconds/5, 1)
		steps := v.Time.Timeline.Cores
		v.want(steps[len(steps)/12].Unused < 0.2 && math.Abs(steps[len(steps)/2].Unused-1) < 0.2, "over time: %+v", steps)
		v.says(shell, "unused", "only one core", "went to tidy")
	}, "sh", "-c", "./known second & ./known second; wait; ./tidy hot")
}

func TestUnevenProcessesWithoutMPI(t *testing.T) {
	shell := build(t, "gcc")
	check(t, shell, func(v *verdict) {
		v.shares(ledger.Buckets{Compute: 9.0 / 16, Asleep: 7.0 / 16})
		v.isAt("the waiting", v.wait(profile.StateAsleep).Place, scenes, "exchange")
		v.says(shell, "asleep", "its work was uneven", "in heavy")
	}, "./known", "uneven")
}

func ranks(t *testing.T, mpi rig.MPI, shell rig.Shell, scene string, judge func(*verdict)) {
	t.Helper()
	check(t, shell, judge, mpi.Launch(2, mpi.Build(shell, "ranks", "-O2", rig.App("known_ranks.c")), scene)...)
}

func TestMPIAmongTheRest(t *testing.T) {
	rig.EachMPI(t, func(t *testing.T, mpi rig.MPI, shell rig.Shell) {
		ranks(t, mpi, shell, "uneven", func(v *verdict) {
			shares, run := v.Time.Shares, 8/v.Time.CoreSeconds
			v.near("computing", shares.Compute, run/2)
			v.near("waiting", shares.MPIWait, run/4)
			v.near("sleep", shares.Asleep, run/4)
			v.near("the launch", shares.MPIStartup+shares.Unused+shares.Queued/2, 1-run) // a part of the queueing is in it
			v.want(math.Abs(shares.MPI()*v.Time.CoreSeconds/v.Worlds[0].MPISeconds-1) < 0.02, "the probe has %g s", v.Worlds[0].MPISeconds)
			found := first(v.Imbalances, func(samples.Imbalance) bool { return true })
			if v.want(found.Cause != nil && found.Busiest.IsRank && found.Busiest.Number == 1, "%+v", found); found.Cause != nil {
				v.isAt("the imbalance's cause", found.Cause.Place, "known_ranks.c", "extra")
			}
			v.want(len(v.Findings) > 0 && strings.Contains(fmt.Sprint(v.Findings[0].Evidence), "in extra"), "%+v", v.Findings)
			shell.Must(rig.Commprof(), "export", "out", "--format", "pprof", "-o", "out/tree.pb.gz")
			tree := shell.Must("go", "tool", "pprof", "-traces", "-lines", "out/tree.pb.gz")
			_, below, _ := strings.Cut(tree, "MPI_Barrier")
			v.want(strings.Contains(below, fmt.Sprint("known_ranks.c:", rig.Marked(t, "known_ranks.c", "barrier"))), "the tree:\n%s", tree)
		})
	})
}

func TestWaitingForAChildIsNoIO(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	ranks(t, mpi, shell, "child", func(v *verdict) {
		shares := v.Time.Shares
		v.cores(2)
		v.near("I/O and sleep", shares.IO+shares.Asleep, 0)
		v.near("computing", shares.Compute, 3/v.Time.CoreSeconds)
		v.want(len(v.Findings) == 1 && strings.Contains(fmt.Sprint(v.Findings[0].Evidence), "child processes"), "%+v", v.Findings)
	})
}

func TestAKilledRankIsNoImbalance(t *testing.T) {
	mpi := rig.OpenMPI()
	ranks(t, mpi, rig.NewShell(t, mpi.Environment...).With("OMPI_MCA_odls_base_sigkill_timeout=1"), "killed", func(v *verdict) {
		v.want(!v.Complete && len(v.Findings) == 0 && v.hotspot("shared").Share > 0.9, "%+v and %+v", v.Findings, v.Hotspots)
	})
}

func TestPythonAndItsBLAS(t *testing.T) {
	const script = "known_lines.py"
	for library, folder := range map[string]string{"OpenBLAS": "openblas-pthread", profile.ReferenceBLAS: "blas"} {
		t.Run(library, func(t *testing.T) {
			shell := rig.NewShell(t)
			libraries := "/usr/lib/" + strings.TrimSpace(shell.Must("gcc", "-print-multiarch")) + "/"
			shell = shell.With("OPENBLAS_NUM_THREADS=1", "LD_LIBRARY_PATH="+libraries+folder+":"+libraries+"lapack")
			check(t, shell, func(v *verdict) {
				half := 2.5 / v.program("python3").CPUSeconds
				v.near("the loop", v.hotspot("loop").Share, half)
				v.isAt("the loop", v.hotspot("loop").Place, script, "loop")
				blas := first(v.Libraries, func(found samples.Library) bool { return found.IsBLAS })
				v.near("the BLAS", blas.Share, half)
				if v.want(blas.Name == library && len(blas.AskedBy) > 0, "%+v", v.Libraries); len(v.problems) == 0 {
					v.isAt("its caller", blas.AskedBy[0].Place, script, "multiply")
					v.near("that line", blas.AskedBy[0].Share, half)
				}
				v.want((v.Health == summary.Healthy) == (library == "OpenBLAS"), "it is %s", v.Health)
			}, "/usr/bin/python3", rig.App(script))
		})
	}
}

// Each of two ranks writes and reads 1 to 14 integers.
func TestMPIIOIsIO(t *testing.T) {
	mpi := rig.OpenMPI()
	shell := rig.NewShell(t, mpi.Environment...)
	_, report := shell.Profile(mpi.Launch(2, mpi.Build(shell, "app", "-DPLAIN", rig.App("file_io.c")))...)
	const bytes = 2 * 4 * 14 * 15 / 2
	if calls := report.IO.MPI; calls == nil || *calls.BytesRead != bytes || calls.BytesWritten != bytes || report.Time.Shares.IO == 0 {
		t.Errorf("%+v, and %+v", calls, report.Time.Shares)
	}
}

func TestAJobWithGPUsIsNotBlamedForItsCPUs(t *testing.T) {
	shell := build(t, "gcc")
	check(t, shell.With("CUDA_VISIBLE_DEVICES=0"), func(v *verdict) {
		v.want(v.hasGap("gpu") && v.Health == summary.Unknown, "it is %s, with %+v", v.Health, v.NotMeasured)
		v.says(shell, "its work on GPUs was not measured")
	}, "./known", "sleepy")
}

func TestPythonsLineIsNotThatOfItsNextWait(t *testing.T) {
	const script = "known_habits.py"
	check(t, rig.NewShell(t), func(v *verdict) {
		v.want(v.hotspot("compute").Share > 0.9, "%+v", v.Hotspots)
		v.isAt("the sleep", v.wait(profile.StateAsleep).Place, script, "nap")
	}, "/usr/bin/python3", rig.App(script), "naps")
}

func TestPythonsThreadsWaitForItsLock(t *testing.T) {
	shell := rig.NewShell(t)
	check(t, shell, func(v *verdict) {
		v.says(shell, "global interpreter lock")
		v.isAt("the work", v.hotspot("compute").Place, "known_habits.py", "loop")
		v.want(v.hotspot("compute").Share > 0.9, "%+v", v.Hotspots)
	}, "/usr/bin/python3", rig.App("known_habits.py"), "threads")
}

func TestForkedWorkersShareTheirParentsMemory(t *testing.T) {
	check(t, rig.NewShell(t), func(v *verdict) {
		v.want(v.Memory != nil && v.Memory.PeakBytes > 290e6 && v.Memory.PeakBytes < 350e6, "%+v", v.Memory)
	}, "/usr/bin/python3", rig.App("known_habits.py"), "forks")
}

func TestFilesThatAreWrittenInOneCall(t *testing.T) {
	check(t, rig.NewShell(t), func(v *verdict) {
		v.near("the share of the bytes that was counted", float64(v.IO.POSIX.BytesWritten)/400e6, 1)
		for _, file := range v.Files {
			v.want(!strings.Contains(file.Path, "state") || file.BytesWritten == 0 || file.BytesWritten > 39e6, "%+v", file)
		}
	}, "/usr/bin/python3", rig.App("known_habits.py"), "checkpoints")
}

func TestAFailedJobIsNotHealthy(t *testing.T) {
	shell := build(t, "gcc")
	check(t, shell, func(v *verdict) {
		v.says(shell, "known did not finish: failed with exit status 3")
	}, "sh", "-c", "./known second; exit 3")
}
