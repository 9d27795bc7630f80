package report_test

import (
	"flag"
	"fmt"
	"os"
	"regexp"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"
	"github.com/mattn/go-runewidth"

	"commprof/internal/analysis/summary"
	"commprof/internal/profile"
	"commprof/report"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/test/rig"
)

var update = flag.Bool("update", false, "rewrite the golden files")

// halo is a job on a ring of ranks. The name goes wherever a user's text can.
func halo(ranks int, name string) *profile.Profile {
	site := profile.Site{Module: name, Function: name, File: "/src/" + name + ".c", Line: 42}
	world := &profile.World{Size: ranks, Program: name, Command: name + " --steps 100", Library: "Open MPI v4.1.4, package: " + name}
	for rank := range ranks {
		world.Ranks = append(world.Ranks, profile.Rank{
			Rank: rank, Node: fmt.Sprint("node", rank/4), Finished: true, Run: 200 * time.Second, MPI: 50 * time.Second,
			Calls: []profile.CallTotal{{Call: "MPI_Init", Time: time.Second}, {Call: "MPI_Finalize", Time: time.Millisecond}},
			Peers: []profile.Peer{{To: (rank + 1) % ranks, Messages: 1000, Bytes: 8e6}, {To: (rank + ranks/2) % ranks, Messages: 1000, Bytes: 2e6}},
		})
	}
	n := uint64(ranks)
	world.Cells = []profile.Cell{
		{CellKey: profile.CellKey{Call: "MPI_Isend", Family: "send", Site: site}, Count: 2000 * n, Bytes: 1e7 * n, Time: time.Duration(ranks) * 10 * time.Second},
		{CellKey: profile.CellKey{Call: "MPI_Allreduce", Family: "collective", Site: site}, Count: 100 * n, Bytes: 800 * n, Time: time.Duration(ranks) * 40 * time.Second},
	}
	start := time.Date(2026, 3, 4, 5, 6, 7, 0, time.UTC)
	return &profile.Profile{
		Job: profile.Job{
			ID: 1234, Cluster: "test", Name: name, User: "user1", Account: name, Partition: "main", State: "COMPLETED",
			Nodes: "node[0-1]", CPUs: ranks, Start: start, End: start.Add(205 * time.Second),
		},
		Worlds: []*profile.World{world}, Gaps: []profile.Gap{{What: name, Why: name}},
	}
}

func render(t *testing.T, p *profile.Profile, format report.Format) string {
	t.Helper()
	content, err := report.Render(summary.Of(p), format)
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func mailBody(t *testing.T, p *profile.Profile) string {
	t.Helper()
	content, err := html.MailBody(document.Build(summary.Of(p)))
	if err != nil {
		t.Fatal(err)
	}
	return string(content)
}

func TestText(t *testing.T) {
	const golden = "testdata/halo.txt"
	got := render(t, halo(8, "halo"), report.Text)
	if *update {
		if err := os.WriteFile(golden, []byte(got), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	want, err := os.ReadFile(golden)
	if difference := cmp.Diff(string(want), got); err != nil || difference != "" {
		t.Error(err, difference)
	}
}

func TestEveryFormatSaysTheSame(t *testing.T) {
	p, shell := halo(1000, "Ωμέγα"), rig.NewShell(t)
	for _, text := range []string{
		render(t, p, report.Text), render(t, p, report.HTML), mailBody(t, p),
		shell.Must("pdftotext", shell.Write("report.pdf", render(t, p, report.PDF)), "-"),
	} {
		rig.CheckContains(t, text, "Ωμέγα spent 25% of its time in MPI, mostly in MPI_Allreduce.", "1,000 on 250 nodes",
			"Ωμέγα.c:42", "2,000,000", "10.0 GB in 2,000,000 point-to-point messages", "Each stands for")
	}
}

func TestMailBodyNeedsNothingThatClientsDrop(t *testing.T) {
	if found := regexp.MustCompile(`<(svg|script|style|img|link)|https?:|ZgotmplZ`).FindString(mailBody(t, halo(64, "halo"))); found != "" {
		t.Errorf("the body has %s", found)
	}
}

// A real browser parses the page, so what is checked is what a reader would get.
func TestPageInABrowser(t *testing.T) {
	shell := rig.NewShell(t)
	page := shell.Write("report.html", render(t, halo(8, `<img src=x><script>document.title=1</script>`), report.HTML))
	browser := []string{
		"chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
		"--disable-component-update", "--disable-sync", "--host-resolver-rules=MAP * ~NOTFOUND", "--user-data-dir=" + shell.Folder + "/browser",
	}
	if os.Geteuid() == 0 {
		browser = append(browser, "--no-sandbox")
	}
	dom := shell.Must(append(browser, "--dump-dom", "file://"+page)...)
	rig.CheckContains(t, dom, "<h1>&lt;img src=x&gt;&lt;script&gt;", "<title>rank 7 to rank 0: 8.00 MB in 1,000 messages</title></rect>")
	if found := regexp.MustCompile(`<(img|script|link)|ZgotmplZ`).FindString(dom); found != "" || strings.Count(dom, "<svg") != 2 {
		t.Errorf("the page has %q and %d pictures", found, strings.Count(dom, "<svg"))
	}
}

func FuzzUsersTextStaysText(f *testing.F) {
	for _, name := range []string{
		"", "😀𝒳", "\xf0\x9f", "a\xffb", "\x1b]0;x\a\r\n\x00", `"><x-tag onload='`, ") Tj (\\", "\u202egnp", "天気予報", "\uffff",
		strings.Repeat("w", 5000), strings.Repeat("宽 ", 500), "{{.}} %s %n",
	} {
		f.Add(name)
	}
	f.Fuzz(func(t *testing.T, name string) {
		p := halo(5, name)
		p.Worlds = append(p.Worlds, halo(3, name).Worlds...)
		text := render(t, p, report.Text)
		for line := range strings.SplitSeq(text, "\n") {
			if runewidth.StringWidth(line) > 80 || !utf8.ValidString(line) || strings.ContainsFunc(line, unicode.IsControl) {
				t.Errorf("bad line %q", line)
			}
		}
		if strings.Contains(render(t, p, report.HTML)+mailBody(t, p), "<x-tag") {
			t.Error("markup got through")
		}
		rig.ParseReport(t, render(t, p, report.JSON))
		if !strings.HasSuffix(render(t, p, report.PDF), "%%EOF\n") {
			t.Error("the PDF is not whole")
		}
	})
}
