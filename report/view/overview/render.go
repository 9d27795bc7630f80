// Package overview turns a summary of many jobs into text, JSON, CSV or a page.
package overview

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"commprof/analysis/centre"
	"commprof/report/document"
	"commprof/report/html"
	"commprof/report/text"
)

// Format is a value of --format.
type Format string

// The formats.
const (
	Text Format = "text"
	JSON Format = "json"
	CSV  Format = "csv"
	HTML Format = "html"
)

// ParseFormat checks a value of --format.
func ParseFormat(name string) (Format, error) {
	switch format := Format(strings.ToLower(name)); format {
	case Text, JSON, CSV, HTML:
		return format, nil
	default:
		return "", fmt.Errorf("unknown format %q; the formats are text, json, csv and html", name)
	}
}

// FormatOf goes by a file's extension. It refuses those of formats that a summary lacks, and gives Text for any other.
func FormatOf(path string) (Format, error) {
	switch extension := strings.ToLower(strings.TrimPrefix(filepath.Ext(path), ".")); extension {
	case "json", "csv", "html", "pdf", "xls", "xlsx":
		return ParseFormat(extension)
	case "htm":
		return HTML, nil
	default:
		return Text, nil
	}
}

// Options say what to render.
type Options struct {
	Format Format
	Top    int    // the rows of each table in text and HTML; 0 for all
	Table  string // the one that CSV holds
}

// Render returns the summary in one format.
func Render(summary *centre.Summary, options Options) ([]byte, error) {
	switch options.Format {
	case JSON:
		encoded, err := json.MarshalIndent(summary, "", "  ")
		return append(document.SafeJSON(encoded), '\n'), err
	case CSV:
		return renderCSV(summary, options.Table)
	case HTML:
		return html.Overview(builder{summary, options.Top, true}.document())
	default:
		return text.Full(builder{summary, options.Top, false}.document()), nil
	}
}
