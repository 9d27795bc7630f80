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
		if holdsMPI(c.locate(word)) {
			gaps = append(gaps, profile.StaticMPI(filepath.Base(word)))
		}
	}
	return gaps
}

func holdsMPI(path string) bool {
	defer func() { _ = recover() }() // see nameAddresses
	file, err := openBinary(path)
	if err != nil {
		return false
	}
	defer file.close()
	isProgram := file.Type == elf.ET_EXEC || file.Section(".interp") != nil
	return isProgram && slices.ContainsFunc(file.functions(), func(symbol elf.Symbol) bool { return symbol.Name == "PMPI_Init" })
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
