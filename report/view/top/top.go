// Package top lays out the live view of a job for a terminal.
package top

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"

	"commprof/analysis/live"
	"commprof/internal/words"
	"commprof/report/document"
)

const (
	gap         = "  " // between columns
	longestCall = len("  polling MPI_Request_get_status")
)

// screen collects lines no wider than the terminal. Users' text enters only through document.Name.
type screen struct {
	lines []string
	width int
	rows  int // of each list
	cells runewidth.Condition
}

func newScreen(width, rows int) *screen {
	return &screen{width: max(width, 20), rows: rows, cells: runewidth.Condition{StrictEmojiNeutral: true}}
}

// Render returns lines that fit the width. It shortens the lists until they fit the height too, unless that is 0.
func Render(view *live.View, width, height int) []string {
	const mostRows = 12
	for rows := mostRows; ; rows-- {
		s := newScreen(width, rows)
		s.job(view)
		if height == 0 || len(s.lines) <= height {
			return s.lines
		}
		if rows == 1 {
			return s.lines[:height]
		}
	}
}

func (s *screen) line(format string, arguments ...any) {
	s.lines = append(s.lines, s.cells.Truncate(strings.TrimRight(fmt.Sprintf(format, arguments...), " "), s.width, "..."))
}

func (s *screen) say(format string, arguments ...any) {
	line := ""
	for word := range strings.FieldsSeq(fmt.Sprintf(format, arguments...)) {
		if line != "" && s.cells.StringWidth(line+word) > s.width {
			s.line("%s", line)
			line = ""
		}
		line += word + " "
	}
	s.line("%s", line)
}

func (s *screen) job(view *live.View) {
	id := document.Name(view.JobID)
	job := "Job " + id
	if view.Name != "" {
		job += " (" + s.cells.Truncate(document.Name(view.Name), 30, "...") + ")"
	}
	switch view.Phase {
	case live.Pending:
		s.say("%s is pending (%s). There is something to see a few seconds after it starts MPI, if it is profiled.", job, document.Name(view.Reason))
	case live.NoWord:
		s.say("%s has run for %s, and there is no word from its nodes yet. If it is profiled, that comes within seconds.", job, span(view.Seconds))
	case live.Ended:
		s.say("%s has ended. For its report: commprof report %s", job, id)
	case live.Off:
		s.say("%s is running, but your site has turned the live view off. Its report is ready soon after it ends.", job)
	case live.NoMPI:
		s.say("%s has run for %s, and no MPI program is known to be running in it now. A program shows a few seconds after MPI_Init. "+
			"For those that have ended: commprof report %s", job, span(view.Seconds), id)
	default:
		s.running(view, job)
	}
}

func (s *screen) running(view *live.View, job string) {
	age := "The data is " + span(view.AgeSeconds) + " old."
	if len(view.Silent) > 0 {
		age = "Data from the nodes that report is " + span(view.AgeSeconds) + " old."
	}
	if view.Worlds[0].Now[0].Activity == live.Unknown && len(view.Worlds[0].Now) == 1 {
		age = ""
	}
	s.say("%s: %s, %s since its start. %s", job, strings.ToLower(document.Name(view.State)), span(view.Seconds), age)
	if len(view.Silent) > 0 {
		s.say("SILENT: %s. A node, its collector or the database may be down.", silentNodes(view.Silent))
	}
	shown := min(len(view.Worlds), 1+s.rows/6)
	for _, world := range view.Worlds[:shown] {
		s.world(world, programName(world, view.Worlds))
	}
	if rest := view.Worlds[shown:]; len(rest) > 0 {
		rows := [][]string{{"Other programs", "ranks", "in MPI", ""}}
		for _, world := range first(rest, s.rows) {
			state := ""
			if world.Hung {
				state = "PROBABLY HUNG"
			}
			rows = append(rows, []string{"  " + programName(world, view.Worlds), words.Grouped(uint64(world.Ranks)), words.Percent(world.MPIShare), state})
		}
		s.table("lrrl", rows)
		s.more(len(rest)+view.MoreWorlds-s.rows, "program")
	}
}

// programName tells apart the runs of one program.
func programName(world live.World, all []live.World) string {
	name, namesakes := document.Name(world.Program), 0
	for _, other := range all {
		if other.Program == world.Program {
			namesakes++
		}
	}
	switch {
	case namesakes == 1:
		return name
	case world.Step != "":
		return name + " (step " + document.Name(world.Step) + ")"
	default:
		return name + " (" + document.Name(world.FirstNode) + ", from " + world.Start.Local().Format(time.TimeOnly) + ")"
	}
}

func silentNodes(silent []live.Silent) string {
	const named = 6
	var names []string
	for _, node := range first(silent, named) {
		since := "no word yet"
		if node.Seconds != nil {
			since = "for " + span(*node.Seconds)
		}
		names = append(names, document.Name(node.Node)+" ("+since+")")
	}
	if len(silent) > named {
		names = append(names, "and "+words.Counted(len(silent)-named, "more node"))
	}
	return strings.Join(names, ", ")
}

func (s *screen) more(count int, noun string) {
	if count > 0 {
		s.line("  and %s", words.Counted(count, "more "+noun))
	}
}

// measure returns the columns' widths, and by how much the table is too wide.
func (s *screen) measure(rows [][]string) (widths []int, excess int) {
	widths, excess = make([]int, len(rows[0])), -s.width-len(gap)
	for i := range widths {
		for _, row := range rows {
			widths[i] = max(widths[i], s.cells.StringWidth(row[i]))
		}
		excess += widths[i] + len(gap)
	}
	return widths, excess
}

// table pads the columns, each to the left or right, and narrows the widest until they fit. The first gives way last.
func (s *screen) table(sides string, rows [][]string) {
	const narrowest = 7
	widths, excess := s.measure(rows)
	for ; excess > 0; excess-- {
		widest := 1 + slices.Index(widths[1:], slices.Max(widths[1:]))
		if widths[widest] <= narrowest || widths[0] > max(widths[widest], longestCall) {
			widest = slices.Index(widths, slices.Max(widths))
		}
		widths[widest]--
	}
	s.line("")
	for _, row := range rows {
		padded := make([]string, len(row))
		for i, cell := range row {
			if cell = s.cells.Truncate(cell, widths[i], "..."); sides[i] == 'r' {
				padded[i] = s.cells.FillLeft(cell, widths[i])
			} else {
				padded[i] = s.cells.FillRight(cell, widths[i])
			}
		}
		s.line("%s", strings.Join(padded, gap))
	}
}

func first[Item any](items []Item, count int) []Item { return items[:min(len(items), count)] }

// span has no more digits than stay true between two refreshes.
func span(seconds float64) string {
	switch {
	case seconds < 1:
		return "<1 s"
	case seconds < 119.5:
		return fmt.Sprintf("%.0f s", seconds)
	default:
		return words.Time(seconds)
	}
}
