// Package preload works out the environment that loads the probe into a command.
package preload

import (
	"path/filepath"
	"slices"
	"strings"

	"commprof/collector/segment"
)

// ProbeName is the probe's file name.
const ProbeName = "libcommprof.so"

const preloadVariable = "LD_PRELOAD"

// A program may define AddressSanitizer's default options itself, and so hide the probe's.
const asanVariable, asanOption = "ASAN_OPTIONS", "verify_asan_link_order=0"

// Change sets a variable, or removes it if Value is empty.
type Change struct{ Name, Value string }

// On loads the probe ahead of the user's own libraries, so that it sees each call before another tool does.
func On(getenv func(string) string, probe, directory string, exclude []string) []Change {
	changes := []Change{
		{preloadVariable, strings.Join(append([]string{probe}, usersOwn(getenv)...), ":")},
		{segment.DirectoryVariable, directory},
		{segment.ExcludeVariable, strings.Join(exclude, ":")},
	}
	if asan := getenv(asanVariable); !strings.Contains(asan, asanOption) {
		changes = append(changes, Change{asanVariable, strings.TrimSuffix(asanOption+":"+asan, ":")})
	}
	return changes
}

// Off takes an inherited probe out again.
func Off(getenv func(string) string) []Change {
	return []Change{{preloadVariable, strings.Join(usersOwn(getenv), ":")}, {segment.DirectoryVariable, ""}}
}

// CanLoad reports whether the loader would take the path as one item of its list.
func CanLoad(path string) bool { return !strings.ContainsAny(path, ": $") }

func usersOwn(getenv func(string) string) []string {
	libraries := strings.FieldsFunc(getenv(preloadVariable), func(r rune) bool { return r == ':' || r == ' ' })
	return slices.DeleteFunc(libraries, func(path string) bool { return filepath.Base(path) == ProbeName })
}
