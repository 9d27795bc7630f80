package symbols

import (
	"bufio"
	"bytes"
	"cmp"
	"debug/elf"
	"io"
	"iter"
	"slices"
	"sort"
	"strings"
)

// symbolsOf goes through a table of symbols. It is here because debug/elf takes ten times the table's memory.
func (b binary) symbolsOf(table *elf.Section) iter.Seq[elf.Sym64] {
	return func(yield func(elf.Sym64) bool) {
		content, entry, order := bufio.NewReaderSize(table.Open(), 64<<10), make([]byte, elf.Sym64Size), b.ByteOrder
		for {
			if _, err := io.ReadFull(content, entry); err != nil || !yield(elf.Sym64{
				Name: order.Uint32(entry), Info: entry[4], Shndx: order.Uint16(entry[6:]),
				Value: order.Uint64(entry[8:]), Size: order.Uint64(entry[16:]),
			}) {
				return
			}
		}
	}
}

// symbolTable returns a table and its names, or nil.
func (b binary) symbolTable(kind elf.SectionType) (table, names *elf.Section) {
	if table = b.SectionByType(kind); table == nil || b.Class != elf.ELFCLASS64 || int(table.Link) >= len(b.Sections) {
		return nil, nil
	}
	return table, b.Sections[table.Link]
}

// find adds the addresses of some symbols, and 0 for one that is imported.
func (b binary) find(wanted map[string]bool, found map[string]uint64) {
	const mostBytes = 16 << 20 // of names; the exported ones are seldom so many, and mostly enough
	for _, kind := range []elf.SectionType{elf.SHT_SYMTAB, elf.SHT_DYNSYM} {
		table, section := b.symbolTable(kind)
		if table == nil || section.Size > mostBytes {
			continue
		}
		names, _ := section.Data()
		for symbol := range b.symbolsOf(table) {
			name, _, _ := bytes.Cut(names[min(int(symbol.Name), len(names)):], []byte{0})
			if !wanted[string(name)] {
				continue
			}
			if found[string(name)] = symbol.Value; symbol.Shndx == uint16(elf.SHN_UNDEF) {
				found[string(name)] = 0
			}
		}
	}
}

// functions are a file's function symbols, by address.
type functions struct {
	list  []function
	names packed
}

type function struct {
	start      uint64
	size, name uint32
	isLocal    bool
}

func (f functions) weight() int { return 24*cap(f.list) + f.names.weight }

func (b binary) functions() (found functions) {
	table, names := b.symbolTable(elf.SHT_SYMTAB)
	if table == nil {
		table, names = b.symbolTable(elf.SHT_DYNSYM) // all that a stripped file has
	}
	if table == nil {
		return found
	}
	for symbol := range b.symbolsOf(table) {
		if elf.ST_TYPE(symbol.Info) == elf.STT_FUNC && symbol.Shndx != uint16(elf.SHN_UNDEF) {
			isLocal := elf.ST_BIND(symbol.Info) == elf.STB_LOCAL
			found.list = append(found.list, function{symbol.Value, uint32(symbol.Size), symbol.Name, isLocal})
		}
	}
	slices.SortFunc(found.list, func(a, b function) int { return cmp.Or(cmp.Compare(a.start, b.start), cmp.Compare(a.size, b.size)) })
	found.names = pack(names)
	return found
}

// last returns the last function that starts at or before an address, under the best of its names. The address may lie beyond it.
func (f functions) last(address uint64) (name string, start, end uint64) {
	const mostAliases = 8
	after := sort.Search(len(f.list), func(i int) bool { return f.list[i].start > address })
	if after == 0 {
		return "", 0, 0
	}
	largest, wasLocal := f.list[after-1], false
	for _, alias := range f.list[max(0, after-mostAliases):after] {
		if alias.start != largest.start {
			continue
		}
		other, _, _ := strings.Cut(f.names.text(alias.name), "@") // a version follows
		if name == "" || cmp.Or(privacy(other, alias.isLocal)-privacy(name, wasLocal), len(other)-len(name), cmp.Compare(other, name)) < 0 {
			name, wasLocal = other, alias.isLocal
		}
	}
	return name, largest.start, largest.start + uint64(largest.size)
}

// privacy ranks a function's names. Between equals the shorter is the better known: MPI_Send, not PMPI_Send.
func privacy(name string, isLocal bool) int {
	rank := 2 * (len(name) - len(strings.TrimLeft(name, "_")))
	if isLocal {
		rank++
	}
	return rank
}

// at insists on the symbol's size: in a stripped file the nearest name belongs to another function.
func (f functions) at(address uint64) string {
	if name, _, end := f.last(address); address < end {
		return name
	}
	return ""
}
