package symbols

import (
	"debug/dwarf"
	"debug/elf"
	"os"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// debugSections returns those that lines and inlined calls need, by the ends of their names. The places of variables, which
// debug/elf would read too, are often as large as all of these.
func (b binary) debugSections() map[string]*elf.Section {
	found := map[string]*elf.Section{}
	for _, name := range []string{"abbrev", "info", "line", "ranges", "str", "addr", "line_str", "str_offsets", "rnglists"} {
		for _, prefix := range []string{".debug_", ".zdebug_"} {
			if section := b.Section(prefix + name); section != nil && section.Type != elf.SHT_NOBITS {
				section.Open() // which sets the size of an old-style compressed one
				found[name] = section
			}
		}
	}
	if found["info"] == nil {
		return nil
	}
	return found
}

func sizeOf(sections map[string]*elf.Section, counts func(*elf.Section) bool) (size uint64) {
	for _, section := range sections {
		if counts(section) {
			size += min(section.Size, 1<<40)
		}
	}
	return size
}

func isCompressed(section *elf.Section) bool {
	return section.Flags&elf.SHF_COMPRESSED != 0 || section.Name[1] == 'z'
}

// calls reads the file's own debugging information, unless it would have to inflate more than so many bytes. It maps what is not
// compressed, as a few addresses need only a small part of it.
func (b binary) calls(addresses []uint64, mostInflated uint64) [][]name {
	sections, content := b.debugSections(), map[string][]byte{}
	if sections == nil || sizeOf(sections, isCompressed) > mostInflated {
		return nil
	}
	defer debug.SetPanicOnFault(debug.SetPanicOnFault(true)) // the file may be cut short meanwhile
	for name, section := range sections {
		skipped := section.Offset % uint64(os.Getpagesize())
		if !isCompressed(section) && section.Offset+section.Size <= uint64(b.size) {
			from, size := int64(section.Offset-skipped), int(skipped+section.Size)
			if mapped, err := unix.Mmap(int(b.content.Fd()), from, size, unix.PROT_READ, unix.MAP_PRIVATE); err == nil {
				defer func() { _ = unix.Munmap(mapped) }()
				content[name] = mapped[skipped:]
				continue
			}
		}
		content[name], _ = section.Data()
	}
	return callsIn(content, addresses)
}

func newDWARF(sections map[string][]byte) (*dwarf.Data, error) {
	data, err := dwarf.New(sections["abbrev"], nil, nil, sections["info"], sections["line"], nil, sections["ranges"], sections["str"])
	for _, name := range []string{"addr", "line_str", "str_offsets", "rnglists"} {
		if err == nil && sections[name] != nil {
			err = data.AddSection(".debug_"+name, sections[name])
		}
	}
	return data, err
}
