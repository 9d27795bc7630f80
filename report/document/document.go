// Package document is the one model of a report. It holds finished words and
// shares, so every back end says the same thing and none computes anything.
package document

import (
	"slices"

	"commprof/internal/stats"
)

// Document is a report, ready to lay out. Its text is valid UTF-8 with no control characters.
// Every form starts with the Front. A short form adds the Brief, and a long one the Sections.
type Document struct {
	Title string
	Front
	Opening  []Block // the answer itself, in a document that is not a job's report
	Facts    Facts   // which job this is
	Glance   Facts   // a line for each kind of thing that was collected
	Brief    Brief
	Sections []Section
	Footer   string
}

// Front is what a reader with one minute sees.
type Front struct {
	Verdict  string // also a mail's subject
	Tone     Tone
	Lead     string
	Cautions []string
	Split    *Split    // nil if none of the time was seen
	Network  string    // whether a faster one would help; stands under the split
	Findings []Finding // at most three
}

// Brief stands in for the Sections where there is one screen or one page.
type Brief struct {
	Top    []Table
	Gaps   []string // what was not measured
	Extras []Block  // for a page that has room
}

// Tone is the mood of a verdict.
type Tone string

// The tones.
const (
	Good    Tone = "good"
	Bad     Tone = "bad"
	Neutral Tone = "neutral"
)

// Split divides the core time of a job, or of several.
type Split struct {
	Parts    []Part
	Note     string
	Key      string   // explains the mark of an estimate, if there are any
	OverTime *Stacked // of one sampled job
}

// Part is a named slice of a Split.
type Part struct {
	Slice
	Label, Value, Meaning string
}

// Slice is a piece of a bar. Its share is of the bar's whole length.
type Slice struct {
	Share float64
	Role  Role
}

// Bar is a bar of one slice.
func Bar(role Role, part, whole float64) []Slice { return []Slice{{stats.ShareOf(part, whole), role}} }

// Role is what a slice stands for. Each has one colour throughout.
type Role int

// The roles.
const (
	Outside Role = iota // and computing
	Waiting
	InMPI
	Amount // anything but a part of the ledger
	Startup
	ThreadWait
	FileIO
	Asleep
	Queued
	Unused
	Unseen
	Mixed // several of the ledger's parts
)

// Finding is a loss, its cause and its cure.
type Finding struct {
	Number      int
	Title, Loss string
	Text        string
	Where       string
	Action      string
	Paste       []string // lines to copy, which no back end may break or change
	Link        string   // http or https
}

// Section is a heading and the blocks under it. A Major one starts a program's part of the report.
type Section struct {
	Heading string
	About   string // explains the section's terms
	Major   bool
	Blocks  []Block
}

// Block is a part of a section.
type Block interface{ isBlock() }

func (Paragraph) isBlock() {}
func (Note) isBlock()      {}
func (Facts) isBlock()     {}
func (Notes) isBlock()     {}
func (Code) isBlock()      {}
func (Checks) isBlock()    {}
func (Finding) isBlock()   {}
func (Table) isBlock()     {}
func (Heatmap) isBlock()   {} // and so a Calendar and Columns
func (Timeline) isBlock()  {}
func (Slices) isBlock()    {}
func (Flame) isBlock()     {}
func (Graphs) isBlock()    {}
func (Surfaces) isBlock()  {}

// Paragraph states a result.
type Paragraph string

// Note is small print for the block above it.
type Note string

// Fact is a labelled value.
type Fact struct{ Label, Value string }

// Facts is a list of values with short labels.
type Facts []Fact

// Stated leaves out the facts that have no value.
func (f Facts) Stated() Facts {
	return slices.DeleteFunc(f, func(fact Fact) bool { return fact.Value == "" })
}

// Notes is a list whose labels and values are sentences.
type Notes []Fact

// Code is lines to copy, as a finding's Paste is.
type Code []string

// Checks is a list of things that were looked at. Only the text back end draws it.
type Checks []Check

// Check is how one came out. Its Fix may hold a command, so no back end may break it.
type Check struct{ Status, Name, Text, Fix string }

// Limits on a document's length.
const (
	DetailedGroups = 3  // kinds of run that get a part of their own
	MostRows       = 40 // of a table
)

// WithContent leaves out the sections that have nothing to show.
func WithContent(sections ...Section) []Section {
	return slices.DeleteFunc(sections, func(section Section) bool { return len(section.Blocks) == 0 && !section.Major })
}
