package options_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"commprof/internal/options"
)

func TestParse(t *testing.T) {
	for list, want := range map[string]options.Options{
		"":                                   {},
		"off":                                {Off: true},
		"nomail,,trace,":                     {NoMail: true, Trace: true},
		"size=4000":                          {Size: 4000},
		"size=1.5e6":                         {Size: 1.5e6},
		"size=0.25":                          {Size: 0.25},
		"nopapi,nompit":                      {NoPAPI: true, NoMPIT: true},
		"papi=PAPI_TOT_CYC+perf::TASK-CLOCK": {PAPIEvents: []string{"PAPI_TOT_CYC", "perf::TASK-CLOCK"}},
	} {
		got, err := options.Parse(list)
		if difference := cmp.Diff(want, got); err != nil || difference != "" {
			t.Errorf("%q: %v\n%s", list, err, difference)
		}
	}
}

func TestParseNamesTheBadItemAndTheValidOnes(t *testing.T) {
	for _, item := range []string{
		"nomial", "OFF", " off", "off=1", "papi", "papi=", "papi=A+", "papi=A B", "size",
		"size=", "size=0", "size=0.0", "size=-1", "size=4k", "size=1e999", "off\ntrace",
	} {
		if _, err := options.Parse("trace," + item); err == nil || !strings.Contains(err.Error(), options.Valid) {
			t.Errorf("%q: %v", item, err)
		}
	}
	if _, err := options.Parse(strings.Repeat("off,", 300)); err == nil {
		t.Error("an overlong list was accepted")
	}
}
