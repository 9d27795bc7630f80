package text

import (
	"strings"

	"github.com/mattn/go-runewidth"
)

const (
	width  = 79
	indent = "  "
)

// page collects lines, and measures them in a terminal's cells.
type page struct {
	lines []string
	cells runewidth.Condition
}

func newPage() *page { return &page{cells: runewidth.Condition{StrictEmojiNeutral: true}} }

func (p *page) bytes() []byte {
	return []byte(strings.TrimRight(strings.Join(p.lines, "\n"), "\n") + "\n")
}

func (p *page) line(text string) { p.lines = append(p.lines, strings.TrimRight(text, " ")) }

// gap leaves one empty line, however often it is called.
func (p *page) gap() {
	if len(p.lines) > 0 && p.lines[len(p.lines)-1] != "" {
		p.line("")
	}
}

// wrap writes nothing for an empty text. The first margin is no wider than the other.
func (p *page) wrap(first, rest, text string) {
	for i, line := range p.broken(text, width-p.cells.StringWidth(first), width-len(rest)) {
		if i == 0 {
			p.line(first + line)
		} else {
			p.line(rest + line)
		}
	}
}

// broken breaks at spaces, and inside a word only if it is longer than a line.
func (p *page) broken(text string, firstRoom, room int) (lines []string) {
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
