package job

import (
	"fmt"
	"path/filepath"
	"slices"

	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
)

// A table of sites has at least leastRows rows. Beyond those, it ends where the time gets slight.
const (
	briefRows, leastRows = 3, 12
	slightShare          = 0.001
)

// short makes a user's name for something safe to show.
func short(text string) string { return document.Plain(text, document.NameLength) }

func percentOf(part, whole float64) string { return words.Percent(stats.ShareOf(part, whole)) }

func shareOf(part, whole float64) document.Value {
	return document.ShareValue(stats.ShareOf(part, whole))
}

func slice(role document.Role, part, whole float64) document.Slice {
	return document.Slice{Share: stats.ShareOf(part, whole), Role: role}
}

// tabled makes a section of a table that shows some of `all` rows. With no rows there is none.
func tabled(heading, about string, table document.Table, all int, notes ...string) document.Section {
	if len(table.Rows) == 0 {
		return document.Section{}
	}
	blocks := slices.Concat([]document.Block{table.Trimmed()}, document.LeftOut(len(table.Rows), all), noted(notes...))
	return document.Section{Heading: heading, About: about, Blocks: blocks}
}

// noted joins the sentences that are not empty into one note, if there are any.
func noted(sentences ...string) []document.Block {
	if note := document.Joined(" ", sentences...); note != "" {
		return []document.Block{document.Note(note)}
	}
	return nil
}

// Where puts the line first, as that is what a reader goes to, and long names are cut from the end.
func Where(place summary.Place) string {
	if place == (summary.Place{Function: "other"}) {
		return "other places"
	}
	if place.File == "" {
		return document.Name(place.Function)
	}
	return document.Name(FileAndLine(place) + " in " + place.Function)
}

// FileAndLine gives "halo.c:7".
func FileAndLine(place summary.Place) string {
	return fmt.Sprintf("%s:%d", filepath.Base(place.File), place.Line)
}

// TrafficWords gives "8.00 MB in 1,000 messages".
func TrafficWords(traffic summary.Traffic, noun string) string {
	return words.Bytes(traffic.Bytes) + " in " + words.Counted(traffic.Messages, noun)
}
