package export_test

import (
	"bytes"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/report/export"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

// readByPprof exports a profile, and returns what `go tool pprof` says of it with any options.
func readByPprof(t *testing.T, p *profile.Profile, only int) func(options string) string {
	t.Helper()
	var out bytes.Buffer
	if err := export.Pprof(&out, p, only); err != nil {
		t.Fatal(err)
	}
	shell := rig.NewShell(t)
	file := shell.Write("job.pprof", out.String())
	return func(options string) string {
		return shell.Must(append(append([]string{"go", "tool", "pprof", "-unit=s"}, strings.Fields(options)...), file)...)
	}
}

func TestPprofReadsTheWholeCallTree(t *testing.T) {
	sampler, member := &synthetic.Sampler{}, profile.Member{Program: "app"}
	main, inlined := synthetic.Own("app", "main", 9), synthetic.Own("app", "norm", 3)
	inlined.Inlined = true
	script := profile.Frame{Function: "step", File: "/run.py", Line: 4, Module: profile.Module{Kind: profile.ModuleScript}}
	compute := profile.StackKind{State: profile.StateCompute}
	sampler.Spend(member, compute, 40, inlined, synthetic.Own("app", "solve", 7), main)
	sampler.Spend(member, profile.StackKind{State: profile.StateCompute, Inferred: 1, Cut: profile.CutNoUnwindData}, 25,
		synthetic.OpenBLAS("dgemm_kernel"), script)
	sampler.Spend(member, profile.StackKind{State: profile.StateCompute, Cut: profile.CutNoUnwindData}, 5,
		synthetic.OpenBLAS("dgemm_kernel"))
	sampler.Spend(member, profile.StackKind{State: profile.StateMPI}, 20,
		synthetic.Installed(profile.ModuleMPI, "libmpi.so", "", "MPI_Send"), main)
	sampler.Spend(member, profile.StackKind{State: profile.StateQueued}, 6)
	sampler.Spend(member, compute, 4)

	p := sampler.Profile()
	read := readByPprof(t, p, 0)
	rig.CheckContains(t, read("-top -lines"), "File: app", "Type: time", "of 100s total", "40s 40.00% norm /src/app.c:3 (inline)",
		"60s 60.00% main /src/app.c:9", "20s 20.00% MPI_Send", "25s 25.00% step /run.py:4", "5s 5.00% (callers not known)",
		"6s 6.00% (waiting for a CPU)", "4s 4.00% (not sampled)")
	rig.CheckContains(t, read("-tags"), "74s (74.00%): compute", "20s (20.00%): mpi", "25s (25.00%): inferred", "100s ( 100%): app")
	rig.CheckContains(t, read("-top -focus=libopenblas"), "accounting for 30s")

	p.Worlds = sampled().Worlds
	rig.CheckContains(t, readByPprof(t, p, 0)("-top -sample_index=calls -tagfocus=world=^1$"), "of 15s total", "MPI_Send", "halo")
	rig.CheckContains(t, readByPprof(t, p, 1)("-top"), "Type: mpi_time")
}
