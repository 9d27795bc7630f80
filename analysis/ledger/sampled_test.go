package ledger_test

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"commprof/analysis/ledger"
	"commprof/profile"
)

// stretch is how many threads were in each series between two seconds of a job.
type stretch struct {
	from, to time.Duration
	threads  map[string]float64
}

func steadily(threads map[string]float64) stretch { return stretch{0, 10, threads} }

// watched gives a job one node's samples.
func watched(p *profile.Profile, stretches ...stretch) *profile.Profile {
	at := func(seconds time.Duration) time.Time { return p.Job.Start.Add(seconds * second) }
	watch := profile.Watch{Start: at(stretches[0].from), End: at(stretches[len(stretches)-1].to), Method: profile.ByThread}
	for _, s := range stretches {
		watch.Add(profile.SeriesWatched, at(s.from), at(s.to), float64(s.to-s.from))
		for name, threads := range s.threads {
			watch.Add(name, at(s.from), at(s.to), threads*float64(s.to-s.from))
			if name != profile.SeriesStopped && name != profile.SeriesLate {
				watch.Add(profile.SeriesInUse, at(s.from), at(s.to), threads*float64(s.to-s.from))
			}
		}
	}
	p.Steps = []profile.Step{{ID: "batch", Start: p.Job.Start, WholeJob: true}}
	p.Add(profile.Samples{Watches: []profile.Watch{watch}})
	return p
}

func withoutMPI(cpus int, seconds time.Duration) *profile.Profile {
	p := jobOf(cpus, seconds)
	p.Worlds = nil
	return p
}

func changed(p *profile.Profile, change func(*profile.Profile)) *profile.Profile {
	change(p)
	return p
}

func TestSamplesFillTheCores(t *testing.T) {
	type threads = map[string]float64
	for name, c := range map[string]struct {
		job   *profile.Profile
		sight ledger.Sight
		want  ledger.Buckets
	}{
		"every state": {
			job:  watched(withoutMPI(8, 10), steadily(threads{"compute": 2, "io": 1, "thread_wait": 1, "queued": 0.5, "asleep": 1.5})),
			want: ledger.Buckets{Compute: 20, IO: 10, ThreadWait: 10, Queued: 5, Asleep: 15, Unused: 20},
		},
		"threads that wait hold no core that another uses": {
			job:  watched(withoutMPI(2, 10), steadily(threads{"compute": 2, "queued": 2, "asleep": 1})),
			want: ledger.Buckets{Compute: 20},
		},
		"a serial tail, without Slurm": {
			job:  watched(withoutMPI(0, 40), stretch{0, 10, threads{"compute": 4}}, stretch{10, 40, threads{"compute": 1.1}}),
			want: ledger.Buckets{Compute: 73, Unused: 87},
		},
		"a moment's burst takes no cores": {
			job:  watched(withoutMPI(0, 100), stretch{0, 1, threads{"thread_wait": 64}}, stretch{1, 100, threads{"compute": 1}}),
			want: ledger.Buckets{Compute: 99, ThreadWait: 1},
		},
		"the probe knows better how long MPI took": {
			job: watched(jobOf(2, 10), steadily(threads{"compute": 1.5, "mpi": 0.5})), want: ledger.Buckets{Compute: 16, MPIWait: 4},
		},
		"a rank queues within a call": {
			job:  watched(jobOf(2, 10), steadily(threads{"compute": 0.8, "mpi": 0.2, "queued": 1})),
			want: ledger.Buckets{Compute: 8, MPIWait: 4, Queued: 8},
		},
		"more ranks than cores": {
			job:  watched(jobOf(1, 10), steadily(threads{"compute": 0.8, "mpi": 0.2, "queued": 1})),
			want: ledger.Buckets{Compute: 8, MPIWait: 2},
		},
		"only the calling thread is in MPI": {
			job:  watched(jobOf(4, 10), steadily(threads{"compute": 3.2, "mpi": 0.4, "thread_wait": 0.4})),
			want: ledger.Buckets{Compute: 32, MPIWait: 4, ThreadWait: 4},
		},
		"MPI that the probe cannot count": {
			job: watched(withoutMPI(2, 10), steadily(threads{"compute": 1, "mpi": 1})), sight: ledger.Sight{UnseenMPI: true},
			want: ledger.Buckets{Compute: 10, MPITransfer: 10},
		},
		"a thread holds its core's hardware threads": {
			job: changed(watched(withoutMPI(8, 10), steadily(threads{"compute": 2})),
				func(p *profile.Profile) { p.Nodes = []profile.Node{{ThreadsPerCore: 2}} }),
			want: ledger.Buckets{Compute: 40, Unused: 40},
		},
		"a step that no one watched": {
			job: watched(withoutMPI(2, 10), steadily(threads{"compute": 1})), sight: ledger.Sight{UnseenProcess: true},
			want: ledger.Buckets{Compute: 10, Unknown: 10},
		},
		"a collector that came late": {
			job:  watched(withoutMPI(2, 40), stretch{20, 40, threads{"compute": 1}}),
			want: ledger.Buckets{Compute: 20, Unused: 20, Unknown: 40},
		},
		"the probe stands in for it": {
			job: watched(jobOf(2, 10), stretch{5, 10, threads{"compute": 1.6, "mpi": 0.4}}), want: ledger.Buckets{Compute: 16, MPIWait: 4},
		},
		"ranks that were never found": {
			job: watched(jobOf(2, 10), steadily(threads{})), want: ledger.Buckets{Compute: 16, MPIWait: 4},
		},
		"several threads of a rank in MPI": {
			job: changed(watched(jobOf(4, 10), steadily(threads{"compute": 2.8, "mpi": 1.2})),
				func(p *profile.Profile) { p.Worlds[0].Cells = []profile.Cell{cell("MPI_Barrier", "f", "", 12)} }),
			want: ledger.Buckets{Compute: 28, MPIWait: 12},
		},
		"a sampler that was held up": {
			job: watched(jobOf(8, 10), stretch{0, 4, threads{"compute": 1.6, "mpi": 0.4, "late": 1}},
				stretch{4, 10, threads{"compute": 1.6, "mpi": 0.4}}),
			want: ledger.Buckets{Compute: 16, MPIWait: 4, Unknown: 24, Unused: 36},
		},
		"a suspension that was not seen": {
			job: changed(watched(withoutMPI(1, 200), stretch{0, 100, threads{"compute": 1}}, stretch{100, 200, threads{"io": 1}}),
				func(p *profile.Profile) { p.Job.Suspended = 100 * second }),
			want: ledger.Buckets{Compute: 100},
		},
		"a suspension": {
			job: changed(watched(withoutMPI(1, 40), stretch{0, 10, threads{"compute": 1}}, stretch{10, 30, threads{"stopped": 1}},
				stretch{30, 40, threads{"asleep": 1}}), func(p *profile.Profile) { p.Job.Suspended = 20 * second }),
			want: ledger.Buckets{Compute: 10, Asleep: 10},
		},
	} {
		job := ledger.Of(c.job, c.sight)
		var got ledger.Buckets
		got.Add(job.Shares, job.CoreSeconds)
		if difference := cmp.Diff(c.want, got, cmpopts.EquateApprox(0, c.want.Sum()/80)); difference != "" || !job.Sampled {
			t.Errorf("%s:\n%s", name, difference)
		}
	}
}

