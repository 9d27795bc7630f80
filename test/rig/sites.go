package rig

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// CheckSitesIn fails unless a world has call sites, and each is named with a line of the given source file.
func CheckSitesIn(t testing.TB, world World, source string) {
	t.Helper()
	if len(world.Sites) == 0 {
		t.Errorf("%s has no call sites", world.Program)
	}
	for _, site := range world.Sites {
		if filepath.Base(site.File) != source || site.Line == 0 {
			t.Errorf("a call site is not in %s: %+v", source, site)
			return
		}
	}
}

// Marked returns the number of the line of a test program that ends with "@" and a name.
func Marked(t testing.TB, app, name string) int {
	t.Helper()
	source, err := os.ReadFile(App(app))
	Check(t, err)
	at := slices.IndexFunc(strings.Split(string(source), "\n"), func(line string) bool { return strings.HasSuffix(line, " @"+name) })
	if at < 0 {
		t.Fatalf("%s has no line @%s", app, name)
	}
	return at + 1
}
