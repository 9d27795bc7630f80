package config

import (
	"slices"
	"strings"
	"testing"
)

func TestApplicationPatterns(t *testing.T) {
	for _, content := range []string{
		"[centre.applications]\n'Ocean model' = ['nemo*']", "[centre]\napplications = { 'Ocean model' = 'nemo*' }",
		"centre.applications.'Ocean model' = ['nemo*']",
	} {
		if got, err := load(t, content); err != nil || !slices.Equal(got.Centre.Applications["Ocean model"], []string{"nemo*"}) {
			t.Errorf("%q: %+v, %v", content, got, err)
		}
	}
	for content, want := range map[string]string{
		"[centre.applications]\nA = ['[']": `A: "[" must be`, "[centre.applications]\nA = 'a, b'": "one shell pattern",
		"[centre.applications]\npw.x = 'a'": "needs quotes",
		"[centre]\napplications = ['a']":    "must be a section", "[centre]\nstaff_users = ['ada,bob']": "one name",
		"[centre]\nstaff_groups = ['@staff']": "no @",
	} {
		if _, err := load(t, content); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%q gave %v, want %q", content, err, want)
		}
	}
}
