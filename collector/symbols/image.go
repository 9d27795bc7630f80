package symbols

import (
	"debug/elf"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"

	"commprof/collector/unwind"
	"commprof/profile"
)

const (
	mostKeptDebug  = 32 << 20 // bytes of one file's debugging information that are read at once, in case the file is deleted
	mostUnwindData = 64 << 20
)

// image is what a helper keeps of a program or library. It holds no file open or mapped, which would keep NFS from deleting that,
// and the job's epilog from unmounting its disk.
type image struct {
	module    profile.Module
	python    *PythonSymbols
	holds     holdings
	segments  []elf.ProgHeader
	linkage   []elf.SectionHeader // the procedure linkage tables
	isDynamic bool
	functions functions
	tables    []unwind.Table
	sigreturn uint64            // the address of the vDSO's return from a signal handler
	hasDebug  bool              // in the file or apart
	debug     map[string]packed // if it was kept
	weight    int               // of all but debug
	lastUse   uint64
}

func (b binary) image(from origin, path string, isProgram bool) *image {
	i := &image{isDynamic: b.SectionByType(elf.SHT_DYNAMIC) != nil}
	for _, segment := range b.Progs {
		if segment.Type == elf.PT_LOAD {
			i.segments = append(i.segments, segment.ProgHeader)
		}
	}
	for _, section := range b.Sections {
		if slices.Contains([]string{".plt", ".plt.sec", ".plt.got", ".iplt"}, section.Name) {
			i.linkage = append(i.linkage, section.SectionHeader)
		}
	}
	symbols, wanted := telltales{}, wantedTelltales()
	b.find(wanted, symbols)
	i.addTable(b, ".eh_frame")
	i.addTable(b, ".debug_frame")
	i.functions = b.functions() // last, as the others take much more for a moment than they keep
	sections := b.debugSections()
	if i.hasDebug = sections != nil; !i.hasDebug {
		b.withSeparateDebug(from, func(file binary) {
			if b.Section(".symtab") == nil {
				i.functions = file.functionsOr(i.functions)
				file.find(wanted, symbols)
			}
			i.addTable(file, ".debug_frame")
			i.hasDebug = file.debugSections() != nil
		})
	} else if sizeOf(sections, func(*elf.Section) bool { return true }) <= mostKeptDebug {
		i.debug = map[string]packed{}
		for name, section := range sections {
			i.debug[name] = pack(section)
		}
	}
	i.module, i.python = moduleOf(path, isProgram, symbols), b.python(path, symbols)
	i.holds, i.sigreturn = symbols.holdings(), symbols[ofSignalReturn]
	i.weight += i.functions.weight() + 4<<10
	return i
}

func (i *image) addTable(file binary, name string) {
	section := file.Section(name)
	if section == nil || section.Size > mostUnwindData || file.Class != elf.ELFCLASS64 {
		return
	}
	if content, err := section.Data(); err == nil {
		table := unwind.NewTable(content, section.Addr)
		i.tables, i.weight = append(i.tables, table), i.weight+table.Weight()
	}
}

func (i *image) debugWeight() (weight int) {
	for _, section := range i.debug {
		weight += section.weight
	}
	return weight
}

var pythonName = regexp.MustCompile(`^(?:lib)?python3\.(\d\d?)`)

func (b binary) python(path string, symbols telltales) *PythonSymbols {
	if !symbols.defines("_PyRuntime") {
		return nil
	}
	found := &PythonSymbols{Runtime: symbols["_PyRuntime"], CodeType: symbols["PyCode_Type"], Version: symbols["Py_Version"]}
	switch named := pythonName.FindStringSubmatch(filepath.Base(path)); {
	case found.Version != 0:
		found.Minor = int(b.wordAt(found.Version) >> 16 & 0xff)
	case named != nil:
		found.Minor, _ = strconv.Atoi(named[1])
	case symbols.defines("Py_NewRef"):
		found.Minor = 10
	case symbols.defines("PyCMethod_New"):
		found.Minor = 9
	}
	return found
}

func (b binary) wordAt(address uint64) uint64 {
	word := make([]byte, 8)
	for _, segment := range b.Progs {
		if segment.Type == elf.PT_LOAD && address-segment.Vaddr < segment.Filesz {
			_, _ = segment.ReadAt(word, int64(address-segment.Vaddr)) // it stays 0
		}
	}
	return b.ByteOrder.Uint64(word)
}

// at says what lies at an offset in the file.
func (i *image) at(offset uint64) (found spot) {
	segment := slices.IndexFunc(i.segments, func(s elf.ProgHeader) bool { return offset-s.Off < s.Filesz })
	if segment < 0 {
		return spot{Address: offset, Start: offset}
	}
	found.Address = offset - i.segments[segment].Off + i.segments[segment].Vaddr
	found.Symbol, found.Start = i.function(found.Address)
	found.Start = max(found.Start, i.segments[segment].Vaddr)
	found.Rule = i.rule(found.Address)
	if _, found.Parallel = outlinedFrom(found.Symbol); found.Symbol != "" {
		found.Function = readable(found.Symbol)
	}
	// A known library's own calls stay its own, but a Python package may hold a BLAS too.
	if kind := i.module.Kind; (kind == "" || kind == profile.ModuleProgram || kind == profile.ModuleLibrary) && !found.Parallel {
		found.Kind, found.Library = i.holds.linkedIn(found.Symbol)
	}
	found.Symbol, found.Function = clip(found.Symbol), clip(found.Function)
	return found
}

// function finds the one at an address. Code that has neither a symbol nor unwind data is taken to start where the last that has ends.
func (i *image) function(address uint64) (symbol string, start uint64) {
	symbol, named, end := i.functions.last(address)
	if address < end {
		return symbol, named
	}
	for _, table := range i.tables {
		described, describedEnd := table.Function(address)
		switch {
		case address >= describedEnd:
			end = max(end, describedEnd)
		case described == named: // assembly may give a symbol no size
			return symbol, named
		default:
			return "", described
		}
	}
	return "", end
}

func (i *image) rule(address uint64) unwind.Rule {
	// A handler returns to the first of two instructions, so its frame's address is the one before.
	if i.sigreturn != 0 && address+1-i.sigreturn <= 8 {
		return unwind.InSignalReturn()
	}
	for _, table := range i.tables {
		if rule := table.Rule(address); rule != (unwind.Rule{}) {
			return rule
		}
	}
	for _, table := range i.linkage {
		if address-table.Addr < table.Size {
			return unwind.InLinkageTable(address-table.Addr, table.Name == ".plt" && i.isDynamic)
		}
	}
	return unwind.Rule{}
}
