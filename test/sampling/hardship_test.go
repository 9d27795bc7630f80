package sampling_test

import (
	"encoding/binary"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"commprof/analysis/ledger"
	"commprof/analysis/samples"
	"commprof/profile"
	"commprof/test/rig"
)

func TestNoCallIsInterrupted(t *testing.T) {
	result, report := build(t, "gcc").Profile("./known", "undisturbed")
	if result.Status != 0 || len(report.Hotspots) == 0 || report.Hotspots[0].Function != "heavy" {
		t.Errorf("%+v with %+v", result, report.Hotspots)
	}
}

func TestShortProcessesKeepTheirTime(t *testing.T) {
	check(t, build(t, "gcc"), func(v *verdict) {
		v.want(v.Time.Shares.Compute > 0.9 && v.Unwinding.UnsampledShare > 0.5, "%+v and %+v", v.Time.Shares, v.Unwinding)
		v.cores(1)
	}, "./known", "brief")
}

func TestAProgramThatIsKilledOrDeletedKeepsItsLines(t *testing.T) {
	shell := build(t, "gcc")
	for _, scene := range []string{"killed", "deleted"} {
		check(t, shell, func(v *verdict) {
			v.want(v.hotspot("heavy").Share > 0.9, "%s: %+v", scene, v.Hotspots)
			v.isAt(scene, v.hotspot("heavy").Place, scenes, "heavy")
		}, "sh", "-c", "cp known copy && exec ./copy "+scene)
	}
}

func TestARebuiltProgramIsAnother(t *testing.T) {
	shell := build(t, "gcc")
	shell.Must("gcc", "-O2", "-g", "-fopenmp", "-D_GNU_SOURCE", "-Dheavy=renamed", "-o", "rebuilt", rig.App(scenes), "-lm")
	check(t, shell, func(v *verdict) {
		v.near("the first", v.hotspot("heavy").Share, 0.5)
		v.near("the second", v.hotspot("renamed").Share, 0.5)
	}, "sh", "-c", "cp known a.out; ./a.out second; cp rebuilt a.out; ./a.out second")
}

func TestACorruptProgramCostsOnlyItsNames(t *testing.T) {
	shell := build(t, "gcc")
	content, err := os.ReadFile(filepath.Join(shell.Folder, "known"))
	rig.Check(t, err)
	const sectionHeaders = 0x28 // which the loader does not read
	binary.LittleEndian.PutUint64(content[sectionHeaders:], 1<<62)
	shell.Write("corrupt", string(content))
	check(t, shell, func(v *verdict) {
		v.shares(ledger.Buckets{Compute: 1})
		hottest := first(v.Hotspots, func(samples.Hotspot) bool { return true })
		v.want(v.hasGap("code_unreadable") && strings.HasSuffix(hottest.Module, "corrupt"), "%+v and %+v", v.NotMeasured, v.Hotspots)
	}, "./corrupt", "second")
}

func TestWithoutPerfTheLedgerComesFromProc(t *testing.T) {
	shell := build(t, "gcc")
	shell.Must("gcc", "-o", "no_perf", rig.App("no_perf.c"))
	checkWith(t, shell, []string{"./no_perf", rig.Commprof()}, func(v *verdict) {
		v.sharesWithin(roughTolerance, ledger.Buckets{Compute: 0.195, IO: 0.39, Asleep: 0.415})
		v.isAt("the I/O", v.wait(profile.StateIO).Place, scenes, "sync")
		v.want(v.hasGap("sampling_forbidden") && len(v.Hotspots) == 0, "%+v and %+v", v.NotMeasured, v.Hotspots)
	}, "./known", "synced")
}

func TestAnOrdinaryUser(t *testing.T) {
	level, _ := os.ReadFile("/proc/sys/kernel/perf_event_paranoid")
	if os.Geteuid() != 0 || strings.TrimSpace(string(level)) != "2" {
		t.Skip("it takes root to become another user, and a kernel that lets users sample their own code only")
	}
	shell := build(t, "gcc")
	shell.Must("sh", "-c", "cp -r "+rig.Path("build", "bin")+" "+rig.Path("build", "lib")+" . && chmod 777 . ..")
	nobody := []string{"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups", "bin/commprof"}
	checkWith(t, shell, nobody, func(v *verdict) {
		v.sharesWithin(roughTolerance, ledger.Buckets{Compute: 0.195, IO: 0.39, Asleep: 0.415})
		v.isAt("the hot spot", v.hotspot("heavy").Place, scenes, "heavy")
		v.want(v.hasGap("kernel_unsampled"), "%+v", v.NotMeasured)
	}, "./known", "synced")
}

func TestASiteCanTurnSamplingOff(t *testing.T) {
	shell := rig.NewShell(t)
	_, report := shell.With("COMMPROF_CONFIG="+shell.Write("site.toml", "collector.samples = false")).Profile("sleep", "0.2")
	if v := (verdict{Report: report}); report.Time.Sampled || !v.hasGap("samples_off") {
		t.Errorf("%+v with %+v", report.Time, report.NotMeasured)
	}
}
