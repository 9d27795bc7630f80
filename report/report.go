// Package report turns a profile into any of the report's formats.
package report

import (
	"bytes"
	"cmp"
	"encoding/json"

	"commprof/analysis/summary"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/pdf"
	"commprof/report/text"
	"commprof/report/view/job"
)

// FormatOf is the format of one of the files that commprof names itself, such as report.pdf.
func FormatOf(name string) Format {
	format, _ := Formats{JSON, HTML, PDF}.OfFile(name)
	return cmp.Or(format, Text)
}

// Render returns the report in one format.
func Render(figures *summary.Report, format Format) ([]byte, error) {
	switch format {
	case JSON:
		return renderJSON(job.JSONOf(figures))
	case HTML:
		return html.Page(job.Build(figures))
	case PDF:
		return pdf.Render(job.Build(figures))
	case FullText:
		return text.Full(job.Build(figures)), nil
	default:
		return text.Brief(job.Build(figures)), nil
	}
}

// Answer returns what a command found: the result as JSON, or in any other format the document that words it.
func Answer(result any, d *document.Document, format Format) ([]byte, error) {
	switch format {
	case JSON:
		return renderJSON(result)
	case HTML:
		return html.Page(d)
	case PDF:
		return pdf.Render(d)
	default:
		return text.Answer(d), nil
	}
}

// renderJSON indents only what a person might read, as indenting doubles the size.
func renderJSON(figures any) ([]byte, error) {
	const mostIndented = 16 << 20
	var compact, indented bytes.Buffer
	if err := json.NewEncoder(&compact).Encode(figures); err != nil || compact.Len() > mostIndented {
		return document.SafeJSON(compact.Bytes()), err
	}
	err := json.Indent(&indented, compact.Bytes(), "", "  ")
	return document.SafeJSON(indented.Bytes()), err
}
