package html

import (
	"commprof/report/chart"
	"commprof/report/document"
)

// readOut is what heatmaps.js needs to name a heat map's cells, and to redraw it when zoomed.
type readOut struct {
	Blank   string        `json:"blank"`
	Paints  []chart.Paint `json:"paints"`            // by level
	Grids   []grid        `json:"grids"`             // the coarsest first
	Remarks []string      `json:"remarks,omitempty"` // for each column
}

type grid struct {
	Name    string           `json:"name"`
	Step    int              `json:"step"`
	Labels  []string         `json:"labels"`
	Columns []string         `json:"columns"`
	Rows    []string         `json:"rows"`
	Cells   []int            `json:"cells"` // in threes: the distance from the last cell, the level, and an index into Details
	Details []string         `json:"details"`
	Legend  []document.Shade `json:"legend"`
}

func readOutOf(heatmap document.Heatmap) readOut {
	r := readOut{Blank: heatmap.Blank, Grids: append([]grid{gridOf(heatmap)}, document.Each(heatmap.Finer, gridOf)...)}
	for level := range document.Levels + 1 {
		r.Paints = append(r.Paints, chart.Shade(heatmap.OfTime, level))
	}
	return r
}

func timelineReadOutOf(timeline document.Timeline) readOut {
	r := readOutOf(timeline.Ranks)
	r.Remarks = make([]string, len(timeline.Ranks.X.Names))
	for _, series := range timeline.Series {
		for i, point := range series.Points {
			if point.Detail != "" {
				r.Remarks[i] += " " + series.Name + ": " + point.Detail + "."
			}
		}
	}
	return r
}

func gridOf(heatmap document.Heatmap) grid {
	g := grid{
		Name: heatmap.Name, Step: heatmap.X.Step, Labels: heatmap.X.Labels, Columns: heatmap.X.Names, Rows: heatmap.Y.Names,
		Cells: []int{}, Legend: heatmap.Legend,
	}
	known := map[string]int{}
	last := 0
	for _, cell := range heatmap.Cells {
		detail, found := known[cell.Detail]
		if !found {
			detail, known[cell.Detail], g.Details = len(g.Details), len(g.Details), append(g.Details, cell.Detail)
		}
		at := cell.Row*len(g.Columns) + cell.Column
		g.Cells, last = append(g.Cells, at-last, cell.Level, detail), at
	}
	return g
}
