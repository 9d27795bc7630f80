package chart

import (
	"cmp"
	"fmt"
	"math"

	"commprof/report/document"
)

// Colour is 0xRRGGBB.
type Colour uint32

// RGB returns the components.
func (c Colour) RGB() (red, green, blue int) { return int(c >> 16), int(c >> 8 & 0xff), int(c & 0xff) }

// String returns the colour as CSS writes it.
func (c Colour) String() string { return fmt.Sprintf("#%06x", uint32(c)) }

// IsDark reports whether white letters are easier to read on it than black ones.
func (c Colour) IsDark() bool {
	linear := func(value int) float64 { return math.Pow(float64(value)/255, 2.2) }
	red, green, blue := c.RGB()
	return 0.2126*linear(red)+0.7152*linear(green)+0.0722*linear(blue) < 0.19
}

// Paint names a colour by its use. The name is also its variable and its class in a style sheet.
type Paint string

// The paints, besides the shades of heat maps.
const (
	Paper   Paint = "paper"
	Panel   Paint = "panel"
	Ink     Paint = "ink"
	Muted   Paint = "muted"
	Rule    Paint = "rule"
	Blank   Paint = "blank"
	Accent  Paint = "accent"
	Good    Paint = "good"
	Bad     Paint = "bad"
	Outside Paint = "outside"
	Waiting Paint = "waiting"
	InMPI   Paint = "in-mpi"
	Amount  Paint = "amount"

	Startup    Paint = "startup"
	ThreadWait Paint = "thread-wait"
	FileIO     Paint = "file-io"
	Asleep     Paint = "asleep"
	Queued     Paint = "queued"
	Unused     Paint = "unused"
	Unseen     Paint = "unseen"
)

// Swatch is a paint's colour on a light and on a dark page.
type Swatch struct {
	Paint       Paint
	Light, Dark Colour
}

// Palette lists every paint. Blue against orange, and steps of lightness, survive colour blindness and grey printing.
// Any two of the ledger's ten parts may come to lie side by side, so each has a lightness of its own.
func Palette() []Swatch {
	return []Swatch{
		{Paper, 0xffffff, 0x14181e}, {Panel, 0xf5f6f8, 0x1d232b}, {Ink, 0x1b2430, 0xe6e9ee}, {Muted, 0x566170, 0xa2acba},
		{Rule, 0xd5dae1, 0x343d49}, {Blank, 0xeceef2, 0x232932}, {Accent, 0x1d5fa8, 0x82b8f5},
		{Good, 0x12756b, 0x54c7b8}, {Bad, 0xb3400a, 0xff9a5c}, {Amount, 0x7b62b3, 0xa58fdc},
		{Outside, 0x2e77c0, 0x4090da}, {Waiting, 0xe76319, 0xf47c32}, {InMPI, 0xfdc265, 0xfbd27c}, {Startup, 0x5b399c, 0x6e53ba},
		{ThreadWait, 0x76103f, 0xed97be}, {FileIO, 0x2e6e2e, 0x468544}, {Asleep, 0x1cafcd, 0x68d0f6}, {Queued, 0x15191e, 0xeef1f4},
		{Unused, 0xafb7c1, 0x4b535d}, {Unseen, 0xe2e6eb, 0x2c333d},
		{"bytes1", 0xd3c8ec, 0x514487}, {"bytes2", 0xb5a3dd, 0x6959a9}, {"bytes3", 0x967ecb, 0x8471c8},
		{"bytes4", 0x7659b4, 0xa390e0}, {"bytes5", 0x563891, 0xc2b1f0}, {"bytes6", 0x341a63, 0xe9e0ff},
		{"time1", 0xfde9c4, 0x4d3018}, {"time2", 0xfbcb86, 0x7a4316}, {"time3", 0xf5a14c, 0xad5a14},
		{"time4", 0xe2741c, 0xdd7b22}, {"time5", 0xb64d08, 0xf7a94f}, {"time6", 0x762d06, 0xffdda0},
		{"better1", 0xe3eefa, 0x1c2e44}, {"better2", 0xc9dff6, 0x1f3b5c}, {"better3", 0xadcef0, 0x224975},
		{"better4", 0x8fbbe9, 0x25568d}, {"better5", 0x6fa7e0, 0x2863a6},
		{"worse1", 0xfdefd8, 0x3a2a1c}, {"worse2", 0xfcdfb3, 0x52331a}, {"worse3", 0xf9ca8b, 0x6b3c17},
		{"worse4", 0xf6b166, 0x844514}, {"worse5", 0xef9443, 0x9d4e10},
	}
}

// Light returns the paint's colour on paper and in mail.
func (p Paint) Light() Colour {
	for _, swatch := range Palette() {
		if swatch.Paint == p {
			return swatch.Light
		}
	}
	return 0
}

// Lettering returns the paint of a text on this one, on paper.
func (p Paint) Lettering() Paint {
	if p.Light().IsDark() {
		return Paper
	}
	return Ink
}

// Shade returns the paint of a heat map's level.
func Shade(ofTime bool, level int) Paint {
	switch {
	case level == 0:
		return Blank
	case ofTime:
		return Paint(fmt.Sprint("time", level))
	default:
		return Paint(fmt.Sprint("bytes", level))
	}
}

// PaintOf returns the paint of a slice of a bar.
func PaintOf(role document.Role) Paint {
	return [...]Paint{
		document.Outside: Outside, document.Waiting: Waiting, document.InMPI: InMPI, document.Amount: Amount,
		document.Startup: Startup, document.ThreadWait: ThreadWait, document.FileIO: FileIO, document.Asleep: Asleep,
		document.Queued: Queued, document.Unused: Unused, document.Unseen: Unseen, document.Mixed: Rule,
	}[role]
}

// TonePaint returns the paint that marks a verdict.
func TonePaint(tone document.Tone) Paint {
	return cmp.Or(map[document.Tone]Paint{document.Good: Good, document.Bad: Bad}[tone], Muted)
}

// StatePaint returns the paint of a calendar's level: orange for slow, purple for errors, and stronger for more.
func StatePaint(state int) Paint {
	return [...]Paint{
		Paper, document.StateFine: Rule, document.StateSometimesSlow: Shade(true, 3), document.StateMostlySlow: Shade(true, 5),
		document.StateSometimesErrors: Shade(false, 2), document.StateMostlyErrors: Shade(false, 4), document.StateSlowAndErrors: Ink,
	}[state]
}

// TilePaint returns the paint of a surface's level. Ink can be read on each.
func TilePaint(level int) Paint {
	switch {
	case level > 0:
		return Paint(fmt.Sprint("better", level))
	case level < 0:
		return Paint(fmt.Sprint("worse", -level))
	default:
		return Panel
	}
}
