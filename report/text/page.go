package text

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	width  = 79
	indent = "  "
)

// Page collects lines of a given width, which it measures in a terminal's cells.
type Page struct {
	Lines []string
	width int
	cells runewidth.Condition
}

// NewPage starts an empty page.
func NewPage(width int) *Page {
	return &Page{width: width, cells: runewidth.Condition{StrictEmojiNeutral: true}}
}

// Bytes ends the text with one line break.
func (p *Page) Bytes() []byte {
	return []byte(strings.TrimRight(strings.Join(p.Lines, "\n"), "\n") + "\n")
}

// Line adds a line as it is.
func (p *Page) Line(text string) { p.Lines = append(p.Lines, strings.TrimRight(text, " ")) }

// Cut shortens a text to a width.
func (p *Page) Cut(text string, width int) string { return p.cells.Truncate(text, width, "...") }

// Gap leaves one empty line, however often it is called.
func (p *Page) Gap() {
	if len(p.Lines) > 0 && p.Lines[len(p.Lines)-1] != "" {
		p.Line("")
	}
}

// Wrap writes nothing for an empty text. The first margin is no wider than the other.
func (p *Page) Wrap(first, rest, text string) {
	margin := first
	for _, line := range p.broken(text, p.width-p.cells.StringWidth(first), p.width-len(rest)) {
		p.Line(margin + line)
		margin = rest
	}
}

// broken breaks at spaces, and inside a word only if it is longer than a line.
func (p *Page) broken(text string, firstRoom, room int) (lines []string) {
	for word := range strings.FieldsSeq(text) {
		for piece := range strings.SplitSeq(p.cells.Wrap(word, room), "\n") {
			last, lastRoom := len(lines)-1, room
			if last == 0 {
				lastRoom = firstRoom
			}
			if last >= 0 && p.cells.StringWidth(lines[last]+" "+piece) <= lastRoom {
				lines[last] += " " + piece
			} else {
				lines = append(lines, piece)
			}
		}
	}
	return lines
}
