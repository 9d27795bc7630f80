package symbols

import (
	"debug/elf"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"commprof/internal/profile"
)

// Command is a command line, and where its words are looked up.
type Command struct {
	Words     []string `json:"words"`
	Directory string   `json:"directory"`
	Path      string   `json:"path"`
}

// obstacles looks at every word, because the program may follow a launcher and its options.
func (c Command) obstacles() []profile.Gap {
	var gaps []profile.Gap
	for _, word := range c.Words {
		if why := c.obstacle(word); why != "" {
			gaps = append(gaps, profile.Gap{What: "The MPI calls of " + filepath.Base(word), Why: why})
		}
	}
	return gaps
}

func (c Command) obstacle(word string) (why string) {
	defer func() { _ = recover() }() // see nameAddresses
	file, err := openBinary(c.locate(word))
	if err != nil {
		return ""
	}
	defer file.close()
	defines := func(names ...string) bool {
		return slices.ContainsFunc(file.functions(), func(symbol elf.Symbol) bool { return slices.Contains(names, symbol.Name) })
	}
	isProgram := file.Type == elf.ET_EXEC || file.Section(".interp") != nil
	switch {
	case isProgram && defines("PMPI_Init"):
		return "MPI is linked into it statically, where no profiler can step in. Link it against the shared MPI library."
	case isProgram && defines("MPI_Init") && importsPMPI(file):
		return "Another MPI profiler is linked into it and calls the library directly, so commprof misses the calls that it wraps. Link without that profiler, or preload it."
	}
	return ""
}

func importsPMPI(file *binary) bool {
	imported, _ := file.ImportedSymbols()
	return slices.ContainsFunc(imported, func(symbol elf.ImportedSymbol) bool { return symbol.Name == "PMPI_Init" })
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
