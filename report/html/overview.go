package html

import (
	_ "embed"

	"commprof/report/chart"
	"commprof/report/document"
)

//go:embed overview.css
var overviewStyle string

// overview is the data of overview.tmpl. Its methods draw the blocks that only this page has.
type overview struct{ page }

// Overview is Page for a document about many jobs, which may hold calendars and columns.
func Overview(d *document.Document) ([]byte, error) {
	return render(overview{pageOf(d, overviewStyle)}, "overview.tmpl", "front.tmpl", "blocks.tmpl", "pictures.tmpl")
}

func (overview) Calendar(calendar document.Calendar) chart.Plot { return chart.Calendar(calendar) }
func (overview) Columns(columns document.Columns) chart.Plot    { return chart.Columns(columns) }
func (overview) StatePaint(state int) chart.Paint               { return chart.StatePaint(state) }
