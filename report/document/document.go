// Package document is the one model of a report. It holds finished words and
// shares, so every back end says the same thing and none computes anything.
package document

// Document is a report, ready to lay out. Its text is valid UTF-8 with no control characters.
type Document struct {
	Title    string
	Subject  string // for a mail
	Verdict  string
	Warning  string // empty unless the profile is incomplete
	Facts    []Fact
	Sections []Section
	Footer   string
}

// Fact is a labelled value.
type Fact struct{ Label, Value string }

// Section is a heading and the blocks under it. A Major one starts a program's part of the report.
type Section struct {
	Heading string
	Major   bool
	Blocks  []Block
}

// Block is a Paragraph, Facts, Notes, Bars, Table or Heatmap.
type Block interface{ Kind() string }

// Paragraph explains what stands beside it.
type Paragraph string

// Facts is a list of short values.
type Facts []Fact

// Notes is a list whose values are sentences.
type Notes []Fact

// Bars compares shares of one whole.
type Bars []Bar

// Bar is one share, from 0 to 1. A Part divides the bar above it.
type Bar struct {
	Label, Value string
	Share        float64
	InMPI, Part  bool
}

// Table has one text cell for each column in each row.
type Table struct {
	Columns []Column
	Rows    [][]string
}

// Column is a heading. Numbers are aligned right and never cut.
type Column struct {
	Name    string
	Numeric bool
}

// Heatmap is the rank-to-rank matrix, at two resolutions.
type Heatmap struct {
	Fine   Grid // for pages
	Coarse Grid // for text and mail
}

// Levels is how many shades a grid has besides 0, which is no traffic.
const Levels = 5

// Grid is a square of shades. Rows send and columns receive.
type Grid struct {
	Labels  []string // the first rank of each row and column
	Cells   [][]Cell
	Legend  []Shade // the levels in use
	Caption string
}

// Cell is one square of a grid.
type Cell struct {
	Level  int
	Detail string // for a tooltip; empty at level 0
}

// Shade says what a level means.
type Shade struct {
	Level int
	Label string
}

// Kind names the block for templates.
func (Paragraph) Kind() string { return "paragraph" }

// Kind names the block for templates.
func (Facts) Kind() string { return "facts" }

// Kind names the block for templates.
func (Notes) Kind() string { return "notes" }

// Kind names the block for templates.
func (Bars) Kind() string { return "bars" }

// Kind names the block for templates.
func (Table) Kind() string { return "table" }

// Kind names the block for templates.
func (Heatmap) Kind() string { return "heatmap" }
