package probe_test

import (
	"slices"
	"testing"

	"commprof/test/rig"
)

// The MPI libraries leak, are not instrumented, and hook the allocator.
func sanitizerEnvironment() []string {
	return []string{
		"ASAN_OPTIONS=detect_leaks=0", "UBSAN_OPTIONS=halt_on_error=1", "UCX_MEM_EVENTS=no", "UCX_MEM_MMAP_HOOK_MODE=none",
		"TSAN_OPTIONS=ignore_noninstrumented_modules=1:halt_on_error=1:detect_deadlocks=0",
	}
}

func TestProbeUnderSanitizers(t *testing.T) {
	type run struct {
		family
		arguments []string
	}
	runs := []run{
		{family{"threads", 1}, []string{"8", "2000"}}, {family{"threads", 1}, []string{"300", "5"}},
		{family{"hazards", 1}, []string{"overflow"}}, {family{"hazards", 1}, []string{"poll"}}, {family{"regions", 2}, []string{"pause"}},
	}
	for _, family := range families() {
		runs = append(runs, run{family: family})
	}
	for variant, flag := range map[string]string{"address": "-fsanitize=address,undefined", "thread": "-fsanitize=thread"} {
		t.Run(variant, func(t *testing.T) {
			for _, mpi := range []rig.MPI{rig.OpenMPI(), rig.MPICH()} {
				for _, run := range runs {
					t.Run(mpi.Name+"/"+run.name, func(t *testing.T) {
						shell := rig.NewShell(t, slices.Concat(mpi.Environment, sanitizerEnvironment())...)
						app := mpi.Build(shell, "app", flag, "-pthread", "-I"+regionsFolder(), rig.App(run.name+".c"))
						// Only the program gets the sanitized probe. ThreadSanitizer needs a fixed address space.
						preload := "LD_PRELOAD=" + rig.Path("build", "variants", variant, "libcommprof.so")
						command := append([]string{"setarch", "-R", "env", preload, app}, run.arguments...)
						rig.CheckExact(t, profile(shell, mpi.Launch(run.ranks, command...)...), shell.Expected())
					})
				}
			}
		})
	}
}
