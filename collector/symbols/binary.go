package symbols

import (
	"cmp"
	"debug/elf"
	"encoding/hex"
	"errors"
	"hash/fnv"
	"io"
	"os"
	"slices"
	"sort"

	"golang.org/x/sys/unix"

	"commprof/probe/segment"
)

// binary is an open ELF file.
type binary struct {
	*elf.File
	content *os.File
	size    int64
}

// examine applies a function to a file. debug/elf and debug/dwarf may panic on a malformed one, which must cost nothing but itself.
func examine[Result any](path string, read func(binary) Result) (result Result, err error) {
	defer func() {
		if recover() != nil {
			err = errors.New("its symbols are malformed")
		}
	}()
	// Opening a pipe or a device could block or act on it.
	info, err := os.Stat(path)
	if err != nil {
		return result, err
	} else if !info.Mode().IsRegular() {
		return result, errors.New("not a plain file")
	}
	file, err := os.OpenFile(path, os.O_RDONLY|unix.O_NONBLOCK, 0)
	if err != nil {
		return result, err
	}
	defer func() { _ = file.Close() }()
	parsed, err := elf.NewFile(file)
	if err != nil {
		return result, errors.New("not a program or library")
	}
	return read(binary{parsed, file, info.Size()}), nil
}

func (b binary) buildID() string {
	const noteHeader = 16 // three words and "GNU\0"
	if section := b.Section(".note.gnu.build-id"); section != nil {
		if note, err := section.Data(); err == nil && len(note) > noteHeader {
			size := min(uint64(b.ByteOrder.Uint32(note[4:])), uint64(len(note)-noteHeader))
			return hex.EncodeToString(note[noteHeader:][:size])
		}
	}
	return ""
}

const fingerprintDigits = 16

// fingerprint is what the probe puts in the place of a missing build id: see segment.FingerprintSpan.
func (b binary) fingerprint() string {
	const span = segment.FingerprintSpan
	hash := fnv.New64a()
	for _, from := range []int64{0, max(span, b.size-span)} {
		_, _ = io.Copy(hash, io.NewSectionReader(b.content, from, span)) // a file that cannot be read matches nothing
	}
	return hex.EncodeToString(hash.Sum(nil))
}

// functions returns the defined function symbols by address.
func (b binary) functions() []elf.Symbol {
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

func (b binary) names(addresses []uint64) []name {
	found, functions := sourceLines(b.File, addresses), b.functions()
	for i, address := range addresses {
		found[i].Function = readable(cmp.Or(found[i].Function, functionAt(functions, address)))
	}
	return found
}
