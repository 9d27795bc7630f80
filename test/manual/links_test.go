// Package manual_test holds the README and the pages under docs against each other, and against the code.
package manual_test

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/test/rig"
)

func pages() []string {
	docs, _ := filepath.Glob(rig.Path("docs", "*.md"))
	return append(docs, rig.Path("README.md"))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	rig.Check(t, err)
	return string(text)
}

func page(t *testing.T, name string) string { return read(t, rig.Path("docs", name)) }

// matches returns the first group of each match.
func matches(pattern, text string) (found []string) {
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		found = append(found, match[1])
	}
	return found
}

func prose(text string) string {
	return regexp.MustCompile("(?ms)^ *```.*?^ *```").ReplaceAllString(text, "")
}

// anchors names the headings as GitHub does.
func anchors(text string) (all []string) {
	seen := map[string]int{}
	for _, heading := range matches(`(?m)^#+ (.*)$`, prose(text)) {
		name := strings.ReplaceAll(regexp.MustCompile(`[^\pL\pN _-]`).ReplaceAllString(strings.ToLower(heading), ""), " ", "-")
		if seen[name]++; seen[name] > 1 {
			name = fmt.Sprint(name, "-", seen[name]-1)
		}
		all = append(all, name)
	}
	return all
}

func TestLinksResolveAndReachEveryPage(t *testing.T) {
	reached := map[string]bool{rig.Path("README.md"): true}
	for _, from := range pages() {
		for _, link := range matches(`\]\(([^):]+)\)`, prose(read(t, from))) {
			target := from
			file, anchor, _ := strings.Cut(link, "#")
			if file != "" {
				target = filepath.Join(filepath.Dir(from), file)
			}
			if _, err := os.Stat(target); err != nil || anchor != "" && !slices.Contains(anchors(read(t, target)), anchor) {
				t.Errorf("%s links to %s, which is not there", filepath.Base(from), link)
			}
			reached[target] = reached[target] || target != from
		}
	}
	for _, path := range pages() {
		if !reached[path] {
			t.Errorf("no page links to %s", filepath.Base(path))
		}
	}
}
