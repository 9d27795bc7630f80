// Package overview turns a summary of many jobs into text, JSON, CSV or a page.
package overview

import (
	"commprof/analysis/centre"
	"commprof/report"
	"commprof/report/html"
	"commprof/report/text"
)

// Render returns the summary in one format. Text and HTML show the top rows of each table, or all for 0. CSV holds one table.
func Render(summary *centre.Summary, format report.Format, top int, table string) ([]byte, error) {
	switch format {
	case report.JSON:
		return report.Answer(summary, nil, format)
	case report.CSV:
		return renderCSV(summary, table)
	case report.HTML:
		return html.Page(builder{summary, top, true}.document())
	default:
		return text.Full(builder{summary, top, false}.document()), nil
	}
}
