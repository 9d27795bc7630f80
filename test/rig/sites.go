package rig

import (
	"path/filepath"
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
