package symbols

import (
	"bytes"
	"context"
	"debug/elf"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/reason"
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

// Command is a command line, and where its words are looked up.
type Command struct {
	Words     []string `json:"words"`
	Directory string   `json:"directory"`
	Path      string   `json:"path"`
}

// Inspect says whether a command runs MPI in a way that the probe cannot see.
func (h Helper) Inspect(ctx context.Context, command Command) []profile.Gap {
	if len(command.Words) == 0 {
		return nil
	}
	got, _ := h.ask(ctx, question{Command: command}) // without an answer the report gives the general reasons
	return got.Gaps
}

// obstacles looks at every word, because the program may follow a launcher and its options.
func (c Command) obstacles() []profile.Gap {
	var gaps []profile.Gap
	for _, word := range c.Words {
		if isStatic, _ := examine(c.locate(word), binary.hasMPILinkedIn); isStatic {
			gaps = append(gaps, profile.Gap{Reason: reason.StaticMPI, Name: filepath.Base(word)})
		}
	}
	return gaps
}

func (c Command) locate(word string) string {
	directories := []string{""}
	if !strings.Contains(word, "/") {
		directories = append(filepath.SplitList(c.Path), "")
	}
	for _, directory := range directories {
		path := filepath.Join(directory, word)
		if !filepath.IsAbs(path) {
			path = filepath.Join(c.Directory, path)
		}
		if info, err := os.Stat(path); err == nil && info.Mode().IsRegular() && info.Mode()&0o111 != 0 {
			return path
		}
	}
	return ""
}
