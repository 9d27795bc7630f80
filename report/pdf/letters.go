package pdf

import (
	"fmt"
	"unicode/utf16"

	"github.com/go-text/typesetting/font/opentype"

	"commprof/report/pdf/typeset"
)

// missingWidth is that of a code point's box, in units of the font's size.
const missingWidth = 1.25

// width measures text in the style last used.
func (s *sheet) width(text string) float64 { return s.widthOf(s.setter.Line(text)...) }

func (s *sheet) widthOf(pieces ...typeset.Piece) (width float64) {
	for _, piece := range pieces {
		switch piece.Kind {
		case typeset.Plain:
			width += s.pdf.GetStringWidth(piece.Text)
		case typeset.Outlined:
			width += piece.Width * s.look.size
		case typeset.Missing:
			width += missingWidth * s.look.size
		}
	}
	return width
}

func (s *sheet) text(x, baseline float64, text string, align alignment) {
	pieces := s.setter.Line(text)
	x -= float64(align) * s.widthOf(pieces...)
	for _, piece := range pieces {
		if piece.Kind == typeset.Plain {
			s.pdf.Text(x, baseline, piece.Text)
		} else {
			s.drawn(x, baseline, piece)
		}
		x += s.widthOf(piece)
	}
}

// drawn draws what is no text to a viewer, over an unseen letter that stands for it. So it can be searched for and copied.
func (s *sheet) drawn(x, baseline float64, piece typeset.Piece) {
	red, green, blue := s.look.paint.Light().RGB()
	s.raw("q %.3f %.3f %.3f rg %.3[1]f %.3f %.3f RG", float64(red)/255, float64(green)/255, float64(blue)/255)
	s.raw("/Span <</ActualText <%X>>> BDC q 3 Tr %.1f Tz", utf16Of(piece.Text), max(1, 100*s.widthOf(piece)/s.pdf.GetStringWidth("x")))
	s.pdf.Text(x, baseline, "x")
	s.raw("Q EMC")
	for _, glyph := range piece.Glyphs {
		s.outline(x, baseline, glyph)
	}
	if piece.Kind == typeset.Missing {
		s.codePoint(x, baseline, []rune(piece.Text)[0])
	}
	s.raw("Q")
}

// outline keeps the font's own coordinates, so that a repeated glyph compresses to almost nothing.
func (s *sheet) outline(x, baseline float64, glyph typeset.Glyph) {
	if len(glyph.Outline) == 0 {
		return
	}
	size := s.look.size
	path := fmt.Appendf(nil, "q %.6f 0 0 %.6[1]f %.2f %.2f cm\n", glyph.Unit*size, x+glyph.X*size, pageHeight-baseline+glyph.Y*size)
	var pen opentype.SegmentPoint
	for _, segment := range glyph.Outline {
		points := segment.ArgsSlice()
		if segment.Op == opentype.SegmentOpQuadTo { // PDF has only cubic curves
			points = []opentype.SegmentPoint{towards(pen, points[0]), towards(points[1], points[0]), points[1]}
		}
		for _, pen = range points {
			path = fmt.Appendf(path, "%.0f %.0f ", pen.X, pen.Y)
		}
		path = append(path, "mlcc"[segment.Op], ' ')
	}
	if s.look.face == bold {
		s.raw("%s%.1f w 1 j B Q", path, 0.025/glyph.Unit)
	} else {
		s.raw("%sf Q", path)
	}
}

func towards(from, control opentype.SegmentPoint) opentype.SegmentPoint {
	return opentype.SegmentPoint{X: (from.X + 2*control.X) / 3, Y: (from.Y + 2*control.Y) / 3}
}

// codePoint draws a character's number in a box, in two rows of hexadecimal digits.
func (s *sheet) codePoint(x, baseline float64, r rune) {
	look, digits := s.look, fmt.Sprintf("%04X", r)
	if r > 0xffff {
		digits = fmt.Sprintf("%06X", r)
	}
	size := look.size
	s.raw("%.2f w %.2f %.2f %.2f %.2f re S", size/30, x+0.06*size, pageHeight-baseline-0.22*size, (missingWidth-0.12)*size, 1.1*size)
	s.raw("/Span <</ActualText ()>> BDC") // the digits are not part of the text
	s.use(style{size: 0.56 * size, face: mono, paint: look.paint})
	s.text(x+missingWidth*size/2, baseline-0.38*size, digits[:len(digits)/2], centred)
	s.text(x+missingWidth*size/2, baseline+0.12*size, digits[len(digits)/2:], centred)
	s.use(look)
	s.raw("EMC")
}

// utf16Of is a PDF's form of a string. gofpdf's own conversion panics above U+FFFF.
func utf16Of(text string) (encoded []byte) {
	for _, unit := range utf16.Encode([]rune("\ufeff" + text)) {
		encoded = append(encoded, byte(unit>>8), byte(unit))
	}
	return encoded
}
