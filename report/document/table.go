package document

import (
	"fmt"
	"slices"
	"strings"

	"commprof/internal/words"
)

// Table has one value for each column in each row.
type Table struct {
	Columns  []Column
	Rows     []Row
	Sortable bool  // the order of the rows carries no meaning of its own
	Key      []Key // what the colours of the bars mean, if there are several
}

// Column is a heading. Numbers are aligned right and never cut, a sentence wraps, and a name may be cut short.
type Column struct {
	Name              string
	Numeric, Sentence bool
}

// Row is a line of a table. Its bar, if any, stands before the first number.
type Row struct {
	Values []Value
	Depth  int // in a tree; at most MaxDepth
	Bar    []Slice
}

// MaxDepth is the deepest that a row is indented.
const MaxDepth = 12

// Value is a cell's text, and for a number its place in a sorted column.
type Value struct {
	Text  string
	Order float64
}

// Key names a colour.
type Key struct {
	Role  Role
	Label string
}

// Header is the row of the columns' names.
func (t Table) Header() Row {
	return Row{Values: Each(t.Columns, func(column Column) Value { return Value{Text: column.Name} })}
}

// BarColumn returns the column that the bars stand before, or -1 if there are none.
func (t Table) BarColumn() int {
	if !slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Bar != nil }) {
		return -1
	}
	return slices.IndexFunc(t.Columns, func(column Column) bool { return column.Numeric })
}

// Headings makes the first `names` headings those of names, and the rest those of numbers.
func Headings(names int, headings ...string) []Column {
	list := make([]Column, len(headings))
	for i, heading := range headings {
		list[i] = Column{Name: heading, Numeric: i >= names}
	}
	return list
}

// Add returns the new row, for a bar or a depth. The pointer holds until the next call.
func (t *Table) Add(values ...Value) *Row {
	t.Rows = append(t.Rows, Row{Values: values})
	return &t.Rows[len(t.Rows)-1]
}

// AddText is Add for values that have no order.
func (t *Table) AddText(texts ...string) *Row {
	return t.Add(Each(texts, func(text string) Value { return Value{Text: text} })...)
}

// Indented puts the rows under the first heading, which then stands for a title.
func (t Table) Indented() Table {
	t.Rows = slices.Clone(t.Rows)
	for i := range t.Rows {
		t.Rows[i].Depth++
	}
	return t
}

// Trimmed drops each column that holds nothing but dashes and blanks.
func (t Table) Trimmed() Table {
	for i := len(t.Columns) - 1; i > 0; i-- {
		if !slices.ContainsFunc(t.Rows, func(row Row) bool { return row.Values[i] != Dash() && row.Values[i] != Value{} }) {
			t.Drop(i)
		}
	}
	return t
}

// Drop removes a column.
func (t *Table) Drop(column int) {
	t.Columns = slices.Delete(t.Columns, column, column+1)
	for i := range t.Rows {
		t.Rows[i].Values = slices.Delete(t.Rows[i].Values, column, column+1)
	}
}

// LeftOut says how many rows a table lacks, if any.
func LeftOut(shown, all int) []Block {
	if shown >= all {
		return nil
	}
	return []Block{Note(fmt.Sprintf("The JSON report has %s more.", words.Grouped(uint64(all-shown))))}
}

// First gives all the items if there are no more.
func First[Item any](items []Item, most int) []Item { return items[:min(len(items), most)] }

// Each converts every item. The list is never nil, so that JSON has [] and not null.
func Each[From, To any](items []From, convert func(From) To) []To {
	list := make([]To, len(items))
	for i, item := range items {
		list[i] = convert(item)
	}
	return list
}

// Dash stands for what does not apply or was not measured, which is never shown as 0.
func Dash() Value { return Value{"-", -1} }

// NameValue makes a user's text safe to show.
func NameValue(name string) Value { return Value{Text: Name(name)} }

// ShareValue writes a percentage.
func ShareValue(share float64) Value { return Value{words.Percent(share), share} }

// TimeValue picks the unit that suits.
func TimeValue(seconds float64) Value { return Value{words.Time(seconds), seconds} }

// SizeValue uses powers of 1,000.
func SizeValue(bytes uint64) Value { return Value{words.Bytes(bytes), float64(bytes)} }

// CountValue gives every digit.
func CountValue[Count int | uint64](count Count) Value {
	return Value{words.Grouped(uint64(count)), float64(count)}
}

// Estimated marks it with a ~.
func (v Value) Estimated() Value { return v.EstimatedIf(true) }

// EstimatedIf marks no dash, and rounds a share that is nearly none or all, as "~<0.1%" would be hard to read.
func (v Value) EstimatedIf(estimate bool) Value {
	if estimate && v != Dash() {
		v.Text = "~" + strings.NewReplacer("<0.1%", "0%", ">99.9%", "100%").Replace(v.Text)
	}
	return v
}

// Measured words a figure, or gives a dash if it was not measured.
func Measured(value *float64, format func(float64) string) Value {
	if value == nil {
		return Dash()
	}
	return Value{format(*value), *value}
}
