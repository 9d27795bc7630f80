package pdf

import (
	"fmt"
	"sort"
	"strings"

	"github.com/clipperhouse/uax29/v2/graphemes"

	"commprof/report/chart"
	"commprof/report/document"
)

const (
	textWidth   = 510
	left        = (pageWidth - textWidth) / 2
	margin      = 40
	bottom      = pageHeight - 46
	bodySize    = 9
	noteSize    = 8
	lineSpacing = 1.32
)

func body() style  { return style{size: bodySize, paint: chart.Ink} }
func small() style { return style{size: noteSize, paint: chart.Muted} }

func strong(size float64) style { return style{size: size, face: bold, paint: chart.Ink} }

// band is a strip across the page that no page break may cut.
type band struct {
	height float64
	draw   func(top float64)
	glued  bool  // to the next band
	header *band // is repeated if this one starts a page
}

// layout fills pages with bands.
type layout struct {
	*sheet
	title string
	page  int
	y     float64
}

func (l *layout) newPage() {
	l.addPage()
	l.page, l.y = l.page+1, margin
	l.use(style{size: 7, paint: chart.Muted})
	l.text(left, pageHeight-26, l.cut(l.title, textWidth-40), flushLeft)
	l.text(left+textWidth, pageHeight-26, fmt.Sprint(l.page), flushRight)
}

func (l *layout) fits(bands []band) bool {
	height := 0.0
	for _, b := range bands {
		height += b.height
	}
	return l.y+height <= bottom
}

func (l *layout) place(bands []band) {
	for i, b := range bands {
		end := i + 1
		for (i == 0 || !bands[i-1].glued) && bands[end-1].glued && end < len(bands) {
			end++
		}
		if !l.fits(bands[i:end]) && l.y > margin && (b.draw != nil || b.glued) {
			l.newPage()
			if b.header != nil {
				l.place([]band{*b.header})
			}
		}
		if b.draw != nil {
			b.draw(l.y)
		}
		if b.draw != nil || l.y > margin {
			l.y += b.height
		}
	}
}

func space(height float64) []band { return []band{{height: height}} }

// glued keeps the bands on one page with the one that follows them.
func glued(bands []band) []band {
	for i := range bands {
		bands[i].glued = true
	}
	return bands
}

// together keeps the bands on one page.
func together(bands []band) []band {
	glued(bands[:max(0, len(bands)-1)])
	return bands
}

// beside draws a label at the height of the first of the bands.
func (l *layout) beside(label string, look style, indent float64, bands []band) []band {
	if len(bands) > 0 {
		draw := bands[0].draw
		bands[0].draw = func(top float64) {
			l.use(look)
			l.text(left+indent, top+look.size, label, flushLeft)
			draw(top)
		}
	}
	return bands
}

func (l *layout) lines(text string, look style, indent float64) []band {
	l.use(look)
	return document.Each(l.broken(text, textWidth-indent), func(line string) band {
		return band{height: look.size * lineSpacing, draw: func(top float64) {
			l.use(look)
			l.text(left+indent, top+look.size, line, flushLeft)
		}}
	})
}

// broken breaks at spaces, and inside a word only if it is longer than a line.
func (l *layout) broken(text string, room float64) (lines []string) {
	for text != "" {
		line := l.fitting(text, room)
		if cut := strings.LastIndexByte(line, ' '); cut > 0 && len(line) < len(text) {
			line = line[:cut]
		}
		lines, text = append(lines, line), strings.TrimPrefix(text[len(line):], " ")
	}
	return lines
}

// fitting returns the longest start of the text that fits, of at least one character with its marks.
// Whole starts are measured, as letters that join are not as wide as they are alone.
func (l *layout) fitting(text string, room float64) string {
	if l.width(text) <= room+0.01 {
		return text
	}
	var ends []int
	for clusters := graphemes.FromString(text); clusters.Next(); {
		ends = append(ends, clusters.End())
	}
	if len(ends) == 0 {
		return ""
	}
	return text[:ends[sort.Search(len(ends)-1, func(i int) bool { return l.width(text[:ends[i+1]]) > room+0.01 })]]
}

func (l *layout) cut(text string, room float64) string {
	if l.width(text) <= room+0.01 {
		return text
	}
	return l.fitting(text, room-l.width("...")) + "..."
}
