package report

import (
	"fmt"
	"slices"
	"strings"

	"commprof/internal/words"
)

// Format is a value of --format.
type Format string

// The formats. Each command offers some of them.
const (
	Text      Format = "text"
	JSON      Format = "json"
	HTML      Format = "html"
	PDF       Format = "pdf"
	CSV       Format = "csv"
	JSONLines Format = "jsonl"
	Perfetto  Format = "perfetto"
	Pprof     Format = "pprof"

	FullText Format = "full text" // is asked for by --full
	excel    Format = "xlsx"      // no command writes it, and text under that name would be taken for a damaged file
)

// Formats are those that a command offers.
type Formats []Format

// Parse checks a format's name.
func (offered Formats) Parse(name string) (Format, error) {
	if format := Format(strings.ToLower(name)); slices.Contains(offered, format) {
		return format, nil
	}
	return "", fmt.Errorf("the formats are %s", offered.Listed("and"))
}

// OfFile goes by a file's extension. It refuses that of a format which is not offered, and gives "" for any other.
func (offered Formats) OfFile(path string) (Format, error) {
	extensions := map[Format][]string{
		JSON: {".json"}, HTML: {".html", ".htm"}, PDF: {".pdf"}, CSV: {".csv"}, JSONLines: {".jsonl"}, excel: {".xlsx", ".xls"},
		Perfetto: {".json", ".json.gz"}, Pprof: {".pprof", ".pprof.gz", ".pb", ".pb.gz"},
	}
	for _, format := range slices.Concat(offered, Formats{HTML, PDF, CSV, excel}) {
		if slices.ContainsFunc(extensions[format], func(end string) bool { return strings.HasSuffix(strings.ToLower(path), end) }) {
			if !slices.Contains(offered, format) {
				return "", fmt.Errorf("cannot write %s as %s; the formats are %s", path, format, offered.Listed("and"))
			}
			return format, nil
		}
	}
	return "", nil
}

// Listed names them in a sentence, with a word such as "or" before the last.
func (offered Formats) Listed(conjunction string) string {
	var names []string
	for _, format := range offered {
		names = append(names, string(format))
	}
	return words.Listed(conjunction, names...)
}
