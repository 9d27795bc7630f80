package launcher

import (
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"commprof/internal/words"
)

// Line is a command that starts an MPI program. It need not show a launcher, which may be inside a script.
type Line []string

// What mpirun, Hydra and srun do with the words after an option. Any other option takes one value.
const (
	takesNone = `^(--?(oversubscribe|nooversubscribe|allow-run-as-root|use-hwthread-cpus|report-bindings|display-(map|allocation)|` +
		`tag-output|timestamp-output|merge-stderr-to-stdout|nolocal|bynode|byslot|pernode|quiet|verbose|g?env(all|none)|prepend-rank|` +
		`print-all-exitcodes|exclusive|exact|overlap|overcommit|label|unbuffered|kill-on-bad-exit|preserve-env|profile-comm|whole|` +
		`[lqsuvEKOQ]|v+)|-[A-Za-z]\d.*|-.*=.*|--)$`
	takesTwo   = `^--?([go]?mca|pmixmca|prtemca|g?env)$`
	takesAFile = `^--?(f|F|w|o|e|i|am|app|tune|configfile|multi-prog|.*file|.*-(agent|exec)|(task-)?(prolog|epilog)|output|error|input)$`
)

func matches(pattern, word string) bool { return regexp.MustCompile(pattern).MatchString(word) }

// Is reports whether a word names a launcher.
func Is(word string) bool {
	return matches(`^(mpirun|mpiexec|srun|orterun|prterun)`, filepath.Base(word))
}

// programs returns where each program stands: there are several if colons part them. It is nil if one cannot be told.
func (l Line) programs() (places []int) {
	for at := slices.IndexFunc(l, Is) + 1; at > 0; {
		for at < len(l) && strings.HasPrefix(l[at], "-") {
			at += 1 + l.valuesAfter(at)
		}
		if at >= len(l) || pathOf(l[at]) == "" {
			return nil
		}
		places = append(places, at)
		colon := slices.Index(l[at:], ":")
		if colon < 0 {
			break
		}
		at += colon + 1
	}
	return places
}

func (l Line) valuesAfter(at int) int {
	switch option := l[at]; {
	case matches(takesNone, option), at+1 == len(l):
		return 0
	case matches(takesTwo, option) && !strings.Contains(l[at+1], "="):
		return 2
	case matches(`^-\D`, l[at+1]), strings.Contains(l[at+1], "/") && pathOf(l[at+1]) != "" && !matches(takesAFile, option):
		return 0
	default:
		return 1
	}
}

// pathOf looks as launchers do, in the current folder too.
func pathOf(program string) string {
	for _, name := range []string{program, "./" + program} {
		if path, err := exec.LookPath(name); err == nil {
			return path
		}
	}
	return ""
}

// Wrapped puts words before each program, so that every rank runs them. It reports false if it cannot find the programs.
func (l Line) Wrapped(wrapper ...string) (Line, bool) {
	places, wrapped := l.programs(), slices.Clone(l)
	for _, at := range slices.Backward(places) {
		wrapped[at] = pathOf(l[at]) // the ranks may have no PATH
		wrapped = slices.Insert(wrapped, at, wrapper...)
	}
	return wrapped, len(places) > 0
}

// String writes the line as a shell would need it.
func (l Line) String() string { return words.Shell(l...) }
