// Package typeset sets a line of text in any script. What the page's own font lacks comes from the system's fonts, as outlines.
// No font is looked for until such a character comes.
package typeset

import (
	"slices"

	"github.com/clipperhouse/uax29/v2/graphemes"
	"github.com/go-text/typesetting/font"
	"github.com/go-text/typesetting/harfbuzz"
	"github.com/go-text/typesetting/language"
	"golang.org/x/text/unicode/norm"
)

// Kind says how a piece is drawn.
type Kind int

// The kinds of piece.
const (
	Plain    Kind = iota // in the page's own font
	Outlined             // by its glyphs
	Missing              // one character that no font has
)

// Piece is a part of a line. Lengths are in units of the font's size.
type Piece struct {
	Kind   Kind
	Text   string
	Width  float64 // if it is outlined
	Glyphs []Glyph
}

// Glyph is an outline, and its place in its piece. Y goes up.
type Glyph struct {
	Outline    []font.Segment
	X, Y, Unit float64 // the last is that of the outline's points
}

// Setter keeps the fonts that one document needs.
type Setter struct {
	isPlain func(rune) bool
	folders []string // until they have been searched
	fonts   []*fontFile
	chosen  map[string]*fontFile
}

// New takes the test for the page's own font, and the folders of the others.
func New(isPlain func(rune) bool, folders []string) *Setter {
	return &Setter{isPlain: isPlain, folders: folders, chosen: map[string]*fontFile{}}
}

// Line returns the pieces from left to right.
func (s *Setter) Line(text string) (pieces []Piece) {
	line := []rune(text)
	if s.allPlain(line) {
		return []Piece{{Text: text}}
	}
	for _, span := range spansOf(line) {
		var set []Piece
		for _, run := range s.runsOf(line, span) {
			set = append(set, run.set(line)...)
		}
		if span.rightToLeft {
			slices.Reverse(set)
		}
		pieces = append(pieces, set...)
	}
	return pieces
}

func (s *Setter) allPlain(text []rune) bool {
	return !slices.ContainsFunc(text, func(r rune) bool { return !s.isPlain(r) })
}

// run is a part of a span that has one font and one script.
type run struct {
	span
	kind   Kind
	font   *fontFile
	script language.Script
}

// runsOf keeps a letter and its marks in one font, if any has them all.
func (s *Setter) runsOf(line []rune, whole span) (runs []run) {
	last := run{span: span{whole.start, whole.start, whole.rightToLeft}}
	var add func(text []rune)
	add = func(text []rune) {
		next := run{span: span{last.end, last.end + len(text), whole.rightToLeft}, script: language.LookupScript(text[0])}
		if !next.script.Strong() {
			next.script = last.script
		}
		if s.allPlain([]rune(norm.NFC.String(string(text)))) {
			next.kind = Plain
		} else if next.font = s.fontFor(text, last.font); next.font != nil {
			next.kind = Outlined
		} else if next.kind = Missing; len(text) > 1 {
			for single := range slices.Chunk(text, 1) {
				add(single)
			}
			return
		}
		if len(runs) > 0 && next.kind == last.kind && next.font == last.font && next.script == last.script && next.kind != Missing {
			next.start, runs = last.start, runs[:len(runs)-1]
		}
		last, runs = next, append(runs, next)
	}
	for clusters := graphemes.FromString(string(line[whole.start:whole.end])); clusters.Next(); {
		add([]rune(clusters.Value()))
	}
	return runs
}

// fontFor stays with the font before where it can, as letters join only within one.
func (s *Setter) fontFor(text []rune, before *fontFile) *fontFile {
	if before != nil && before.draws(text) {
		return before
	}
	if s.folders != nil {
		s.fonts, s.folders = findFonts(s.folders), nil
	}
	chosen, isKnown := s.chosen[string(text)]
	if !isKnown {
		if at := slices.IndexFunc(s.fonts, func(f *fontFile) bool { return f.draws(text) }); at >= 0 {
			chosen = s.fonts[at]
		}
		s.chosen[string(text)] = chosen
	}
	return chosen
}

// set returns the pieces in the order in which they are read.
func (r run) set(line []rune) []Piece {
	text := string(line[r.start:r.end])
	switch {
	case r.kind == Outlined:
		return r.shape(line)
	case r.kind == Missing:
		return []Piece{{Kind: Missing, Text: text}}
	case r.rightToLeft:
		return []Piece{{Text: mirrored(norm.NFC.String(text))}}
	}
	return []Piece{{Text: norm.NFC.String(text)}}
}

// shape joins letters and places their marks. Each piece is the least that has characters of its own.
func (r run) shape(line []rune) (pieces []Piece) {
	buffer := harfbuzz.NewBuffer()
	buffer.AddRunes(line, r.start, r.end-r.start)
	buffer.Flags = harfbuzz.RemoveDefaultIgnorables
	buffer.Props = harfbuzz.SegmentProperties{Script: r.script, Direction: harfbuzz.LeftToRight}
	if r.rightToLeft {
		buffer.Props.Direction = harfbuzz.RightToLeft
	}
	buffer.Shape(r.font.shaper, nil)
	face := r.font.shaper.Face()
	unit := 1 / float64(face.Upem())
	starts := []int{r.end}
	for _, glyph := range buffer.Info {
		starts = append(starts, glyph.Cluster)
	}
	slices.Sort(starts)
	starts = slices.Compact(starts)
	for i, start := range starts[:len(starts)-1] {
		pieces = append(pieces, Piece{Kind: Outlined, Text: string(line[start:starts[i+1]])})
	}
	for i, glyph := range buffer.Info {
		at, _ := slices.BinarySearch(starts, glyph.Cluster)
		piece, place := &pieces[at], buffer.Pos[i]
		outline, _ := face.GlyphDataOutline(glyph.Glyph)
		piece.Glyphs = append(piece.Glyphs,
			Glyph{outline.Segments, piece.Width + float64(place.XOffset)*unit, float64(place.YOffset) * unit, unit})
		piece.Width += float64(place.XAdvance) * unit
	}
	return pieces
}
