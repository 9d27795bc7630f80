package report_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/report"
	"commprof/report/view/job"
	"commprof/test/rig"
)

// sampled gives a job the ledger of 64 cores that are divided so at each share of its length. Its last step is half as long.
func sampled(figures *summary.Report, coresAt func(progress float64) ledger.Buckets) *summary.Report {
	const steps, step = 100, 36.0
	line := &ledger.Timeline{StepSeconds: step, Seconds: (steps - 0.5) * step}
	var seconds ledger.Buckets
	for i := range steps {
		cores := coresAt(float64(i) / steps)
		cores.Unused += 64 - cores.Sum()
		line.Cores = append(line.Cores, cores)
		seconds.Add(cores, min(step, line.Seconds-float64(i)*step))
	}
	source := figures.Time.WaitSource
	figures.Time, figures.CoreHours = ledger.TimeOf(seconds.Sum(), seconds), seconds.Sum()/3600
	figures.Time.Sampled, figures.Time.Timeline, figures.Time.WaitSource = true, line, source
	return figures
}

// serialTail has some of every part.
func serialTail(progress float64) ledger.Buckets {
	switch wave := 3 * math.Sin(60*progress); {
	case progress < 0.02:
		return ledger.Buckets{Unknown: 64}
	case progress < 0.06:
		return ledger.Buckets{MPIStartup: 50, Asleep: 14}
	case progress < 0.12:
		return ledger.Buckets{IO: 40, Asleep: 20, Compute: 4}
	case progress < 0.7:
		return ledger.Buckets{Compute: 36 + wave, MPIWait: 12 - wave, MPITransfer: 5, ThreadWait: 7, Queued: 4}
	default:
		return ledger.Buckets{Compute: 1}
	}
}

func steady(float64) ledger.Buckets { return ledger.Buckets{Compute: 60, IO: 3.9, Queued: 0.1} }

func TestEveryFormHasTheTenParts(t *testing.T) {
	figures := sampled(jobOf("melt", 4, 4, 4), serialTail)
	for _, text := range slices.Concat(shortForms(t, figures), longForms(t, figures)) {
		rig.CheckContains(t, text, "Computing", "Waiting in MPI", "Transfer in MPI", "Starting MPI", "Threads waiting", "File I/O",
			"Asleep", "Waiting for CPU", "Unused", "cores with nothing to run", "Not seen", "The 64 cores over time", "45 min")
	}
}

func TestTextShowsASerialTail(t *testing.T) {
	text := render(t, sampled(jobOf("melt", 4, 4, 4), serialTail), report.Text)
	for _, line := range []string{
		"  Computing       |   ...+++++++++++++++++++++++++++++...............|\n",
		"  Unused          |                                   ###############|\n",
	} {
		if !strings.Contains(text, line) {
			t.Errorf("%q is not in:\n%s", line, text)
		}
	}
}

func TestASteadyJobHasItsChartOnlyWhereThereIsRoom(t *testing.T) {
	figures := sampled(jobOf("melt", 4, 4, 4), steady)
	checkLacks(t, render(t, figures, report.Text)+mailBody(t, figures), "cores over time")
	rig.CheckContains(t, render(t, figures, report.HTML), "The 64 cores over time")
	rig.CheckContains(t, pdfText(t, render(t, figures, report.PDF), "-l", "1"), "The 64 cores over time")
}

func TestSlightPartsAreLeftOut(t *testing.T) {
	var labels []string
	for _, part := range job.Split(sampled(&summary.Report{}, steady).Time, "").Parts {
		labels = append(labels, part.Label)
	}
	if !slices.Equal(labels, []string{"Computing", "File I/O"}) {
		t.Errorf("the parts are %q", labels)
	}
}

func TestAJobWithoutSamplesKeepsItsWords(t *testing.T) {
	figures := jobOf("melt", 4, 4)
	figures.Time.Shares = ledger.Buckets{Compute: 0.5, MPIWait: 0.1, IO: 0.4}
	text := render(t, figures, report.Text)
	rig.CheckContains(t, text, "Outside MPI 50%", "File I/O in MPI 40%", "other I/O counts as outside MPI")
	checkLacks(t, text, "Computing", "Asleep", "Threads waiting", "Waiting for CPU", "cores over time")
}

func TestEveryPartFitsALine(t *testing.T) {
	for _, time := range []ledger.Time{{}, {Sampled: true, WaitSource: ledger.Traced}} {
		for _, part := range job.PartsOf(time) {
			if len(part.Label) > 15 || len(part.Meaning) > 31 {
				t.Errorf("too long: %s, %s", part.Label, part.Meaning)
			}
		}
	}
}

func checkLedgerOverTime(b browser) {
	b.open(render(b.t, sampled(jobOf("melt", 4, 4), serialTail), report.HTML), 1366, 768)
	b.hover(".stacked .plot", 0.1, 0.5)
	b.expect(".stacked .read-out", "5 min 24 s to 6 min: Computing 4 cores, File I/O 40 cores, Asleep 20 cores.")
	b.hover(".stacked .plot", 0.999, 0.5)
	b.expect(".stacked .read-out", "59 min 24 s to 59 min 42 s: Computing 1 core, Unused 63 cores.")
	checkPhone(b)
}
