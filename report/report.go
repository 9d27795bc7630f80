// Package report turns a profile into any of the report's formats.
package report

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"commprof/internal/analysis/summary"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/pdf"
	"commprof/report/text"
)

// Format is a value of --format.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	HTML Format = "html"
	PDF  Format = "pdf"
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
	return Text
}

// Render returns the report in one format.
func Render(figures *summary.Report, format Format) ([]byte, error) {
	switch format {
	case JSON:
		data, err := json.MarshalIndent(figures, "", "  ")
		return append(data, '\n'), err
	case HTML:
		return html.Page(document.Build(figures))
	case PDF:
		return pdf.Render(document.Build(figures))
	default:
		return text.Render(document.Build(figures)), nil
	}
}
