package compare

import (
	"math"
	"slices"
	"testing"
	"time"

	"commprof/analysis/ledger"
	"commprof/profile"
	"commprof/test/synthetic"
)

func TestOnlyLikeBucketsAreComparedAndTheyAddUp(t *testing.T) {
	timeOf := func(sampled bool, source ledger.Source, seconds ledger.Buckets) ledger.Time {
		account := ledger.TimeOf(seconds.Sum(), seconds)
		account.Sampled, account.WaitSource = sampled, source
		return account
	}
	unsampled := timeOf(false, ledger.Estimated, ledger.Buckets{Compute: 80, MPIWait: 10, MPITransfer: 5, IO: 1, Unknown: 4})
	sampled := timeOf(true, ledger.Traced, ledger.Buckets{Compute: 30, Asleep: 50, MPIWait: 25, ThreadWait: 3, Queued: 2, Unused: 9})
	undivided := timeOf(true, "", ledger.Buckets{Compute: 10, MPITransfer: 5, MPIStartup: 1})
	for _, c := range []struct {
		times Pair[ledger.Time]
		want  []string
	}{
		{Pair[ledger.Time]{unsampled, sampled}, []string{"mpi_wait", "mpi_transfer", "mpi_startup", "rest"}},
		{Pair[ledger.Time]{unsampled, unsampled},
			[]string{"compute", "mpi_wait", "mpi_transfer", "mpi_startup", "io", "unused", "unknown"}},
		{Pair[ledger.Time]{sampled, undivided},
			[]string{"compute", "mpi", "mpi_startup", "io", "thread_wait", "asleep", "queued", "unused", "unknown"}},
	} {
		var names []string
		left := c.times.B.CoreSeconds - c.times.A.CoreSeconds
		for _, bucket := range bucketsOf(c.times) {
			names, left = append(names, bucket.Name), left-bucket.Difference
		}
		if !slices.Equal(names, c.want) || math.Abs(left) > 1e-9 {
			t.Errorf("%q leave %v core-seconds; want %q", names, left, c.want)
		}
	}
}

// serial is a job without MPI, which computes for so many seconds in each function.
func serial(program, state string, seconds map[string]float64) Input {
	sampler, all := &synthetic.Sampler{}, 0.0
	for function, own := range seconds {
		var frames []profile.Frame
		if all += own; function != "" {
			frames = append(frames, synthetic.Own(program, function, len(program)))
		}
		sampler.Spend(profile.Member{Program: program}, profile.StackKind{State: profile.StateCompute}, own, frames...)
	}
	p, start := sampler.Profile(), time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	p.Job = profile.Job{ID: 7, CPUs: 1, State: state, Start: start, End: start.Add(time.Duration(all) * time.Second)}
	return Input{Name: program, Profile: p}
}

func TestJobsWithoutMPIAreComparedWhole(t *testing.T) {
	before := serial("old", "COMPLETED", map[string]float64{"solve": 60, "steady": 30, "gone": 10})
	after := serial("newer", "COMPLETED", map[string]float64{"solve": 120, "steady": 31})
	c := Of(Pair[Input]{before, after}, ToleranceOf(nil, nil))
	if !c.WholeJobs || c.Verdict != Slower || c.Difference != 51 || c.Judge(0.1) != TooSlow || len(c.Hotspots) != 3 {
		t.Fatalf("%+v", c)
	}
	solve, gone, steady := c.Hotspots[0], c.Hotspots[1], c.Hotspots[2]
	if solve.Timing != (Timing{Pair[float64]{60, 120}, false}) || solve.File != "/src/newer.c" ||
		gone.Timing != (Timing{Pair[float64]{10, 0}, false}) || gone.File != "/src/old.c" || !steady.WithinNoise {
		t.Errorf("%+v", c.Hotspots)
	}

	crashed := Of(Pair[Input]{before, serial("old", "FAILED", map[string]float64{"solve": 5})}, ToleranceOf(nil, nil))
	if crashed.Verdict != Unknown || crashed.Judge(0.1) != BCutShort {
		t.Errorf("a job that failed early is %s", crashed.Verdict)
	}
	blind := Of(Pair[Input]{before, serial("old", "COMPLETED", map[string]float64{"": 100})}, ToleranceOf(nil, nil))
	if len(blind.Hotspots) > 0 {
		t.Errorf("functions that were not sampled seem to have gone: %+v", blind.Hotspots)
	}
}
