// Package report turns a profile into any of the report's formats.
package report

import (
	"bytes"
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"commprof/analysis/summary"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/pdf"
	"commprof/report/text"
	"commprof/report/view/job"
)

// Format is a value of --format.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	HTML Format = "html"
	PDF  Format = "pdf"

	FullText Format = "full text" // is asked for by --full
)

// ParseFormat checks a value of --format.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case Text, JSON, HTML, PDF:
		return format, nil
	default:
		return "", fmt.Errorf("unknown format %q; the formats are text, json, html and pdf", name)
	}
}

// FormatOf goes by a file's extension, and gives Text for any that it does not know.
func FormatOf(path string) Format {
	if format, err := ParseFormat(strings.TrimPrefix(filepath.Ext(path), ".")); err == nil {
		return format
	}
	if strings.EqualFold(filepath.Ext(path), ".htm") {
		return HTML
	}
	return Text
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
