package pdf

import (
	"bytes"
	"strings"

	"github.com/jung-kurt/gofpdf"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"

	"commprof/report/chart"
)

// A4, in points.
const pageWidth, pageHeight = 595.28, 841.89

// sheet is all that is used of gofpdf. That library is closed upstream, so only this file imports it.
type sheet struct {
	pdf    *gofpdf.Fpdf
	glyphs *sfnt.Font
}

type style struct {
	size   float64
	bold   bool
	colour chart.Colour
}

func newSheet(title string) (*sheet, error) {
	glyphs, err := sfnt.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	s := &sheet{pdf: gofpdf.New("P", "pt", "A4", ""), glyphs: glyphs}
	// gofpdf writes into the font's bytes when it makes the subset.
	s.pdf.AddUTF8FontFromBytes("go", "", bytes.Clone(goregular.TTF))
	s.pdf.AddUTF8FontFromBytes("go", "B", bytes.Clone(gobold.TTF))
	s.pdf.SetTitle(s.drawable(title), true)
	s.pdf.SetCreator("commprof", false)
	s.pdf.SetAutoPageBreak(false, 0)
	s.addPage()
	return s, nil
}

// drawable replaces what the font lacks. That includes everything above U+FFFF, on which gofpdf panics.
func (s *sheet) drawable(text string) string {
	return strings.Map(func(r rune) rune {
		if index, err := s.glyphs.GlyphIndex(nil, r); err != nil || index == 0 || r > 0xffff {
			return '?'
		}
		return r
	}, text)
}

func (s *sheet) addPage() { s.pdf.AddPage() }

func (s *sheet) use(look style) {
	weight := ""
	if look.bold {
		weight = "B"
	}
	s.pdf.SetFont("go", weight, look.size)
	s.pdf.SetTextColor(look.colour.RGB())
}

// width measures text in the style last used.
func (s *sheet) width(text string) float64 { return s.pdf.GetStringWidth(s.drawable(text)) }

func (s *sheet) text(x, baseline float64, text string, anchor chart.Anchor) {
	switch anchor {
	case chart.Middle:
		x -= s.width(text) / 2
	case chart.End:
		x -= s.width(text)
	}
	s.pdf.Text(x, baseline, s.drawable(text))
}

func (s *sheet) box(x, y, width, height float64, colour chart.Colour) {
	s.pdf.SetFillColor(colour.RGB())
	s.pdf.Rect(x, y, width, height, "F")
}

func (s *sheet) draw(left, top float64, drawing chart.Drawing) {
	for _, box := range drawing.Boxes {
		s.box(left+box.X, top+box.Y, box.Width, box.Height, box.Colour)
	}
	for _, label := range drawing.Labels {
		x, y := left+label.X, top+label.Y
		s.use(style{size: label.Size, colour: label.Colour})
		s.pdf.TransformBegin()
		if label.Upward {
			s.pdf.TransformRotate(90, x, y)
		}
		s.text(x, y, label.Text, label.Anchor)
		s.pdf.TransformEnd()
	}
}

func (s *sheet) bytes() ([]byte, error) {
	var out bytes.Buffer
	if err := s.pdf.Output(&out); err != nil {
		return nil, err
	}
	return out.Bytes(), nil
}
