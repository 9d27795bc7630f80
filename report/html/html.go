// Package html lays a document out as one offline page, or as a mail's body.
package html

import (
	"bytes"
	"embed"
	"html/template"
	"math"
	"strconv"

	"commprof/report/chart"
	"commprof/report/document"
)

//go:embed *.tmpl
var templates embed.FS

// Page returns a file that needs nothing else.
func Page(d *document.Document) ([]byte, error) { return render("page.tmpl", d) }

// MailBody uses only tables and inline styles, since mail clients drop SVG and style sheets.
func MailBody(d *document.Document) ([]byte, error) { return render("mail.tmpl", d) }

func render(name string, d *document.Document) ([]byte, error) {
	parsed, err := template.New(name).Funcs(template.FuncMap{
		"bars":      chart.Bars,
		"heatmap":   chart.Heatmap,
		"shade":     chart.Shade,
		"barColour": chart.BarColour,
		"number":    func(value float64) string { return strconv.FormatFloat(math.Round(value*100)/100, 'f', -1, 64) },
		"percent":   func(share float64) int { return int(math.Round(100 * share)) },
	}).ParseFS(templates, name)
	if err != nil {
		return nil, err
	}
	var out bytes.Buffer
	if err := parsed.Execute(&out, d); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
