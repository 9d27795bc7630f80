package report_test

import (
	"slices"
	"strings"
	"testing"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report"
	"commprof/report/view/job"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

// sampledJob has one finding, or none and no MPI.
func sampledJob(name string, usesMPI bool) *summary.Report {
	figures := jobOf(name, 4)
	if figures.Findings, figures.Nodes = figures.Findings[:1], nil; !usesMPI {
		figures.Worlds, figures.Findings, figures.Main, figures.Health = nil, nil, -1, summary.Healthy
	} else {
		world := &figures.Worlds[0]
		world.Regions, world.MPIT, world.PAPI, world.Rates = nil, nil, nil, summary.Rates{}
	}
	figures.Job.CPUs, figures.NotMeasured = 8, []profile.Gap{{What: "Something", Why: "A reason."}}
	return withSamples(figures, synthetic.SampledJob(name, usesMPI))
}

// withSamples gives each thread a core.
func withSamples(figures *summary.Report, sampler *synthetic.Sampler) *summary.Report {
	p := sampler.Profile()
	p.Job.CPUs, p.Job.NodeMemory = figures.Job.CPUs, 64e9
	figures.Breakdown = samples.Of(p)
	spent, held := figures.ThreadSeconds, float64(figures.Job.CPUs*runSeconds)
	figures.Time = ledger.TimeOf(held, ledger.Buckets{
		Compute: spent[profile.StateCompute], MPITransfer: spent[profile.StateMPI], ThreadWait: spent[profile.StateThreadWait],
		IO: spent[profile.StateIO], Asleep: spent[profile.StateAsleep], Unused: max(0, held-spent.Sum()),
	})
	figures.Time.Sampled, figures.CoreHours = true, held/3600
	return figures
}

func TestEveryFormSaysOnWhichLinesTheTimeWent(t *testing.T) {
	for _, usesMPI := range []bool{true, false} {
		figures := sampledJob("melt", usesMPI)
		for _, text := range append(longForms(t, figures), render(t, figures, report.Text), mailBody(t, figures)) {
			rig.CheckContains(t, text, "melt_forces", "melt.c:31", "OpenBLAS, likely from melt.c:52", "melt.c:70 in melt_log", "in fsync",
				"log.* (4 files)", "synced writes of about 64 B", "4.8% of the 64.0 GB allocated")
		}
		for _, text := range longForms(t, figures) {
			rig.CheckContains(t, text, "under mesh_refine", "The BLAS is OpenBLAS", "melt.c:28 in melt_forces", "in usleep",
				"had uneven work", "was in the kernel", "stopped in OpenBLAS, which has no unwind data", "gzip")
		}
	}
}

func TestASampledJobFitsAScreen(t *testing.T) {
	for _, usesMPI := range []bool{true, false} {
		if text := render(t, sampledJob("melt", usesMPI), report.Text); strings.Count(text, "\n") > 56 {
			t.Errorf("%d lines:\n%s", strings.Count(text, "\n"), text)
		}
	}
}

func headings(figures *summary.Report) (list []string) {
	for _, section := range job.Build(figures).Sections {
		list = append(list, section.Heading)
	}
	return list
}

func TestSamplesComeBeforeMPI(t *testing.T) {
	list := headings(sampledJob("melt", true))
	if at := slices.Index(list, "Programs and memory"); at < 0 || at > slices.Index(list, "Rank time") {
		t.Error(list)
	}
}

func TestAJobWithoutMPIIsNoFailure(t *testing.T) {
	figures := sampledJob("melt", false)
	d := job.Build(figures)
	if list := headings(figures); d.Title != "Profile of job 1234 (melt)" || d.Footer == "" || slices.Contains(list, "Why") {
		t.Error(d.Title, d.Footer, list)
	}
}

func TestALaunchersStraySampleIsNoHotSpot(t *testing.T) {
	var sampler synthetic.Sampler
	sampler.Spend(profile.Member{Program: "mpirun"}, profile.StackKind{State: profile.StateCompute}, 0.04, synthetic.Libc("read"))
	sampler.Spend(profile.Member{Program: "log"}, profile.StackKind{State: profile.StateIO}, 100, synthetic.Own("log", "main", 7))
	figures := withSamples(sampledJob("log", false), &sampler)
	checkLacks(t, render(t, figures, report.Text)+render(t, figures, report.FullText), "Hot spots", "Libraries")
}

func TestOnlySectionsWithSomethingToSayAppear(t *testing.T) {
	var sampler synthetic.Sampler
	sampler.Spend(profile.Member{Program: "hot"}, profile.StackKind{State: profile.StateCompute}, 100, synthetic.Own("hot", "main", 7))
	sampler.AddFile(profile.File{Path: "/etc/hosts", Transfers: profile.Transfers{Read: 200, Reads: 1}})
	list := headings(withSamples(sampledJob("hot", false), &sampler))
	for heading, want := range map[string]bool{
		"Hot spots": true, "Programs and memory": true, "Libraries": false, "Your lines": false, "Differences between processes": false,
		"Threads": false, "Sleep and other waits": false, "Files": false,
	} {
		if slices.Contains(list, heading) != want {
			t.Errorf("want %q = %v in %q", heading, want, list)
		}
	}
}