func TestWhateverWasSampledTheSharesAndTheChartAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for range 300 {
		var stretches []stretch
		for from, to := time.Duration(random.IntN(3)), time.Duration(0); to < 10; from = to {
			to = from + time.Duration(1+random.IntN(6))
			threads := map[string]float64{}
			for _, state := range profile.States() {
				threads[string(state)] = float64(random.IntN(3)) * random.Float64()
			}
			stretches = append(stretches, stretch{from, to, threads})
		}
		job := ledger.Of(watched(jobOf(random.IntN(9), time.Duration(8+random.IntN(10))), stretches...), ledger.Sight{})
		var charted ledger.Buckets
		for _, cores := range job.Timeline.Cores {
			charted.Add(cores, job.Timeline.StepSeconds/job.Held)
		}
		isNegative := false
		for _, share := range job.Shares.All() {
			isNegative = isNegative || !(*share >= 0)
		}
		if difference := cmp.Diff(job.Shares, charted, cmpopts.EquateApprox(0, 0.001)); difference != "" || isNegative ||
			math.Abs(job.Shares.Sum()-1) > 1e-9 {
			t.Fatalf("%+v of %+v:\n%s", job.Shares, stretches, difference)
		}
	}
}

func TestThreadsWithoutMPIKeepCoresInUse(t *testing.T) {
	if got := ledger.Of(watched(withoutMPI(64, 10), steadily(map[string]float64{"compute": 16})), ledger.Sight{}).MostInUse; got != 16 {
		t.Errorf("%g cores were in use", got)
	}
}

func TestAFewNodesSamplesDoNotSpeakForAll(t *testing.T) {
	p := watched(jobOf(2, 10), steadily(map[string]float64{"compute": 0.8, "mpi": 0.2}))
	if p.Worlds[0].Ranks[1].Node = "older"; ledger.Of(p, ledger.Sight{}).Sampled {
		t.Error("it counts as sampled")
	}
}
