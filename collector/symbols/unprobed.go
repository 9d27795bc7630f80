package symbols

import (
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
	Files     map[string]bool `json:"files"`  // the results of earlier tests on files
}

// MarkUnprobed leaves a marker for each program that it finds. It returns the results of the tests that it had to make.
func (h Helper) MarkUnprobed(ctx context.Context, search Search) (files map[string]bool, err error) {
	got, err := h.ask(ctx, question{Search: search})
	return got.Files, err
}

func (s Search) run() map[string]bool {
	newlyRead := map[string]bool{}
	for _, pid := range s.Processes {
		if found, err := procfs.NewProc(pid); err == nil {
			p := process{found, s.Files, newlyRead}
			if suffix := p.marker(); suffix != "" {
				_ = os.WriteFile(filepath.Join(s.Folder, p.program()+suffix), nil, 0o600) // the job may be over
			}
		}
	}
	return newlyRead
}

// process is one that is being searched, with what is known of files.
type process struct {
	procfs.Proc
	known, newlyRead map[string]bool
}

// marker returns the suffix of the marker that the process needs, if any.
func (p process) marker() string {
	code, isWhole := p.code()
	if !isWhole || slices.ContainsFunc(code, isProbe) {
		return ""
	}
	// The probe empties this variable where it leaves on purpose, and has then given its own reason.
	environment, _ := p.Environ()
	if slices.Contains(environment, segment.DirectoryVariable+"=") {
		return ""
	}
	suffix := p.howItHasMPI(code)
	if suffix == "" || p.hasMPIOnlyByPreload(environment, code) {
		return ""
	}
	if program, _ := p.Executable(); program == "" {
		return "" // it ended meanwhile, so some of its files went unread
	}
	return suffix
}

// code lists the files whose code a process has mapped. The list is cut short if the process ends meanwhile, and
// might then lack only the probe. The stack lies above them all.
func (p process) code() (paths []string, isWhole bool) {
	mappings, _ := p.ProcMaps()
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

func (p process) howItHasMPI(code []string) (suffix string) {
	program, _ := p.Executable()
	for _, path := range code {
		if path == program && p.passes("exe", "static", binary.hasMPILinkedIn) {
			return segment.SuffixStatic
		}
		if path != program && p.passes("root"+path, "library", binary.exportsMPI) {
			return segment.SuffixUnprobed
		}
	}
	return ""
}

// hasMPIOnlyByPreload allows for a user's own MPI tool, which brings the library into srun and every other command.
func (p process) hasMPIOnlyByPreload(environment, code []string) bool {
	var preloaded []string
	for _, entry := range environment {
		if list, found := strings.CutPrefix(entry, "LD_PRELOAD="); found {
			preloaded = preload.UsersOwn(list)
		}
	}
	mentionsMPI := func(link string) bool { return p.passes(link, "mentions", binary.mentionsMPI) }
	for _, item := range preloaded {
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

// passes makes each test on a file once. It goes through a link in the process's folder, which leads into a container too.
func (p process) passes(link, testName string, test func(binary) bool) bool {
	path := fmt.Sprintf("/proc/%d/%s", p.PID, link)
	var file unix.Stat_t
	if unix.Stat(path, &file) != nil {
		return false
	}
	key := fmt.Sprintln(testName, file.Dev, file.Ino, file.Ctim) // a job may put another file at the same path
	for _, results := range []map[string]bool{p.known, p.newlyRead} {
		if passes, known := results[key]; known {
			return passes
		}
	}
	passes, err := examine(path, test)
	if err == nil {
		p.newlyRead[key] = passes
	}
	return passes
}

// program names it as the probe would. A process that has given itself a title may have its whole command line in the first word.
func (p process) program() string {
	words, _ := p.CmdLine()
	if len(words) > 0 && strings.ContainsAny(words[0], " =:") {
		words[0], _ = p.Executable()
	}
	if len(words) == 0 || words[0] == "" {
		return segment.UnnamedMarker
	}
	name := filepath.Base(words[0])
	return name[:min(len(name), segment.LongestMarkerName)]
}
