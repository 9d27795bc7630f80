package pdf

import (
	"bytes"
	"fmt"
	"regexp"

	"github.com/jung-kurt/gofpdf"
	"golang.org/x/image/font/gofont/gobold"
	"golang.org/x/image/font/gofont/gomono"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/sfnt"

	"commprof/report/chart"
	"commprof/report/document"
	"commprof/report/pdf/typeset"
)

// A4, in points.
const pageWidth, pageHeight = 595.28, 841.89

// sheet is all that is used of gofpdf. That library is closed upstream, so only this file and letters.go call it.
type sheet struct {
	pdf    *gofpdf.Fpdf
	setter *typeset.Setter
	look   style // the last used
}

type style struct {
	size  float64
	face  face
	paint chart.Paint
}

// alignment is the share of a text that lies to the left of its place.
type alignment float64

const flushLeft, centred, flushRight alignment = 0, 0.5, 1

type face string

const (
	regular face = ""
	bold    face = "bold"
	mono    face = "mono"
)

func (f face) family() string { return "go" + string(f) }

func newSheet(title string) (*sheet, error) {
	glyphs, err := sfnt.Parse(goregular.TTF)
	if err != nil {
		return nil, err
	}
	var buffer sfnt.Buffer
	isPlain := func(r rune) bool {
		index, err := glyphs.GlyphIndex(&buffer, r)
		return err == nil && index != 0 && r <= 0xffff // gofpdf panics above that
	}
	s := &sheet{pdf: gofpdf.New("P", "pt", "A4", ""), setter: typeset.New(isPlain, typeset.SystemFolders())}
	// gofpdf writes into the font's bytes when it makes the subset.
	s.pdf.AddUTF8FontFromBytes(regular.family(), "", bytes.Clone(goregular.TTF))
	s.pdf.AddUTF8FontFromBytes(bold.family(), "", bytes.Clone(gobold.TTF))
	s.pdf.AddUTF8FontFromBytes(mono.family(), "", bytes.Clone(gomono.TTF))
	s.pdf.SetTitle(string(utf16Of(title)), false)
	s.pdf.SetCreator("commprof", false)
	s.pdf.SetCatalogSort(true)
	s.pdf.SetAutoPageBreak(false, 0)
	return s, nil
}

func (s *sheet) addPage() { s.pdf.AddPage() }

func (s *sheet) use(look style) {
	s.look = look
	s.pdf.SetFont(look.face.family(), "", look.size)
	s.pdf.SetTextColor(look.paint.Light().RGB())
}

// raw adds operators to the page. Its origin is at the bottom.
func (s *sheet) raw(format string, values ...any) { s.pdf.RawWriteStr(fmt.Sprintf(format, values...)) }

// upward writes text turned a quarter to the left, about its middle.
func (s *sheet) upward(x, y float64, text string) {
	s.pdf.TransformBegin()
	s.pdf.TransformRotate(90, x, y)
	s.text(x, y, text, centred)
	s.pdf.TransformEnd()
}

func (s *sheet) link(area chart.Box, address string) {
	s.pdf.LinkString(area.X, area.Y, area.Width, area.Height, address)
}

func (s *sheet) fill(paint chart.Paint, boxes ...chart.Box) {
	s.pdf.SetFillColor(paint.Light().RGB())
	for _, box := range boxes {
		s.pdf.Rect(box.X, box.Y, box.Width, box.Height, "F")
	}
}

// dashed draws a broken line just inside an area's edge.
func (s *sheet) dashed(paint chart.Paint, area chart.Box) {
	const width = 0.5
	s.pdf.SetDrawColor(paint.Light().RGB())
	s.pdf.SetLineWidth(width)
	s.pdf.SetDashPattern([]float64{1.5, 1.5}, 0)
	s.pdf.Rect(area.X+width, area.Y+width, max(0, area.Width-2*width), area.Height-2*width, "D")
	s.pdf.SetDashPattern(nil, 0)
}

// stroke stretches a curve over an area.
func (s *sheet) stroke(stroke chart.Stroke, area chart.Box) {
	placed := func(places []document.XY) []gofpdf.PointType {
		return document.Each(places, func(place document.XY) gofpdf.PointType {
			return gofpdf.PointType{X: area.X + place.X*area.Width, Y: area.Y + place.Y*area.Height}
		})
	}
	s.pdf.SetFillColor(stroke.Paint.Light().RGB())
	s.pdf.SetDrawColor(stroke.Paint.Light().RGB())
	s.pdf.SetLineWidth(1)
	s.pdf.SetAlpha(chart.BandOpacity, "Normal")
	s.pdf.Polygon(placed(stroke.Band), "F")
	s.pdf.SetAlpha(1, "Normal")
	line := placed(stroke.Line)
	for i := 1; i < len(line); i++ {
		s.pdf.Line(line[i-1].X, line[i-1].Y, line[i].X, line[i].Y)
	}
	for _, dot := range placed(stroke.Dots) {
		s.pdf.Circle(dot.X, dot.Y, 1.8, "F")
	}
}

func (s *sheet) bytes() ([]byte, error) {
	var out bytes.Buffer
	err := s.pdf.Output(&out)
	// Without its dates, the same document is always the same file. Spaces keep all else at its offset.
	dates := regexp.MustCompile(`\n/CreationDate \(D:\d+\)\n/ModDate \(D:\d+\)`)
	return dates.ReplaceAllFunc(out.Bytes(), func(found []byte) []byte { return bytes.Repeat([]byte(" "), len(found)) }), err
}
