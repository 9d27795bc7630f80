package report_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/mattn/go-runewidth"

	"commprof/report"
	"commprof/report/document"
	"commprof/report/text"
	"commprof/test/rig"
)

func namesInManyScripts() []string {
	return []string{
		"προσομοίωση", "расчёт", "气候模拟", "天気よほうデータ", "기후모델", "محاكاة", "הדמיה", "क्षेत्रीय", "น้ำท่วมใหญ่", "🚀🔥", "Nguyễn", "\U0010fffd",
	}
}

func TestPDFKeepsNamesInEveryScript(t *testing.T) {
	for names := range slices.Chunk(namesInManyScripts(), 4) {
		name := strings.Join(names, " x ")
		content := render(t, jobOf(name, 4, 4), report.PDF)
		rig.CheckContains(t, pdfText(t, content), names...)
		if render(t, jobOf(name, 4, 4), report.PDF) != content {
			t.Error("the same report gave another file")
		}
	}
}

func TestTextColumnsHoldInEveryScript(t *testing.T) {
	table := document.Table{Columns: []document.Column{{Name: "Name"}, {Name: "Calls", Numeric: true}}}
	for _, name := range slices.Concat(namesInManyScripts(), []string{strings.Repeat("宽", 60), "a" + strings.Repeat("宽", 60)}) {
		table.Rows = append(table.Rows, document.Row{Values: []document.Value{{Text: name}, {Text: "7"}}})
	}
	page := text.NewPage(40)
	page.Table(table, "")
	for _, line := range page.Lines {
		if runewidth.StringWidth(line) != 40 {
			t.Errorf("%q is out of line", line)
		}
	}
}
