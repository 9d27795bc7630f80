package report_test

import (
	"math"
	"testing"

	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/pdf"
	"commprof/report/text"
	"commprof/test/rig"
)

func TestGraphsAndSurfacesAreInEveryForm(t *testing.T) {
	curve := document.Curve{Name: "a <b> curve"}
	for x := 2.0; x <= 512; x *= 2 {
		curve.Points, curve.Line = append(curve.Points, document.XY{X: x, Y: 0.11 * x}), append(curve.Line, document.XY{X: x, Y: 0.1 * x})
		curve.Low, curve.High = append(curve.Low, document.XY{X: x, Y: 0.07*x - 1}), append(curve.High, document.XY{X: x, Y: 0.2 * x})
	}
	ranks, seconds := document.Ruler{Title: "ranks", Log: true, Format: words.Quantity},
		document.Ruler{Title: "time", Log: true, Format: words.Time}
	surface := document.SurfaceOf("Change", document.Axis{Title: "latency", Labels: []string{"1 us", "2 us", "4 us"}},
		document.Axis{Title: "bandwidth", Labels: []string{"1 GB/s", "2 GB/s"}},
		[][]float64{{0.1, 0.5, 0.97}, {math.NaN(), 0.3, 0.77}}, document.Shading{Neutral: 0.5, Better: 0.1}, words.Percent)
	if got := surface.Tiles[0]; got[0].Level != document.TileLevels || got[1].Level != 0 || got[2].Level != -document.TileLevels {
		t.Errorf("levels: %v", got)
	}
	d := &document.Document{Title: "Pictures", Sections: []document.Section{{Heading: "Both", Blocks: []document.Block{
		document.Graphs{document.GraphOf("Growth", ranks, seconds, curve), document.GraphOf("Nothing", ranks, seconds)},
		document.Surfaces{surface, surface},
	}}}}
	page, err := html.Page(d)
	if err != nil {
		t.Fatal(err)
	}
	printed, err := pdf.Render(d)
	if err != nil {
		t.Fatal(err)
	}
	for _, form := range []string{string(text.Full(d)), string(page), pdfText(t, string(printed))} {
		rig.CheckContains(t, form, "Growth", "10.0 s", "100", "ranks", "curve", "Change", "latency", "4 us", "bandwidth", "2 GB/s", "77%")
		checkLacks(t, form, "NaN", "+Inf")
	}
	checkLacks(t, string(page), "<b> curve")
}
