package preload_test

import (
	"fmt"
	"testing"

	"commprof/collector/preload"
)

func TestTheUsersLibrariesStayAndOursIsNotRepeated(t *testing.T) {
	environment := map[string]string{"LD_PRELOAD": "/old/libcommprof.so:a.so b.so", "ASAN_OPTIONS": "detect_leaks=0"}
	getenv := func(name string) string { return environment[name] }
	want := "[{LD_PRELOAD /new/libcommprof.so:a.so:b.so} {COMMPROF_DIR /d} {COMMPROF_EXCLUDE x:y*} {ASAN_OPTIONS verify_asan_link_order=0:detect_leaks=0}]"
	if got := fmt.Sprint(preload.On(getenv, "/new/libcommprof.so", "/d", []string{"x", "y*"})); got != want {
		t.Error(got)
	}
	if got := fmt.Sprint(preload.Off(getenv)); got != "[{LD_PRELOAD a.so:b.so} {COMMPROF_DIR }]" {
		t.Error(got)
	}
}
