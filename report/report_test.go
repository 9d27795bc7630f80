package report_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/centre"
	"commprof/analysis/findings"
	"commprof/analysis/ledger"
	"commprof/analysis/placement"
	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/report"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/view/job"
	"commprof/test/rig"
)

var update = flag.Bool("update", false, "rewrite the golden files")

func render(t *testing.T, figures *summary.Report, format report.Format) string {
	t.Helper()
	content, err := report.Render(figures, format)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func mailBody(t *testing.T, figures *summary.Report) string {
	t.Helper()
	content, err := html.MailBody(job.ForMail(figures))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

// pdfText returns the text of the pages that pdftotext's options choose.
func pdfText(t *testing.T, content string, options ...string) string {
	t.Helper()
	shell := rig.NewShell(t)
	return shell.Must(slices.Concat([]string{"pdftotext", "-layout"}, options, []string{shell.Write("report.pdf", content), "-"})...)
}

// shortForms returns each form that has to stand alone.
func shortForms(t *testing.T, figures *summary.Report) []string {
	t.Helper()
	return []string{render(t, figures, report.Text), mailBody(t, figures), pdfText(t, render(t, figures, report.PDF), "-l", "1")}
}

func longForms(t *testing.T, figures *summary.Report) []string {
	t.Helper()
	return []string{render(t, figures, report.FullText), render(t, figures, report.HTML), pdfText(t, render(t, figures, report.PDF))}
}

func checkLacks(t *testing.T, text string, phrases ...string) {
	t.Helper()
	flat := strings.Join(strings.Fields(text), " ")
	for _, phrase := range phrases {
		if at := strings.Index(flat, phrase); at >= 0 {
			t.Errorf("%q should not be in: %s", phrase, flat[max(0, at-100):min(len(flat), at+100)])
		}
	}
}

func TestText(t *testing.T) {
	for golden, got := range map[string]string{
		"testdata/brief.txt": render(t, jobOf("melt", 4, 4, 4), report.Text),
		"testdata/full.txt":  render(t, jobOf("melt", 4, 4, 4), report.FullText),
		"testdata/steps.txt": render(t, manyRuns("melt"), report.Text),

		"testdata/sampled.txt":      render(t, sampledJob("melt", true), report.Text),
		"testdata/sampled-full.txt": render(t, sampledJob("melt", false), report.FullText),
	} {
		if *update {
			if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		want, err := os.ReadFile(golden)
		if difference := cmp.Diff(string(want), got); err != nil || difference != "" {
			t.Error(golden, err, difference)
		}
	}
}

func TestTextFitsAScreen(t *testing.T) {
	figures := jobOf("melt", 4, 4, 4)
	for ; len(figures.Findings) > 0; figures.Findings = figures.Findings[1:] {
		if lines := strings.Count(render(t, figures, report.Text), "\n"); lines > 45 {
			t.Errorf("%d lines with %d findings", lines, len(figures.Findings))
		}
	}
}

func TestEveryFormSaysTheSame(t *testing.T) {
	figures := jobOf("Ωμέγα", 10, 10, 10)
	for _, text := range slices.Concat(shortForms(t, figures), longForms(t, figures)) {
		rig.CheckContains(t, text, "Job 1234 (Ωμέγα) lost 21% to load imbalance",
			"1.20 s, and 30.0 ms to end it", "~ marks an estimate", "~21% lost, 210 core-hours",
			"MPI_Allreduce at Ωμέγα.c:42", "export SLURM_DISTRIBUTION=plane=4",
			"1,000 on 63 nodes", "ob1 (openib, vader)", "unexpected messages reached 42",
			"~1.42 instructions a cycle", "multiplexed", "peak memory 1.20 GB",
			"on the fabric", "solve/Ωμέγα", "highest at the end", "File I/O of Ωμέγα")
	}
	for _, text := range longForms(t, figures) {
		rig.CheckContains(t, text, "between nodes", "28.0 GB in 6,000,000 point-to-point messages",
			"Sent on the fabric", "Ranks that others wait for",
			"Message sizes", "Call tree", "btl_vader_eager_limit", "coll_tuned_allreduce_algorithm",
			"gcc/12", "~20.0 T", "are about as slow")
	}
}

func TestVerdicts(t *testing.T) {
	for verdict, change := range map[string]func(*summary.Report){
		"lost 21% to load imbalance":              func(*summary.Report) {},
		"lost 21% to load imbalance [incomplete]": func(r *summary.Report) { r.Complete = false },
		"had load imbalance": func(r *summary.Report) {
			r.Findings[0].LostShare, r.Findings[0].LostCoreHours = 0, 0
		},
		"is healthy: it spent 34% of its time in MPI":       func(r *summary.Report) { r.Health, r.Findings = summary.Healthy, nil },
		"spent 34% of its time in MPI, with no clear cause": func(r *summary.Report) { r.Health, r.Findings = summary.Unexplained, nil },
		"cannot be judged: too little was measured":         func(r *summary.Report) { r.Health, r.Findings = summary.Unknown, nil },
		"has no MPI profile": func(r *summary.Report) {
			r.Health, r.Findings, r.Worlds = summary.Unknown, nil, nil
		},
	} {
		figures := jobOf("melt", 4, 4, 4)
		change(figures)
		if line, _, _ := strings.Cut(render(t, figures, report.Text), "\n"); line != "Job 1234 (melt) "+verdict {
			t.Errorf("got %q, want %q", line, verdict)
		}
		if !figures.Complete || figures.Health == summary.Unknown {
			for _, text := range shortForms(t, figures) {
				rig.CheckContains(t, text, "It does not go through MPI in melt.")
			}
		}
	}
}

func TestAVerdictOnRanksThatHeldLittleOfTheJobSaysSo(t *testing.T) {
	figures := jobOf("melt", 4, 4, 4)
	figures.Health, figures.Findings = summary.Unexplained, nil
	figures.Time.Shares = ledger.Buckets{Compute: 0.066, MPIWait: 0.034, Unknown: 0.9}
	rig.CheckContains(t, render(t, figures, report.Text), "spent 3.4% of its time in MPI",
		"That is 34% of the time for which its ranks ran.")

	figures.Health, figures.Time.Parts.Asleep = summary.Healthy, 0.066
	rig.CheckContains(t, render(t, figures, report.Text), "slept for 100% of their time outside MPI")
}

func TestUnseenMPIGetsNoVerdictInAnyForm(t *testing.T) {
	figures := jobOf("melt", 4)
	figures.Health, figures.Findings, figures.Complete, figures.UnseenMPI, figures.TooShort = summary.Unknown, nil, false, true, true
	figures.NotMeasured = append(figures.NotMeasured, profile.Gap{Reason: reason.StaticMPI, Name: "mesher"})
	const verdict = "Job 1234 (melt) cannot be judged: some of its use of MPI was not seen [incomplete]"
	if got := job.ForMail(figures).Verdict; got != verdict {
		t.Errorf("the subject is %q", got)
	}
	for _, text := range append(shortForms(t, figures), longForms(t, figures)...) {
		rig.CheckContains(t, text, "cannot be judged", "The MPI calls of mesher", "only the part that was seen", "and unseen MPI calls")
		checkLacks(t, text, "healthy", "faster network")
	}
	figures.Worlds = nil
	if got := job.ForMail(figures).Verdict; got != "Job 1234 (melt) has no MPI profile: its use of MPI was not seen" {
		t.Errorf("with nothing seen, the subject is %q", got)
	}
}

func TestAnArrayIsNotHealthyWithAnUnseenTask(t *testing.T) {
	for last, want := range map[summary.Health]bool{summary.Healthy: true, summary.Unknown: false} {
		var records []centre.Record
		for i, health := range []summary.Health{summary.Healthy, summary.Healthy, last} {
			records = append(records, centre.Record{
				DisplayID: fmt.Sprint("9_", i), State: "COMPLETED", End: 600,
				TopFinding: string(health), Sums: centre.Sums{MPIJobs: 1, RankSeconds: 600},
			})
		}
		mail := job.ForArray(centre.ArrayOf(records, nil), jobOf("melt", 4))
		if strings.Contains(mail.Verdict, "healthy") != want || (len(mail.Cautions) == 0) != want {
			t.Errorf("with a last task that is %s: %q, %q", last, mail.Verdict, mail.Cautions)
		}
	}
}

func TestAnArrayWithoutMPIHasItsSplit(t *testing.T) {
	task := centre.Record{
		DisplayID: "9_1", State: "COMPLETED", End: 600, TopFinding: string(summary.Healthy), Sums: centre.Sums{CoreSeconds: 600},
	}
	task.Ledger.Sampled, task.Ledger.Shares.Compute, task.Ledger.Shares.IO = true, 0.96, 0.04
	mail := job.ForArray(centre.ArrayOf([]centre.Record{task}, nil), jobOf("melt", 4))
	if !strings.HasSuffix(mail.Verdict, "is healthy: it spent 96% of its time computing") || len(mail.Split.Parts) != 2 {
		t.Errorf("%q, %+v", mail.Verdict, mail.Split)
	}
}

func TestOnlyThreeFindingsLead(t *testing.T) {
	figures := jobOf("melt", 8)
	figures.Findings = append(figures.Findings, summary.Finding{ID: findings.BusyPolling, Evidence: findings.Polling{}})
	for _, text := range shortForms(t, figures) {
		rig.CheckContains(t, text, "3 more findings")
		checkLacks(t, text, "between the polls")
	}
	for _, text := range longForms(t, figures) {
		rig.CheckContains(t, text, "4. Busy polling", "between the polls")
	}
}

func TestPasteStaysIntact(t *testing.T) {
	command := "./melt  " + strings.Repeat("rc,sm,", 20) + "self "
	figures := jobOf("melt", 8)
	figures.Worlds[0].Command, figures.Findings[1].Evidence = command, placement.Plan{Ranks: 8, Distribution: placement.Arbitrary}
	const first = "commprof place 1234 -o hosts.$SLURM_JOB_ID &&\n"
	paste := first + "  SLURM_HOSTFILE=hosts.$SLURM_JOB_ID srun --ntasks=8 --distribution=arbitrary " + command
	rig.CheckContains(t, pdfText(t, render(t, figures, report.PDF)), strings.Fields(command)[1])
	for _, text := range []string{render(t, figures, report.Text), mailBody(t, figures), render(t, figures, report.HTML)} {
		text = strings.ReplaceAll(text, "&amp;", "&")
		if !regexp.MustCompile(`[\n>]`+regexp.QuoteMeta(paste)+`[\n<]`).MatchString(text) || strings.Count(text, first) != 1 {
			t.Errorf("the lines are not there once, as they were:\n%s", text)
		}
	}
}

func TestOnlyWebLinksAreUsed(t *testing.T) {
	for link, used := range map[string]bool{
		"https://site.test/a": true, "http://site.test/a": true, "javascript:site.test": false, "file://site.test/a": false,
		"//site.test/a": false, "https://site.test/\x1b[2J": false, "https://site.test/a b": false,
	} {
		figures := jobOf("melt", 4)
		figures.Findings[0].Link = link
		for _, text := range []string{
			render(t, figures, report.Text), mailBody(t, figures), render(t, figures, report.HTML), render(t, figures, report.PDF),
		} {
			if strings.Contains(text, "site.test") != used {
				t.Errorf("%q: want used = %v in %.20q", link, used, text)
			}
		}
	}
}

func TestWhatWasNotMeasuredIsNotShown(t *testing.T) {
	figures := jobOf("melt", 4, 4)
	world := &figures.Worlds[0]
	figures.Findings, figures.Nodes, figures.Health = nil, nil, summary.Unexplained
	world.Usage, world.Timeline, world.Regions, world.MPIT, world.PAPI, world.Rates = nil, nil, nil, nil, nil, summary.Rates{}
	for i := range world.Calls {
		world.Calls[i].WaitSeconds, world.Sites[i].WaitSeconds, world.Calls[i].WaitIsRough = nil, nil, false
	}
	for i := range world.PerRank {
		world.PerRank[i].RankUsage = nil
	}
	world.WaitSource, world.WaitSeconds = "", 0
	checkLacks(t, render(t, withLedger(figures), report.FullText), "Waiting", "Transfer",
		"PAPI", "Memory", "CPU time", "Network", "Timeline", " 0 B", " 0 s")
}

func TestWaitingIsPaintedOnAnyGrid(t *testing.T) {
	for _, c := range []struct {
		dims                  []int
		planes, rows, columns int
		corner                string // the last cell's
	}{
		{[]int{10}, 1, 1, 10, "rank 9 on"}, {[]int{3, 5}, 1, 3, 5, "rank 14 on"}, {[]int{2, 6, 4}, 2, 4, 6, "rank 47 on"},
		{[]int{2, 3, 4, 5}, 6, 4, 5, "rank 119 on"}, {[]int{640}, 1, 1, 64, "the mean of 10 ranks"},
		{[]int{16, 16, 16}, 8, 16, 16, "the mean of 2 ranks"},
	} {
		sections := job.Build(jobOf("melt", c.dims...)).Sections
		at := slices.IndexFunc(sections, func(section document.Section) bool { return section.Heading == "Waiting on the process grid" })
		planes := sections[at].Blocks[0].(document.Slices).Planes
		last := planes[len(planes)-1]
		if len(planes) != c.planes || len(last.Y.Names) != c.rows || len(last.X.Names) != c.columns || len(last.Cells) != c.rows*c.columns {
			t.Fatalf("%v gave %d planes of %d x %d", c.dims, len(planes), len(last.Y.Names), len(last.X.Names))
		}
		rig.CheckContains(t, last.Cells[len(last.Cells)-1].Detail, c.corner)
	}
}

func TestLikeRunsAreGrouped(t *testing.T) {
	for _, text := range longForms(t, manyRuns("melt")) {
		rig.CheckContains(t, text, "300 MPI runs", "melt on 64 ranks", "the longest of 60 runs of melt-tool0 on 4 ranks", "melt-tool4")
		checkLacks(t, text, "melt-tool4 on 4 ranks")
	}
}

func TestMailBodyNeedsNothingThatClientsDrop(t *testing.T) {
	if found := regexp.MustCompile(`<(svg|script|style|img|link)|url\(|src=|ZgotmplZ`).FindString(mailBody(t,
		jobOf("melt", 8, 8))); found != "" {
		t.Errorf("the body has %s", found)
	}
}

func TestPDFIsVectorsAndEmbeddedFonts(t *testing.T) {
	shell := rig.NewShell(t)
	file := shell.Write("report.pdf", render(t, jobOf("melt", 4, 4, 4), report.PDF))
	if images := shell.Must("pdfimages", "-list", file); strings.Count(images, "\n") != 2 {
		t.Errorf("there are images:\n%s", images)
	}
	if fonts := shell.Must("pdffonts",
		file); len(regexp.MustCompile(`Identity-H +yes`).FindAllString(fonts, -1)) != strings.Count(fonts, "\n")-2 {
		t.Errorf("not all fonts are embedded Unicode:\n%s", fonts)
	}
}
