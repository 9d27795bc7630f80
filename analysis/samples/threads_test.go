package samples_test

import (
	"testing"

	"commprof/analysis/samples"
	"commprof/profile"
	"commprof/test/synthetic"
)

var waitingWorker = profile.StackKind{State: profile.StateThreadWait, Worker: true}

// twoRegions has four threads. The region at line 10 is even. In that at line 20, the main thread is done after 2 of 10 s, and the
// others work for 18 s in all. The main thread also has 5 s of serial code and 1 s in MPI.
func twoRegions(waitedOutside float64) *samples.OpenMP {
	var s synthetic.Sampler
	body, parallel := func(line int) profile.Frame { return synthetic.Body("app", "main", line) }, synthetic.GOMP("GOMP_parallel")
	worker := []profile.Frame{synthetic.GOMP(""), synthetic.Libc("start_thread")}
	s.AddProgram(profile.Program{Name: "app", Threads: 4, CPUs: 4})
	s.Spend(app, computing, 20, body(12), parallel, own("main", 10))
	s.Spend(app, working, 60, append([]profile.Frame{body(12)}, worker...)...)
	s.Spend(app, computing, 2, own("work", 3), body(22), parallel, own("main", 20))
	s.Spend(app, profile.StackKind{State: profile.StateThreadWait}, 8, synthetic.Libc("syscall"), synthetic.GOMP(""), own("main", 20))
	s.Spend(app, working, 10, append([]profile.Frame{own("work", 3), body(22)}, worker...)...)
	s.Spend(app, profile.StackKind{State: profile.StateCompute, Worker: true, Inferred: 1}, 8, body(22), worker[0], own("main", 20))
	s.Spend(app, computing, 5, own("setup", 40), own("main", 30))
	s.Spend(app, profile.StackKind{State: profile.StateMPI}, 1, synthetic.Installed(profile.ModuleMPI, "libmpi.so", "", "MPI_Wait"))
	s.Spend(app, waitingWorker, 12+waitedOutside, worker...)
	return samples.Of(s.Profile()).Threads[0].OpenMP
}

func TestARegionIsAtItsDirective(t *testing.T) {
	var s synthetic.Sampler
	body := synthetic.Body("app", "step", 14)
	body.Begins = 11
	s.Spend(app, computing, 6, body, synthetic.GOMP("GOMP_parallel"), own("step", 10))
	s.Spend(app, profile.StackKind{State: profile.StateThreadWait}, 2, synthetic.GOMP(""), synthetic.GOMP("GOMP_parallel"), own("step", 10))
	s.AddProgram(profile.Program{Name: "app", Threads: 2})
	regions := samples.Of(s.Profile()).Threads[0].OpenMP.Regions
	if len(regions) != 1 || regions[0].Place != at("step", 11) || regions[0].MainSeconds != 8 {
		t.Errorf("%+v", regions)
	}
}

func TestWaitingIsDividedBetweenRegionsAndSerialCode(t *testing.T) {
	want := &samples.OpenMP{
		Regions: []samples.Region{
			{Place: at("main", 10), MainSeconds: 20, WorkSeconds: 80},
			{Place: at("main", 20), MainSeconds: 10, WorkSeconds: 20, WaitSeconds: 20},
		},
		RegionWaitSeconds: 20, SerialSeconds: 5, SerialWaitSeconds: 15, MPIWaitSeconds: 3,
		SerialLines: []samples.Line{{Place: at("setup", 40), Share: 1}},
	}
	check(t, twoRegions(18), want)

	want.SerialWaitSeconds, want.MPIWaitSeconds = 0, 0 // as when that code runs before there are workers
	check(t, twoRegions(0), want)
}

func TestAStrippedProgramsRegionsAreFoundByTheRuntime(t *testing.T) {
	var s synthetic.Sampler
	code := func(offset uint64) profile.Frame { return profile.Frame{Offset: offset, Module: own("", 0).Module} }
	s.AddProgram(profile.Program{Name: "app", Threads: 2})
	s.Spend(app, computing, 10, code(0x20), synthetic.GOMP("GOMP_parallel"), code(0x10))
	s.Spend(app, working, 6, code(0x20), synthetic.GOMP(""), synthetic.Libc("start_thread"))
	s.Spend(app, waitingWorker, 4, synthetic.GOMP(""), synthetic.Libc("start_thread"))
	check(t, samples.Of(s.Profile()).Threads[0].OpenMP.Regions, []samples.Region{
		{Place: samples.Place{Function: "app+0x10", Module: "/opt/app"}, MainSeconds: 10, WorkSeconds: 16, WaitSeconds: 4},
	})
}

func TestThreadsAreCrowdedOnlyIfTooManyAndQueued(t *testing.T) {
	for _, c := range []struct {
		cpus, jobCPUs int
		queued        float64
		want          bool
	}{{2, 0, 10, true}, {64, 6, 10, true}, {64, 8, 10, false}, {2, 2, 0.1, false}, {0, 0, 10, false}} {
		var s synthetic.Sampler
		s.AddProgram(profile.Program{Name: "app", Threads: 4, CPUs: c.cpus})
		for number := range 2 {
			s.Spend(rank(number), computing, 10, own("main", 1))
			s.Spend(rank(number), profile.StackKind{State: profile.StateQueued}, c.queued)
		}
		p := s.Profile()
		p.Job.CPUs = c.jobCPUs
		if got := samples.Of(p).Threads[0]; got.IsCrowded != c.want || got.OpenMP != nil {
			t.Errorf("%+v gave %+v", c, got)
		}
	}
}
