package document

// Flame is a call tree as a flame graph that hangs from its roots: each box lies under its caller's, and is as wide as its time.
type Flame struct {
	Name    string
	Boxes   []FlameBox // each before those that it calls, and those from the left
	Key     []Key
	Outline Table // the heaviest branches, for text
}

// FlameBox is a function on one path. Its Start and Share are of the whole width.
type FlameBox struct {
	Slice
	Start    float64
	Depth    int
	Label    string // short, as the box may cut it
	Detail   string // whole sentences, with the full name
	Inferred bool
}

// Rows is how many levels it has.
func (f Flame) Rows() (rows int) {
	for _, box := range f.Boxes {
		rows = max(rows, box.Depth+1)
	}
	return rows
}
