package top

import (
	"strings"

	"commprof/analysis/live"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/job"
)

// account shows the ledger so far and the hot spots. Where lines are scarce or narrow, the ledger is one sentence.
func (s *screen) account(view *live.View) {
	const roomForBars, roomForChart = 48, 72
	if view.Time == nil {
		return
	}
	split := job.Split(*view.Time, "")
	heading := "Its " + words.CoreTime(view.Time.CoreSeconds/3600) + " until " + span(view.TimeAgeSeconds) + " ago"
	s.Gap()
	if s.rows < 4 || s.width < roomForBars {
		s.say("%s: %s.", heading, strings.Join(document.Each(split.Parts, func(part document.Part) string {
			return part.Label + " " + part.Value
		}), ", "))
	} else {
		s.Line(heading)
		s.Split(split)
	}
	if split.OverTime != nil && split.OverTime.Coarse != nil && s.rows >= 8 && s.width >= roomForChart {
		s.Gap()
		s.Stacked(*split.OverTime.Coarse)
	}
	if len(view.Hotspots) > 0 {
		s.table(job.HotspotTable(view.Hotspots, min(s.rows, 5)))
	}
}
