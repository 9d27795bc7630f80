package python

import (
	"math"
	"slices"
	"sort"
)

// lineTable gives the lines of a code object's instructions. An instruction that the compiler added without a line, such as a
// loop's jump, counts for the line before it.
type lineTable []span

// span is the instructions from start up to the next span's.
type span struct {
	start uint32
	line  int32
}

const spanBytes = 8

// at returns 0 if the line is unknown.
func (t lineTable) at(index uint64) int {
	after := sort.Search(len(t), func(at int) bool { return uint64(t[at].start) > index })
	if after == 0 {
		return 0
	}
	return int(t[after-1].line)
}

func (t lineTable) with(start uint32, line int) lineTable {
	if line < 0 || line > math.MaxInt32 {
		line = 0
	}
	if last := len(t) - 1; last >= 0 && t[last].start == start {
		t = t[:last]
	}
	if last := len(t) - 1; last >= 0 && int(t[last].line) == line {
		return t
	}
	return append(t, span{start, int32(line)})
}

func decodeLines(minor int, data []byte, firstLine int, isWhole bool) lineTable {
	decode := decodeLocations
	switch minor {
	case 9:
		decode = decodeSteps
	case 10:
		decode = decodeRanges
	}
	table, end := decode(data, firstLine)
	if !isWhole {
		table = table.with(end, 0)
	}
	return slices.Clone(table)
}

// decodeSteps reads the co_lnotab of 3.9: pairs that say after how many bytes the line changes, and by how much.
func decodeSteps(data []byte, line int) (table lineTable, end uint32) {
	table = table.with(0, line)
	for ; len(data) >= 2; data = data[2:] {
		end += uint32(data[0])
		line += int(int8(data[1]))
		table = table.with(end/2, line)
	}
	return table, end / 2
}

// decodeRanges reads the co_linetable of 3.10: pairs of a range's bytes and the change of line at its start.
func decodeRanges(data []byte, line int) (table lineTable, end uint32) {
	const noLine = -128
	for ; len(data) >= 2; data = data[2:] {
		if change := int(int8(data[1])); change != noLine {
			line += change
		}
		table = table.with(end/2, line)
		end += uint32(data[0])
	}
	return table, end / 2
}

// decodeLocations reads the co_linetable of 3.11 and later. Only an entry's first byte has its top bit set. It holds the entry's
// form and its number of instructions. The columns that may follow are passed over.
func decodeLocations(data []byte, line int) (table lineTable, end uint32) {
	const oneLine, noColumns, long = 10, 13, 14
	for at, first := range data {
		if first&0x80 == 0 {
			continue
		}
		switch form := int(first >> 3 & 15); {
		case form == noColumns || form == long:
			change, isWhole := signedVarint(data[at+1:])
			if !isWhole {
				return table, end
			}
			line += change
		case form >= oneLine && form < noColumns:
			line += form - oneLine
		}
		table = table.with(end, line)
		end += uint32(first&7) + 1
	}
	return table, end
}

// signedVarint reads six bits from each byte, lowest first, for as long as the seventh is set. The number's lowest bit is its sign.
func signedVarint(data []byte) (value int, isWhole bool) {
	for at, part := range data[:min(len(data), 6)] {
		value |= int(part&63) << (6 * at)
		if part&64 == 0 {
			return value >> 1 * (1 - value&1*2), true
		}
	}
	return 0, false
}
