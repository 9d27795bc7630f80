package main

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// includes returns what each module of some C files includes. A module is a .c file and its header, named without the ending.
func includes(t *testing.T, root string, patterns ...string) map[string][]string {
	graph := map[string][]string{}
	for _, pattern := range patterns {
		files, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(files) == 0 {
			t.Fatalf("%s has no %s", root, pattern)
		}
		for _, file := range files {
			text, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			module := strings.TrimPrefix(file[:len(file)-len(".c")], root+"/")
			for _, match := range regexp.MustCompile(`(?m)^#include "(.*)\.h"`).FindAllStringSubmatch(string(text), -1) {
				included := match[1]
				if !strings.Contains(included, "/") {
					included = path.Join(path.Dir(module), included)
				}
				if included != module {
					graph[module] = append(graph[module], included)
				}
			}
		}
	}
	return graph
}

// circle returns the modules of a circle, or nil.
func circle(graph map[string][]string) []string {
	cleared := map[string]bool{}
	var from func(trail []string, module string) []string
	from = func(trail []string, module string) []string {
		if at := slices.Index(trail, module); at >= 0 {
			return append(trail[at:], module)
		}
		for _, next := range graph[module] {
			if cleared[next] {
				continue
			}
			if found := from(append(trail, module), next); found != nil {
				return found
			}
		}
		cleared[module] = true
		return nil
	}
	for module := range graph {
		if found := from(nil, module); found != nil {
			return found
		}
	}
	return nil
}

func TestIncludesMakeNoCircle(t *testing.T) {
	if found := circle(map[string][]string{"a": {"b", "d"}, "b": {"d", "c"}, "c": {"a"}}); len(found) != 4 {
		t.Fatalf("in a circle of three, the search found %v", found)
	}
	for _, graph := range []map[string][]string{includes(t, "..", "*.c", "*/*.[ch]"), includes(t, "../../spank/front", "*.[ch]")} {
		if found := circle(graph); found != nil {
			t.Error(strings.Join(found, " includes "))
		}
	}
}

func TestFoldersIncludeOnlyEarlierOnes(t *testing.T) {
	folders := []string{
		"runtime",    // in place of libc
		"loader",     // reads and patches loaded files, and unwinds stacks
		"output",     // the segment, and markers
		"containers", // follows programs into them, or leaves
		"redirect",   // leads MPI's symbols to the wrappers
		"counters",   // the processor's events
		"mpi",        // what is known of the library, its threads and its handles
		"sources",    // all that is read beside calls
		"counting",
		"tracing",
		"wrappers",
		".", // arrival.c, where the probe starts
	}
	for module, included := range includes(t, "..", "*.c", "*/*.[ch]") {
		for _, other := range included {
			if at := slices.Index(folders, path.Dir(other)); at < 0 || at > slices.Index(folders, path.Dir(module)) {
				t.Errorf("%s may not include %s", module, other)
			}
		}
	}
}
