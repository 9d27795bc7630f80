package samples_test

import (
	"encoding/json"
	"fmt"
	"math"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"commprof/analysis/samples"
	"commprof/profile"
	"commprof/test/synthetic"
)

var (
	app       = profile.Member{Program: "app", Node: "n0"}
	computing = profile.StackKind{State: profile.StateCompute}
	working   = profile.StackKind{State: profile.StateCompute, Worker: true}
)

func own(function string, line int) profile.Frame { return synthetic.Own("app", function, line) }

func at(function string, line int) samples.Place {
	return samples.Place{Function: function, File: "/src/app.c", Line: line, Module: "/opt/app"}
}

func check(t *testing.T, got, want any) {
	t.Helper()
	if difference := cmp.Diff(want, got, cmpopts.EquateApprox(1e-9, 1e-9), cmpopts.EquateEmpty()); difference != "" {
		t.Error(difference)
	}
}

func TestListsAreEmptyWithoutSamples(t *testing.T) {
	got, err := json.Marshal(samples.Of(&profile.Profile{}))
	check(t, err, nil)
	check(t, string(got), `{"hotspots":[],"lines":[],"libraries":[],"imbalances":[],"waits":[],"threads":[],"programs":[],"memory":null,`+
		`"files":[],"io":null,"unwinding":null}`)
}

func TestHotspotsAndLibraries(t *testing.T) {
	var s synthetic.Sampler
	inlined, kernel := own("distance", 3), synthetic.OpenBLAS("")
	inlined.Inlined, kernel.Offset = true, 0x40
	s.Spend(app, computing, 30, own("forces", 7), own("main", 20))
	s.Spend(app, profile.StackKind{State: profile.StateCompute, InKernel: true}, 10, own("forces", 9), own("main", 20))
	s.Spend(app, computing, 15, inlined, own("forces", 8), own("main", 20))
	s.Spend(app, profile.StackKind{State: profile.StateCompute, Inferred: 2, Cut: profile.CutNoUnwindData}, 20,
		kernel, synthetic.OpenBLAS("dgemm_"), own("main", 21))
	s.Spend(app, computing, 5, kernel, synthetic.OpenBLAS("dgemm_"), own("main", 22))
	s.Spend(app, profile.StackKind{State: profile.StateCompute, Cut: profile.CutNoUnwindData}, 8, kernel)
	s.Spend(app, computing, 12)
	s.Spend(app, profile.StackKind{State: profile.StateAsleep}, 1000, synthetic.Libc("usleep"), own("main", 23))
	b := samples.Of(s.Profile())

	askers := []samples.Line{
		{Place: at("main", 21), Share: 0.2, Call: "dgemm_", Inferred: true}, {Place: at("main", 22), Share: 0.05, Call: "dgemm_"},
	}
	check(t, b.Hotspots, []samples.Hotspot{{
		Place: at("forces", 7), Program: "app", Seconds: 40, Share: 0.4, KernelShare: 0.1,
		Lines: []samples.Line{{Place: at("forces", 7), Share: 0.3}, {Place: at("forces", 9), Share: 0.1}},
	}, {
		Place: samples.Place{Function: "libopenblas.so.0+0x40", Module: kernel.Module.Path}, Program: "app", Seconds: 33, Share: 0.33,
		Entry: "dgemm_", Library: "OpenBLAS", AskedBy: &askers[0],
	}, {
		Place: at("distance", 3), Program: "app", Seconds: 15, Share: 0.15, Lines: []samples.Line{{Place: at("distance", 3), Share: 0.15}},
	}})
	check(t, b.Libraries, []samples.Library{
		{Name: "OpenBLAS", Module: kernel.Module.Path, IsBLAS: true, Seconds: 33, Share: 0.33, AskedBy: askers},
	})
	check(t, b.Lines[:2], []samples.Line{{Place: at("forces", 7), Share: 0.3}, askers[0]})
	check(t, b.Unwinding, &samples.Unwinding{
		OwnShare: 0.6, InferredShare: 0.2, UnsampledShare: 0.12, Stops: []samples.Stop{{"OpenBLAS", profile.CutNoUnwindData, 0.08}},
	})
}

func TestWaitsAreByTheUsersLine(t *testing.T) {
	var s synthetic.Sampler
	asleep := profile.StackKind{State: profile.StateAsleep}
	s.Spend(app, asleep, 30, synthetic.Libc("clock_nanosleep"), synthetic.Libc("usleep"), own("wait_for_input", 5), own("main", 9))
	s.Spend(app, asleep, 10, synthetic.Libc("poll"))
	s.Spend(app, profile.StackKind{State: profile.StateIO}, 20, synthetic.Libc("fsync"), own("main", 11))
	check(t, samples.Of(s.Profile()).Waits, []samples.Wait{
		{State: profile.StateAsleep, Program: "app", Place: at("wait_for_input", 5), Call: "usleep", Seconds: 30, Share: 0.75},
		{State: profile.StateIO, Program: "app", Place: at("main", 11), Call: "fsync", Seconds: 20, Share: 1},
		{State: profile.StateAsleep, Program: "app", Call: "poll", Seconds: 10, Share: 0.25},
	})
}

