package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"slices"
)

// sourceLines gives each address its file and line, and the function's name if it was inlined.
// It reads only the compilation units that hold one of the addresses.
func sourceLines(file *elf.File, addresses []uint64) []name {
	names := make([]name, len(addresses))
	data, err := file.DWARF()
	if err != nil {
		return names
	}
	for units := data.Reader(); ; units.SkipChildren() {
		unit, err := units.Next()
		if err != nil || unit == nil {
			return names
		}
		if within := indexesWithin(data, unit, addresses); len(within) > 0 {
			readLines(data, unit, addresses, within, names)
			readInlined(data, unit, addresses, names)
		}
	}
}

func indexesWithin(data *dwarf.Data, entry *dwarf.Entry, addresses []uint64) []int {
	ranges, _ := data.Ranges(entry)
	var within []int
	for i, address := range addresses {
		if slices.ContainsFunc(ranges, func(r [2]uint64) bool { return r[0] <= address && address < r[1] }) {
			within = append(within, i)
		}
	}
	return within
}

// readLines scans the whole table, because LineReader.SeekPC assumes an order that compilers do not keep.
func readLines(data *dwarf.Data, unit *dwarf.Entry, addresses []uint64, within []int, names []name) {
	lines, err := data.LineReader(unit)
	if err != nil || lines == nil {
		return
	}
	previous := dwarf.LineEntry{EndSequence: true}
	for row := (dwarf.LineEntry{}); lines.Next(&row) == nil; previous = row {
		if previous.EndSequence || previous.File == nil {
			continue
		}
		for _, i := range within {
			if previous.Address <= addresses[i] && addresses[i] < row.Address {
				names[i].File, names[i].Line = previous.File.Name, previous.Line
			}
		}
	}
}

// readInlined keeps the function in step with the line: the symbol table knows only the outermost one.
func readInlined(data *dwarf.Data, unit *dwarf.Entry, addresses []uint64, names []name) {
	entries := data.Reader()
	entries.Seek(unit.Offset)
	for {
		entry, err := entries.Next()
		if err != nil || entry == nil || entry.Tag == dwarf.TagCompileUnit && entry.Offset != unit.Offset {
			return
		}
		if entry.Tag == dwarf.TagInlinedSubroutine {
			for _, i := range indexesWithin(data, entry, addresses) {
				names[i].Function = originName(data, entry) // inner ones come later
			}
		}
	}
}

func originName(data *dwarf.Data, entry *dwarf.Entry) string {
	const longestChain = 4 // inlined copy, abstract function, declaration
	var plain string
	for range longestChain {
		if linkage, ok := entry.Val(dwarf.AttrLinkageName).(string); ok {
			return linkage
		}
		if own, ok := entry.Val(dwarf.AttrName).(string); ok {
			plain = own
		}
		next, ok := entry.Val(dwarf.AttrAbstractOrigin).(dwarf.Offset)
		if !ok {
			if next, ok = entry.Val(dwarf.AttrSpecification).(dwarf.Offset); !ok {
				break
			}
		}
		reader := data.Reader()
		reader.Seek(next)
		if entry, _ = reader.Next(); entry == nil {
			break
		}
	}
	return plain
}
