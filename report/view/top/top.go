// Package top lays out the live view of a job for a terminal.
package top

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"commprof/analysis/live"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/text"
)

// screen is a page of a terminal. Users' text enters only through document.Name.
type screen struct {
	*text.Page
	width     int
	rows      int  // of each list
	isCrowded bool // the ledger needs the room of the timelines
}

// Render returns lines that fit the width. It shortens the lists until they fit the height too, unless that is 0.
func Render(view *live.View, width, height int) []string {
	const mostRows, leastWidth = 12, 20
	width = max(width, leastWidth)
	for rows := mostRows; ; rows-- {
		s := screen{text.NewPage(width), width, rows, view.Time != nil && rows < 3}
		if s.job(view); height == 0 || len(s.Lines) <= height || rows == 1 {
			for i, line := range s.Lines {
				s.Lines[i] = s.Cut(line, width)
			}
			return document.First(s.Lines, cmp.Or(height, len(s.Lines)))
		}
	}
}

func (s *screen) say(format string, arguments ...any) {
	s.Wrap("", "", fmt.Sprintf(format, arguments...))
}

func (s *screen) table(table document.Table) {
	s.Gap()
	s.Table(table.Indented(), "")
}

func (s *screen) job(view *live.View) {
	id := document.Name(view.JobID)
	job := "Job " + id
	if view.Name != "" {
		job += " (" + s.Cut(document.Name(view.Name), 30) + ")"
	}
	switch view.Phase {
	case live.Pending:
		s.say("%s is pending (%s). There is something to see a few seconds after it starts, if it is profiled.",
			job, document.Name(view.Reason))
	case live.NoWord:
		s.say("%s has run for %s, and there is no word from its nodes yet. If it is profiled, that comes within seconds.",
			job, span(view.Seconds))
	case live.Ended:
		s.say("%s has ended. For its report: commprof report %s", job, id)
	case live.Off:
		s.say("%s is running, but your site has turned the live view off. Its report is ready soon after it ends.", job)
	case live.NoMPI:
		if view.Time != nil {
			s.say("%s: %s, %s since its start, and no MPI program is known to be running in it now.",
				job, strings.ToLower(document.Name(view.State)), span(view.Seconds))
			s.account(view)
			return
		}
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
	if view.Hung { // which matters more
		defer s.account(view)
	} else {
		s.account(view)
	}
	shown := min(len(view.Worlds), 1+s.rows/6)
	for _, world := range view.Worlds[:shown] {
		s.world(world, programName(world, view.Worlds))
	}
	if rest := view.Worlds[shown:]; len(rest) > 0 {
		table := document.Table{Columns: append(document.Headings(1, "Other programs", "ranks", "in MPI"), document.Column{})}
		for _, world := range document.First(rest, s.rows) {
			state := document.OnlyIf(world.Hung, "PROBABLY HUNG")
			table.AddText(programName(world, view.Worlds), words.Grouped(uint64(world.Ranks)), words.Percent(world.MPIShare), state)
		}
		s.table(table)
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
	for _, node := range document.First(silent, named) {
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
		s.Line("  and " + words.Counted(count, "more "+noun))
	}
}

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
