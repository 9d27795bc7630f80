package document

// Calendar is a heat map of named rows by days. Its levels are the States, and its Labels name every row.
type Calendar struct{ Heatmap }

// The states of a node on a day. 0 is a day without jobs.
const (
	StateFine = iota + 1
	StateSometimesSlow
	StateMostlySlow
	StateSometimesErrors
	StateMostlyErrors
	StateSlowAndErrors
)

// Columns is a chart with an upright bar for each column of a heat map of one row, which gives the read-out.
type Columns struct {
	Heatmap
	Bars [][]Slice // from the ground up
	Key  []Key
}

// Kind names the block for templates.
func (Calendar) Kind() string { return "calendar" }

// Kind names the block for templates.
func (Columns) Kind() string { return "columns" }
