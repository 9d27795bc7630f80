package report_test

import (
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"

	"github.com/mattn/go-runewidth"

	"commprof/analysis/findings"
	"commprof/analysis/placement"
	"commprof/analysis/summary"
	"commprof/report"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

// Lines to copy are the only ones that may pass 80 columns, so the test marks them.
const pasteMark, linkStart = "export SLURM_DISTRIBUTION=", "https://site.test/"

// hostileJob has the text in every string that comes from outside, even those that the fixture keeps plain.
func hostileJob(text string) *summary.Report {
	figures := jobOf(text, 3, 2)
	figures.Worlds = append(figures.Worlds, worldOf(text, 3))
	job := &figures.Job
	job.DisplayID, job.User, job.Partition, job.Cluster, job.State = text, text, text, text, text
	figures.Findings = append(figures.Findings, figures.Findings[0])
	for i := range figures.Findings {
		figures.Findings[i].Link = linkStart + text
	}
	figures.Findings[0].Evidence = findings.Imbalance{Node: text}
	figures.Findings[1].Evidence = placement.Plan{Distribution: strings.ReplaceAll(text, "\n", "\n"+pasteMark)}
	figures.Findings[1].Link = text
	figures.Nodes[0].Fabric.Kind = text
	world := &figures.Worlds[0]
	world.Library, world.Settings.Transport, world.PerRank[0].Affinity = text, text, text
	world.Pattern.Name, world.Placement.Distribution = text, text
	world.Calls[0].Name, world.Sites[0].Call, world.Sizes[0].Call = text, text, text
	world.Callers = []summary.Caller{{Place: world.Sites[0].Place, Through: text, Seconds: world.MPISeconds}}
	world.MPIT[text] = summary.Variable{Class: text}
	world.Regions[0].PAPI[text] = summary.RegionEvent{Total: 1}
	world.Timeline.Counters[text] = world.Timeline.InMPI
	return withSamples(figures, synthetic.SampledJob(text, true))
}

func FuzzUsersTextStaysText(f *testing.F) {
	for _, text := range []string{
		"", "😀𝒳", "\xf0\x9f", "a\xffb", "\x1b]0;x\a\r\n\x00", `"><x-tag onload='`,
		"</script><x-tag>", "<!--<script>", ") Tj (\\", "\u202egnp",
		"天気予報", "\uffff", "e\u0301\u200d\u2028", strings.Repeat("w", 5000),
		strings.Repeat("宽 ", 500), strings.Repeat("a/", 40), "{{.}} %s %n", "javascript:x",
	} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		figures := hostileJob(text)
		for line := range strings.SplitSeq(render(t, figures, report.Text)+render(t, figures, report.FullText), "\n") {
			if strings.HasPrefix(line, pasteMark) {
				line = strings.ReplaceAll(line, "\t", " ")
			} else if runewidth.StringWidth(line) > 80 && !strings.HasPrefix(line, "   http") {
				t.Errorf("long line %q", line)
			}
			if !utf8.ValidString(line) || strings.ContainsFunc(line, func(r rune) bool {
				return unicode.In(r, unicode.Cc, unicode.Bidi_Control)
			}) {
				t.Errorf("bad line %q", line)
			}
		}
		pages := render(t, figures, report.HTML) + mailBody(t, figures)
		if strings.Contains(pages, "<x-tag") || strings.Contains(pages, "<!--") ||
			strings.Contains(pages, `href="javascript`) || !utf8.ValidString(pages) {
			t.Error("markup or a bad character got through")
		}
		rig.ParseReport(t, render(t, figures, report.JSON))
		if !strings.HasSuffix(render(t, figures, report.PDF), "%%EOF\n") {
			t.Error("the PDF is not whole")
		}
	})
}