func TestFiles(t *testing.T) {
	var s synthetic.Sampler
	for rank := range 12 {
		s.AddFile(profile.File{
			Path: fmt.Sprint("/run7/log.", rank), Seconds: 1, SyncSeconds: 0.75, Transfers: profile.Transfers{Written: 640, Writes: 10},
		})
	}
	s.AddFile(profile.File{Path: "/run7/out.h5", Seconds: 2, Transfers: profile.Transfers{Written: 1e9, Writes: 1000}})
	s.AddFile(profile.File{Seconds: 3})
	p := s.Profile()
	p.Worlds = []*profile.World{{Cells: []profile.Cell{
		{CellKey: profile.CellKey{Family: profile.FamilyIO}, Count: 4, Bytes: 1e9, Time: 5e9}, {Count: 9, Bytes: 9, Time: 9},
	}}}
	b := samples.Of(p)
	check(t, len(b.Files), 13)
	check(t, samples.Alike(b.Files), []samples.File{{
		Path: "/run7/log.*", Count: 12, HasSmallWrites: true, IsSynced: true,
		Use: samples.Use{BytesWritten: 7680, Writes: 120, Seconds: 12, SyncSeconds: 9},
	}, {Path: "/run7/out.h5", Count: 1, Use: samples.Use{BytesWritten: 1e9, Writes: 1000, Seconds: 2}}})
	check(t, b.IO, &samples.IO{
		POSIX:   samples.Use{BytesWritten: 1e9 + 7680, Writes: 1120, Seconds: 17, SyncSeconds: 9},
		MPI:     &samples.MPIIO{Calls: 4, BytesRead: new(uint64(0)), BytesWritten: 1e9, Seconds: 5},
		Unnamed: samples.Use{Seconds: 3},
	})
}

func TestMemoryIsThatOfTheFullestNode(t *testing.T) {
	p := &profile.Profile{Job: profile.Job{NodeMemory: 100}}
	p.Add(profile.Samples{
		Watches:  []profile.Watch{{Node: "a", PeakMemory: 5}, {Node: "b", PeakMemory: 9}, {Node: "c"}},
		Programs: []profile.Program{{Name: "true", Processes: 1}},
	})
	b := samples.Of(p)
	check(t, b.Memory, &samples.Memory{PeakBytes: 9, Node: "b", AllocatedBytes: 100})
	check(t, b.Programs[0].PeakMemoryBytes, (*uint64)(nil))
}

func outline(nodes []samples.Node, depth int) (lines []string) {
	for _, n := range nodes {
		line := fmt.Sprint(strings.Repeat(" ", depth), n.Name, n.Missing, " ", math.Round(n.Seconds), " ", n.State)
		if n.Inferred {
			line += " inferred"
		}
		lines = append(append(lines, strings.TrimRight(line, " ")), outline(n.Children, depth+1)...)
	}
	return lines
}

func TestTheTreeHasMPIInPlace(t *testing.T) {
	var s synthetic.Sampler
	start := []profile.Frame{own("main", 20), synthetic.Libc("__libc_start_main"), own("_start", 0)}
	spend := func(kind profile.StackKind, seconds float64, frames ...profile.Frame) {
		s.Spend(app, kind, seconds, append(frames, start...)...)
	}
	spend(computing, 40, own("step", 7))
	spend(profile.StackKind{State: profile.StateMPI}, 30,
		synthetic.Installed(profile.ModuleMPI, "libmpi.so", "", "MPI_Wait"), own("step", 8))
	spend(profile.StackKind{State: profile.StateCompute, Inferred: 4, Cut: profile.CutNoUnwindData}, 20,
		synthetic.OpenBLAS("k"), own("solve", 3))
	spend(computing, 0.01, own("rare", 1))
	s.Spend(app, profile.StackKind{State: profile.StateCompute, Cut: profile.CutTooDeep}, 6, own("recurse", 2))
	s.Spend(app, computing, 4)
	s.Spend(profile.Member{Program: "gzip"}, computing, 10, synthetic.Own("gzip", "main", 1))
	check(t, outline(samples.Of(s.Profile()).Tree, 0), []string{
		"app 100", " main 90", "  step 70", "   MPI_Wait 30 mpi", "  solve 20 compute inferred", "   k 20 compute",
		" callers 6 compute", "  recurse 6 compute", " sample 4 compute", "gzip 10 compute", " main 10 compute",
	})
}

func TestFunctionsWithoutNamesAreKnownByTheirCallers(t *testing.T) {
	nameless := func(offset uint64) profile.Frame {
		frame := synthetic.Installed(profile.ModuleLibrary, "_umath.so", "numpy", "")
		frame.Offset = offset
		return frame
	}
	var s synthetic.Sampler
	sort := profile.Frame{Function: "sort", Line: 9, Module: profile.Module{Kind: profile.ModuleScript, Library: "numpy"}}
	s.Spend(app, computing, 5, nameless(1), nameless(2), nameless(3), sort, own("main", 4))
	s.Spend(app, computing, 3, nameless(1), nameless(4), sort, own("main", 4))
	breakdown := samples.Of(s.Profile())
	check(t, breakdown.Hotspots[0].Entry, "sort")
	check(t, outline(breakdown.Tree, 0), []string{
		"app 8 compute", " main 8 compute", "  sort 8 compute", "   numpy 8 compute", "    _umath.so+0x1 8 compute",
	})
}
