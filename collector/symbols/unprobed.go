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
	"golang.org/x/sys/unix"

	"commprof/probe/preload"
	"commprof/probe/segment"
)

// Search asks which of some processes have MPI and lack the probe.
type Search struct {
	Processes []int           `json:"processes"`
	Folder    string          `json:"folder"` // for the markers
	Files     map[string]bool `json:"files"`  // those read before, and whether each holds MPI
}

// MarkUnprobed leaves a marker for each program that it finds. It returns the files that it had to read.
func (h Helper) MarkUnprobed(ctx context.Context, search Search) (files map[string]bool, err error) {
	got, err := h.ask(ctx, question{Search: search})
	return got.Files, err
}

func (s Search) run() map[string]bool {
	newlyRead := map[string]bool{}
	for _, pid := range s.Processes {
		process, err := procfs.NewProc(pid)
		if err != nil {
			continue
		}
		if suffix := s.judge(process, newlyRead); suffix != "" {
			_ = os.WriteFile(filepath.Join(s.Folder, programOf(process)+suffix), nil, 0o600) // the job may be over
		}
	}
	return newlyRead
}

// judge returns the suffix of the marker that a process needs, if any.
func (s Search) judge(process procfs.Proc, newlyRead map[string]bool) string {
	code, isWhole := codeOf(process)
	if !isWhole || slices.ContainsFunc(code, isProbe) {
		return ""
	}
	// The probe empties this variable where it leaves on purpose, and has then given its own reason.
	environment, _ := process.Environ()
	if slices.Contains(environment, segment.DirectoryVariable+"=") {
		return ""
	}
	suffix := s.markerFor(process, code, newlyRead)
	if suffix == "" || hasMPIOnlyByPreload(process, environment, code) {
		return ""
	}
	if program, _ := process.Executable(); program == "" {
		return "" // it ended meanwhile, so some of its files went unread
	}
	return suffix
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
		var file unix.Stat_t
		if unix.Stat(link, &file) != nil {
			continue
		}
		key := fmt.Sprint(file.Dev, file.Ino, file.Ctim) // a job may put another file at the same path
		holdsMPI, known := s.Files[key]
		if !known {
			holdsMPI, known = newlyRead[key]
		}
		if !known {
			if holdsMPI, known = examine(link, test); known {
				newlyRead[key] = holdsMPI
			}
		}
		if holdsMPI {
			return suffix
		}
	}
	return ""
}

// hasMPIOnlyByPreload allows for a user's own MPI tool, which brings the library into srun and every other command.
func hasMPIOnlyByPreload(process procfs.Proc, environment, code []string) bool {
	mentionsMPI := func(link string) bool {
		mentions, _ := examine(fmt.Sprintf("/proc/%d/%s", process.PID, link), func(b *binary) bool { return b.mentionsMPI() || b.hasMPILinkedIn() })
		return mentions
	}
	getenv := func(name string) string {
		at := slices.IndexFunc(environment, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		if at < 0 {
			return ""
		}
		return environment[at][len(name)+1:]
	}
	for _, item := range preload.UsersOwn(getenv) {
		// The loader follows links, which usually add a version to the name.
		target, _ := filepath.EvalSymlinks(item)
		for _, path := range code {
			if (path == target || strings.HasPrefix(filepath.Base(path), filepath.Base(item))) && mentionsMPI("root"+path) {
				return !mentionsMPI("exe")
			}
		}
	}
	return false
}

// programOf names a program as the probe would.
func programOf(process procfs.Proc) string {
	words, _ := process.CmdLine()
	name := filepath.Base(cmp.Or(append(words[:min(len(words), 1)], "marker")...))
	return name[:min(len(name), segment.LongestMarkerName)]
}
