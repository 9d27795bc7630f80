package synthetic

import (
	"fmt"
	"time"

	"commprof/profile"
)

// Sampler books time as the collector does, so that the stacks, the members and the programs agree.
type Sampler struct {
	profile.Tally
	seconds float64
}

// Spend books a member's time in a stack, whose frames are innermost first. The kind's program is the member's.
func (s *Sampler) Spend(member profile.Member, kind profile.StackKind, seconds float64, frames ...profile.Frame) {
	kind.Program, member.Seconds = member.Program, profile.Seconds{kind.State: seconds}
	program, functions := profile.Program{Name: member.Program, Seconds: member.Seconds}, map[profile.Frame]float64{}
	if kind.State == profile.StateCompute && len(frames) > 0 {
		functions[frames[0].Whole()] = seconds
	}
	if kind.State != profile.StateAsleep && kind.State != profile.StateQueued && kind.State != profile.StateIO {
		program.CPU = seconds
	}
	if kind.State != profile.StateQueued {
		s.AddStack(kind, frames, seconds)
		s.seconds += seconds
	}
	s.AddProgram(program)
	s.AddMember(member, functions)
}

// Section gives what was booked, as if each thread had been sampled 100 times a second.
func (s *Sampler) Section() profile.Samples {
	section := s.Samples()
	start := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	watch := profile.Watch{
		Node: "n0", Start: start, End: start.Add(time.Hour), Method: profile.ByCgroup, Samples: uint64(100 * s.seconds), PeakMemory: 3.1e9,
	}
	watch.Add(profile.SeriesWatched, watch.Start, watch.End, time.Hour.Seconds())
	for _, program := range section.Programs {
		for state, seconds := range program.Seconds {
			watch.Add(string(state), watch.Start, watch.End, seconds)
			watch.Add(profile.SeriesInUse, watch.Start, watch.End, seconds)
		}
	}
	section.Watches = []profile.Watch{watch.Within(4)}
	return section
}

// Profile has only the section.
func (s *Sampler) Profile() *profile.Profile {
	p := &profile.Profile{}
	p.Add(s.Section())
	return p
}

// Own is a frame in a program that has line numbers.
func Own(program, function string, line int) profile.Frame {
	return profile.Frame{
		Function: function, File: "/src/" + program + ".c", Line: line,
		Module: profile.Module{Path: "/opt/" + program, Kind: profile.ModuleProgram},
	}
}

// Installed is a frame in a library that has no line numbers. The name is empty for one that is not known.
func Installed(kind profile.ModuleKind, file, name, function string) profile.Frame {
	return profile.Frame{Function: function, Module: profile.Module{Path: "/usr/lib/" + file, Kind: kind, Library: name}}
}

// Libc is a frame in the C library.
func Libc(function string) profile.Frame {
	return Installed(profile.ModuleSystem, "libc.so.6", "", function)
}

// GOMP is a frame in OpenMP's runtime.
func GOMP(function string) profile.Frame {
	return Installed(profile.ModuleOpenMP, "libgomp.so.1", "", function)
}

// OpenBLAS is a frame in that library.
func OpenBLAS(function string) profile.Frame {
	return Installed(profile.ModuleBLAS, "libopenblas.so.0", "OpenBLAS", function)
}

// Body is a frame in a parallel region.
func Body(program, function string, line int) profile.Frame {
	frame := Own(program, function, line)
	frame.Parallel = true
	return frame
}

// SampledJob is an hour of four processes with two threads each, and then of gzip. It has something for every section of a report.
// The name goes wherever a user's text can.
func SampledJob(name string, usesMPI bool) *Sampler {
	s := &Sampler{}
	for number := range 4 {
		s.solve(name, profile.Member{Program: name, Node: "n0", Number: number, IsRank: usesMPI})
		s.AddFile(profile.File{
			Path: fmt.Sprintf("/scratch/user1/%s/run7/log.%d", name, number), Seconds: 400, SyncSeconds: 380,
			Transfers: profile.Transfers{Written: 6.4e6, Writes: 1e5},
		})
	}
	s.AddProgram(profile.Program{Name: name, Processes: 4, PeakMemory: 8e8, Threads: 2, CPUs: 2})
	s.AddFile(profile.File{Path: "/data/" + name + ".h5", Seconds: 40, Transfers: profile.Transfers{Read: 12e9, Reads: 3000}})
	gzip := profile.Frame{Offset: 0x4a10, Module: profile.Module{Path: "/usr/bin/gzip", Kind: profile.ModuleProgram}}
	s.Spend(profile.Member{Program: "gzip", Node: "n0"}, profile.StackKind{State: profile.StateCompute}, 900,
		gzip, Libc("__libc_start_main"))
	s.AddProgram(profile.Program{Name: "gzip", Processes: 4, PeakMemory: 2e6, Threads: 1})
	s.AddProgram(profile.Program{Name: "bash", Processes: 1, CPU: 0.02, PeakMemory: 4e6, Threads: 1})
	return s
}

func (s *Sampler) solve(name string, member profile.Member) {
	own := func(function string, line int) profile.Frame { return Own(name, function, line) }
	main, worker := profile.StackKind{State: profile.StateCompute}, profile.StackKind{State: profile.StateCompute, Worker: true}
	work := 600.0
	if member.Number == 2 {
		work = 1500
	}
	for line, share := range map[int]float64{31: 0.75, 34: 0.25} {
		s.Spend(member, main, share*work, Body(name, name+"_forces", line), GOMP("GOMP_parallel"), own(name+"_forces", 28), own("main", 90))
		s.Spend(member, worker, share*work/2, Body(name, name+"_forces", line), GOMP(""), Libc("start_thread"))
	}
	s.Spend(member, profile.StackKind{State: profile.StateCompute, Inferred: 3, Cut: profile.CutNoUnwindData}, 500,
		OpenBLAS("dgemm_kernel_HASWELL"), OpenBLAS("dgemm_"), own("solve", 52), own("main", 91))
	nameless := Installed("", "lib"+name+".so", "", "")
	nameless.Offset = 0x9c40
	s.Spend(member, main, 120, nameless, Installed("", "lib"+name+".so", "", "mesh_refine"), own("main", 92))
	s.Spend(member, profile.StackKind{State: profile.StateCompute, InKernel: true}, 80, Libc("memset"), own("reset", 12), own("main", 89))
	s.Spend(member, profile.StackKind{State: profile.StateCompute, Cut: profile.CutNoUnwindData}, 30, OpenBLAS("dgemm_kernel_HASWELL"))
	s.Spend(member, main, 20)
	s.Spend(member, profile.StackKind{State: profile.StateIO}, 400, Libc("fsync"), own(name+"_log", 70), own("main", 93))
	s.Spend(member, profile.StackKind{State: profile.StateAsleep}, 80,
		Libc("clock_nanosleep"), Libc("usleep"), own("poll_input", 8), own("main", 88))
	if member.IsRank {
		s.Spend(member, profile.StackKind{State: profile.StateMPI}, 1500-work,
			Installed(profile.ModuleMPI, "libmpi.so.40", "", "MPI_Allreduce"), own(name+"_energy", 42), own("main", 94))
	} else {
		s.Spend(member, profile.StackKind{State: profile.StateAsleep}, 1500-work, Libc("poll"), own(name+"_energy", 42), own("main", 94))
	}
	s.Spend(member, profile.StackKind{State: profile.StateThreadWait, Worker: true}, 2700-work/2, GOMP(""), Libc("start_thread"))
}
