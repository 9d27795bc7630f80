package symbols

import (
	"bytes"
	"debug/elf"
	"regexp"
	"slices"

	"commprof/probe/segment"
)

// IsMPILibrary tells MPI itself, such as libmpi_gnu_91, from the layers that are named like it, such as libmpi_gtl_cuda and libmpifort.
// It reads the file in this process, so it is only for the user's own commands.
func IsMPILibrary(path string) bool {
	isMPI, _ := examine(path, binary.exportsMPI)
	return isMPI
}

func definesMPI(symbols []elf.Symbol) bool {
	return slices.ContainsFunc(symbols, func(symbol elf.Symbol) bool {
		return symbol.Name == segment.TelltaleSymbol && symbol.Section != elf.SHN_UNDEF
	})
}

func (b binary) exportsMPI() bool {
	exported, _ := b.DynamicSymbols()
	return definesMPI(exported)
}

// mpiSpelling is that of MPI's functions in C or Fortran. Slurm has functions of its own whose names only begin alike.
var mpiSpelling = regexp.MustCompile(`^(P?MPI_[A-Z]|p?mpi_\w+_$)`)

// mentionsMPI reports whether a file calls or holds any of MPI's functions.
func (b binary) mentionsMPI() bool {
	exported, _ := b.DynamicSymbols()
	return slices.ContainsFunc(exported, func(symbol elf.Symbol) bool { return mpiSpelling.MatchString(symbol.Name) }) || b.hasMPILinkedIn()
}

func (b binary) hasMPILinkedIn() bool {
	if b.Type != elf.ET_EXEC && b.Section(".interp") == nil && !b.isStaticPIE() {
		return false
	}
	all, err := b.Symbols()
	return definesMPI(all) || b.exportsMPI() || err != nil && b.hasMPIsMessages()
}

func (b binary) isStaticPIE() bool {
	flags, _ := b.DynValue(elf.DT_FLAGS_1)
	return len(flags) > 0 && elf.DynFlag1(flags[0])&elf.DF_1_PIE != 0
}

// hasMPIsMessages is for a stripped program. It passes over those in Go, as commprof itself has these words.
func (b binary) hasMPIsMessages() bool {
	const mostBytes = 64 << 20
	constants := b.Section(".rodata")
	if constants == nil || constants.Size > mostBytes || b.Section(".go.buildinfo") != nil {
		return false
	}
	text, _ := constants.Data()
	return bytes.Contains(text, []byte(segment.TelltaleOfMPICH)) || bytes.Contains(text, []byte(segment.TelltaleOfOpenMPI))
}
