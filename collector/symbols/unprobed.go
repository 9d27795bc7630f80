package symbols

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/prometheus/procfs"

	"commprof/collector/preload"
	"commprof/collector/segment"
)

// Search asks which of some processes have MPI and lack the probe.
type Search struct {
	Processes []int           `json:"processes"`
	Folder    string          `json:"folder"` // for the markers
	Files     map[string]bool `json:"files"`  // those read before, and whether each holds MPI
}

// Outcome is what a later search needs to know.
type Outcome struct {
	Undecided map[int]bool    `json:"undecided"` // these lack the probe, and may yet load MPI
	Files     map[string]bool `json:"files"`     // those newly read
}

// MarkUnprobed leaves a marker for each program that it finds. If the helper fails, nothing is left undecided, so a
// hung file system is not tried again and again.
func (h Helper) MarkUnprobed(ctx context.Context, search Search) Outcome {
	if len(search.Processes) == 0 {
		return Outcome{}
	}
	got, _ := h.ask(ctx, question{Search: search})
	return got.Outcome
}

func (s Search) run() Outcome {
	outcome := Outcome{Undecided: map[int]bool{}, Files: map[string]bool{}}
	for _, pid := range s.Processes {
		process, err := procfs.NewProc(pid)
		if err != nil {
			continue
		}
		code, isWhole := codeOf(process)
		if slices.ContainsFunc(code, isProbe) {
			continue
		}
		if suffix := s.markerFor(process, code, outcome.Files); suffix != "" && isWhole {
			_ = os.WriteFile(filepath.Join(s.Folder, programOf(process)+suffix), nil, 0o600) // the job may be over
		} else if code != nil {
			outcome.Undecided[pid] = true
		}
	}
	return outcome
}

// codeOf lists the files whose code a process has mapped. The list is cut short if the process ends meanwhile, and
// might then lack only the probe. The stack lies above them all.
func codeOf(process procfs.Proc) (paths []string, isWhole bool) {
	mappings, _ := process.ProcMaps()
	for _, mapping := range mappings {
		if mapping.Perms.Execute && filepath.IsAbs(mapping.Pathname) {
			paths = append(paths, mapping.Pathname)
		}
		isWhole = isWhole || mapping.Pathname == "[stack]"
	}
	return paths, isWhole
}

// isProbe allows for the " (deleted)" that follows an upgrade.
func isProbe(path string) bool { return strings.HasPrefix(filepath.Base(path), preload.ProbeName) }

// markerFor returns the suffix that says how a process has MPI, if it does.
func (s Search) markerFor(process procfs.Proc, code []string, newlyRead map[string]bool) string {
	program, _ := process.Executable()
	for _, path := range code {
		// These links lead to the file in a container too.
		link, test, suffix := fmt.Sprintf("/proc/%d/root%s", process.PID, path), (*binary).exportsMPI, segment.SuffixUnprobed
		if path == program {
			link, test, suffix = fmt.Sprintf("/proc/%d/exe", process.PID), (*binary).hasMPILinkedIn, segment.SuffixStatic
		}
		holdsMPI, known := s.Files[path]
		if !known {
			holdsMPI, known = newlyRead[path]
		}
		if !known {
			if holdsMPI, known = examine(link, test); known {
				newlyRead[path] = holdsMPI
			}
		}
		if holdsMPI {
			return suffix
		}
	}
	return ""
}

// programOf names a program as the probe would.
func programOf(process procfs.Proc) string {
	words, _ := process.CmdLine()
	name := filepath.Base(cmp.Or(append(words[:min(len(words), 1)], "marker")...))
	return name[:min(len(name), segment.LongestMarkerName)]
}
