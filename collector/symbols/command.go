package symbols

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"commprof/profile"
	"commprof/profile/reason"
)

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
