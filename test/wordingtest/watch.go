// Package wordingtest checks that tests render all of a book's words.
package wordingtest

import (
	"fmt"
	"io/fs"
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"
	"testing/fstest"
	"text/template"

	"commprof/report/view/wording"
)

var branch = regexp.MustCompile(`\{\{(if|else|with|range|define)\b.*?\}\}`)

// Watch changes a book until the test ends, and then fails the test for each file and each branch that was not rendered.
func Watch(t *testing.T, book *wording.Book) {
	t.Helper()
	unreached := map[string]bool{}
	mark := func(place string) string {
		unreached[place] = true
		return fmt.Sprintf("{{reached %q}}", place)
	}
	funcs := template.FuncMap{"reached": func(place string) string {
		delete(unreached, place)
		return ""
	}}
	maps.Copy(funcs, book.Funcs)

	files := fstest.MapFS{}
	names, _ := fs.Glob(book.Files, "*.txt")
	for _, name := range names {
		source, err := fs.ReadFile(book.Files, name)
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.Split(string(source), "\n")
		for i, line := range lines {
			count := 0
			lines[i] = branch.ReplaceAllStringFunc(line, func(action string) string {
				count++
				return action + mark(fmt.Sprintf("%s:%d: branch %d, %s", name, i+1, count, action))
			})
		}
		files[name] = &fstest.MapFile{Data: []byte(strings.Join(append(lines, mark(name)), "\n"))}
	}

	original := *book
	*book = wording.Book{Files: files, Funcs: funcs}
	t.Cleanup(func() {
		*book = original
		for _, place := range slices.Sorted(maps.Keys(unreached)) {
			t.Errorf("no test renders %s", place)
		}
	})
}
