package preload_test

import (
	"fmt"
	"testing"

	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/probe/preload"
)

func on(environment map[string]string, plan preload.Plan) map[string]string {
	changed := map[string]string{}
	for _, change := range preload.On(func(name string) string { return environment[name] }, "/new/libcommprof.so", "/d", plan) {
		changed[change.Name] = change.Value
	}
	return changed
}

func TestTheUsersLibrariesStayAndOursIsNotRepeated(t *testing.T) {
	environment := map[string]string{"LD_PRELOAD": "/old/libcommprof.so:a.so b.so", "ASAN_OPTIONS": "detect_leaks=0"}
	settings := config.Defaults()
	settings.Probe.Exclude = []string{"x", "y*"}
	want := "map[ASAN_OPTIONS:verify_asan_link_order=0:detect_leaks=0 COMMPROF_ALLOW: " +
		"COMMPROF_BIND:1 COMMPROF_DIR:/d COMMPROF_EVENTS: COMMPROF_EXCLUDE:x:y* " +
		"COMMPROF_MPIT: COMMPROF_OFF_FILE: COMMPROF_PAPI_LIBRARY: COMMPROF_TRACE: LD_PRELOAD:/new/libcommprof.so:a.so:b.so]"
	if got := fmt.Sprint(on(environment, preload.Plan{Settings: settings})); got != want {
		t.Error(got)
	}
	if got := fmt.Sprint(preload.Off(func(name string) string {
		return environment[name]
	})); got != "[{LD_PRELOAD a.so:b.so} {COMMPROF_DIR }]" {
		t.Error(got)
	}
}

func TestTheSiteOverrulesTheUserByPartition(t *testing.T) {
	plan := preload.Plan{Options: options.Options{PAPIEvents: []string{"A", "B"}}, Settings: config.Defaults()}
	plan.Settings.PAPI.OffInPartitions = []string{"gpu*"}
	for partition, want := range map[string]string{"gpu-long": "off-by-site", "main": "A+B", "": "A+B"} {
		if got := on(map[string]string{"SLURM_JOB_PARTITION": partition}, plan)["COMMPROF_EVENTS"]; got != want {
			t.Errorf("in %q: %s", partition, got)
		}
	}
}

func TestPolicyLeavesMoreAlone(t *testing.T) {
	settings := config.Defaults()
	settings.Probe.Exclude, settings.Policy.ExcludePrograms = []string{"weak"}, []string{"vasp*"}
	for _, c := range []struct {
		bind     string
		byPolicy bool
		want     string
	}{
		{config.BindNever, false, "weak "}, {config.BindAsked, false, "weak 1"},
		{config.BindAsked, true, "weak:vasp* "}, {config.BindAlways, true, "weak:vasp* 1"},
	} {
		settings.Bind = c.bind
		changed := on(nil, preload.Plan{Settings: settings, ByPolicy: c.byPolicy})
		if got := changed["COMMPROF_EXCLUDE"] + " " + changed["COMMPROF_BIND"]; got != c.want {
			t.Errorf("%+v: %q", c, got)
		}
	}
}
