package symbols

import (
	"cmp"
	"debug/elf"
	"encoding/hex"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sort"

	"golang.org/x/sys/unix"

	"commprof/profile"
	"commprof/profile/reason"
)

const debugRoot = "/usr/lib/debug"

// binary is an open ELF file.
type binary struct {
	*elf.File
	file *os.File
}

func openBinary(path string) (*binary, error) {
	// Opening a pipe or a device could block or act on it.
	if info, err := os.Stat(path); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() {
		return nil, errors.New("not a plain file")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	parsed, err := elf.NewFile(file)
	if err != nil {
		_ = file.Close()
		return nil, errors.New("not a program or library")
	}
	return &binary{parsed, file}, nil
}

func (b *binary) close() { _ = b.file.Close() }

func (b *binary) buildID() string {
	const noteHeader = 16 // three words and "GNU\0"
	if section := b.Section(".note.gnu.build-id"); section != nil {
		if note, err := section.Data(); err == nil && len(note) > noteHeader {
			size := min(uint64(b.ByteOrder.Uint32(note[4:])), uint64(len(note)-noteHeader))
			return hex.EncodeToString(note[noteHeader:][:size])
		}
	}
	return ""
}

// functions returns the defined function symbols by address.
func (b *binary) functions() []elf.Symbol {
	all, _ := b.Symbols() // absent from a stripped file
	exported, _ := b.DynamicSymbols()
	all = slices.DeleteFunc(append(all, exported...), func(symbol elf.Symbol) bool {
		return elf.ST_TYPE(symbol.Info) != elf.STT_FUNC || symbol.Section == elf.SHN_UNDEF
	})
	slices.SortStableFunc(all, func(a, b elf.Symbol) int { return cmp.Compare(a.Value, b.Value) })
	return all
}

// functionAt insists on the symbol's size: in a stripped file the nearest name belongs to another function.
func functionAt(functions []elf.Symbol, address uint64) string {
	after := sort.Search(len(functions), func(i int) bool { return functions[i].Value > address })
	if after > 0 && address-functions[after-1].Value < functions[after-1].Size {
		return functions[after-1].Name
	}
	return ""
}

func nameSites(sites []profile.Site) answer {
	got := answer{Names: make([]name, len(sites))}
	var modules []profile.Site
	members := map[profile.Site][]int{}
	for i, site := range sites {
		module := profile.Site{Module: site.Module, BuildID: site.BuildID}
		if members[module] == nil {
			modules = append(modules, module)
		}
		members[module] = append(members[module], i)
	}
	for _, module := range modules {
		addresses := make([]uint64, len(members[module]))
		for i, member := range members[module] {
			addresses[i] = sites[member].Offset - 1 // within the call, not after it
		}
		names, err := nameAddresses(module, addresses)
		if err != nil {
			got.Gaps = append(got.Gaps, profile.Gap{Reason: reason.ModuleUnreadable, Name: module.Module, Detail: profile.DetailOf(err)})
		}
		for i, found := range names {
			got.Names[members[module][i]] = found
		}
	}
	return got
}

func nameAddresses(module profile.Site, addresses []uint64) (names []name, err error) {
	// debug/elf and debug/dwarf may panic on a malformed file, which must not cost the other files their names.
	defer func() {
		if recover() != nil {
			names, err = nil, errors.New("its symbols are malformed")
		}
	}()
	file, err := openBinary(module.Module)
	if err != nil {
		return nil, err
	}
	defer file.close()
	if module.BuildID != "" && file.buildID() != module.BuildID {
		return nil, errors.New("it has been rebuilt or replaced")
	}
	functions := file.functions()
	if separate := openDebugFile(module.BuildID); separate != nil {
		defer separate.close()
		file, functions = separate, separate.functions()
	}

	names = sourceLines(file.File, addresses)
	for i, address := range addresses {
		names[i].Function = readable(cmp.Or(names[i].Function, functionAt(functions, address)))
	}
	return names, nil
}

func openDebugFile(buildID string) *binary {
	if len(buildID) < 4 {
		return nil
	}
	file, _ := openBinary(filepath.Join(debugRoot, ".build-id", buildID[:2], buildID[2:]+".debug"))
	return file
}
