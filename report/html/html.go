// Package html lays a document out as one offline page, or as a mail's body.
package html

import (
	"bytes"
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"fmt"
	"html/template"
	"math"
	"reflect"
	"strconv"
	"strings"

	"commprof/report/chart"
	"commprof/report/document"
)

var (
	//go:embed *.tmpl
	templates embed.FS
	//go:embed page.css
	pageStyle string
	//go:embed tables.js
	tableScript string
	//go:embed heatmaps.js
	heatmapScript string
	//go:embed flame.js
	flameScript string
)

// page is the data of a whole page's template.
type page struct {
	*document.Document
	Policy string
	Style  template.CSS
	Script template.JS
}

// Page returns a file that needs nothing else. Its policy lets nothing run or load but its own script and style.
func Page(d *document.Document) ([]byte, error) {
	style, script := paletteStyle()+pageStyle, tableScript+heatmapScript+flameScript
	policy := "default-src 'none'; base-uri 'none'; form-action 'none'; " +
		"style-src " + hashSource(style) + "; script-src " + hashSource(script)
	return render(page{d, policy, template.CSS(style), template.JS(script)}, "page.tmpl", "blocks.tmpl", "pictures.tmpl")
}

// MailBody uses only tables and inline styles, since mail clients drop SVG and style sheets.
func MailBody(d *document.Document) ([]byte, error) { return render(d, "mail.tmpl") }

func hashSource(content string) string {
	sum := sha256.Sum256([]byte(content))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}

// paletteStyle gives each paint a variable, and a class that fills with it. The paints of roles also say how to write on them.
func paletteStyle() string {
	var light, dark, classes strings.Builder
	lettering := map[bool]string{true: "#fff", false: "#000"}
	for _, swatch := range chart.Palette() {
		fmt.Fprintf(&light, "--%s:%s;", swatch.Paint, swatch.Light)
		fmt.Fprintf(&dark, "--%s:%s;", swatch.Paint, swatch.Dark)
		fmt.Fprintf(&classes, ".paint-%s{--paint:var(--%[1]s)}", swatch.Paint)
		for role := range document.Mixed + 1 {
			if chart.PaintOf(role) == swatch.Paint {
				fmt.Fprintf(&light, "--on-%s:%s;", swatch.Paint, lettering[swatch.Light.IsDark()])
				fmt.Fprintf(&dark, "--on-%s:%s;", swatch.Paint, lettering[swatch.Dark.IsDark()])
				fmt.Fprintf(&classes, ".paint-%s{--lettering:var(--on-%[1]s)}", swatch.Paint)
			}
		}
	}
	return fmt.Sprintf(":root{%s}\n@media screen and (prefers-color-scheme:dark){:root{%s}}\n%s\n", &light, &dark, &classes)
}

func number(value float64) string {
	return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64)
}

func path(boxes []chart.Box) string {
	var d strings.Builder
	for _, box := range boxes {
		fmt.Fprintf(&d, "M%s %sh%sv%sh-%[3]sz", number(box.X), number(box.Y), number(box.Width), number(box.Height))
	}
	return d.String()
}

// places writes shares as hundredths.
func places(list []document.XY) string {
	return strings.Join(document.Each(list, func(at document.XY) string { return number(100*at.X) + "," + number(100*at.Y) }), " ")
}

func render(data any, files ...string) ([]byte, error) {
	parsed, err := template.New(files[0]).Funcs(template.FuncMap{
		"bar": chart.Bar, "splitBar": chart.SplitBar, "heatmap": chart.Heatmap, "series": chart.Series,
		"graph": chart.Graph, "tilePaint": chart.TilePaint, "places": places, "bandOpacity": func() float64 { return chart.BandOpacity },
		"calendar": chart.Calendar, "columns": chart.Columns, "statePaint": chart.StatePaint,
		"stacked": chart.Stacked, "strips": chart.Strips, "spans": chart.Spans,
		"aspect": chart.Aspect, "timelineHeight": chart.TimelineHeight,
		"shade": chart.Shade, "paintOf": chart.PaintOf, "tonePaint": chart.TonePaint,
		"colour":  func(paint chart.Paint) string { return paint.Light().String() },
		"readOut": readOutOf, "timelineReadOut": timelineReadOutOf, "path": path, "number": number,
		"kind":    func(block document.Block) string { return reflect.TypeOf(block).Name() },
		"times":   func(factor, value float64) string { return number(factor * value) },
		"rows":    func(count int) int { return 20 * count },
		"percent": func(share float64) string { return strconv.FormatFloat(math.Round(share*1e6)/1e4, 'f', -1, 64) + "%" },
		"whole":   func(share float64) int { return int(math.Round(100 * share)) },
		"lines":   func(lines []string) string { return strings.Join(lines, "\n") },
	}).ParseFS(templates, files...)
	var out bytes.Buffer
	if err == nil {
		err = parsed.Execute(&out, data)
	}
	return out.Bytes(), err
}
