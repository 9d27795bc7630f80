package job

import (
	"fmt"
	"math/bits"

	"commprof/analysis/summary"
	"commprof/report/document"
)

// Each row spans so many of the profile's powers of two.
const powersPerRow = 2

type sizeRow struct {
	count, bytes uint64
	byCall       map[string]uint64
}

func (r sizeRow) commonestCall() (name string) {
	for call, count := range r.byCall {
		if most := r.byCall[name]; count > most || count == most && call < name {
			name = call
		}
	}
	return name
}

func sizeSection(world *summary.World) document.Section {
	var rows [64/powersPerRow + 1]sizeRow
	var all sizeRow
	var commonest uint64
	for _, size := range world.Sizes {
		if size.Count == 0 {
			continue
		}
		row := &rows[document.DivideUp(bits.Len64(size.MinBytes), powersPerRow)]
		if row.byCall == nil {
			row.byCall = map[string]uint64{}
		}
		row.count, row.bytes, row.byCall[size.Call] = row.count+size.Count, row.bytes+size.BytesSent, row.byCall[size.Call]+size.Count
		all.count, all.bytes, commonest = all.count+size.Count, all.bytes+size.BytesSent, max(commonest, row.count)
	}
	table := document.Table{Columns: document.Headings(2, "Size", "Mostly", "Calls", "Of calls", "Sent", "Of bytes")}
	for i, row := range rows {
		if row.count > 0 {
			table.Add(document.Value{Text: sizeRange(i)}, document.NameValue(row.commonestCall()),
				document.CountValue(row.count), shareOf(float64(row.count), float64(all.count)),
				document.SizeValue(row.bytes), shareOf(float64(row.bytes), float64(all.bytes))).Bar = document.Bar(document.Amount,
				float64(row.count), float64(commonest))
		}
	}
	return tabled("Message sizes", "Sends and collectives of all ranks, from the first size to just under the second. "+
		"A small message costs a fixed delay, and a large one bandwidth.", table, 0)
}

func sizeRange(row int) string {
	if row == 0 {
		return "empty"
	}
	return powerOfTwo(powersPerRow*(row-1)) + " to " + powerOfTwo(powersPerRow*row)
}

// powerOfTwo uses binary units, as eager limits do.
func powerOfTwo(exponent int) string {
	return fmt.Sprintf("%d %s", 1<<(exponent%10), [...]string{"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"}[exponent/10])
}
