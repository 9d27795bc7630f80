package guest_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"commprof/analysis/samples"
	"commprof/profile"
	"commprof/profile/saved"
	"commprof/test/rig"
)

// The collector samples within the bounds of its unit. A cgroup's samples also show the processes that no look finds.
func TestSamplingByCgroup(t *testing.T) {
	g := enter(t)
	g.shell.Must("gcc", "-O2", "-g", "-fopenmp", "-D_GNU_SOURCE", "-o", "known", rig.App("known_time.c"), "-lm")
	g.install("known", filepath.Join(g.shell.Folder, "known"))
	g.must("cp", "known", "orphan")
	// Emulation makes a look so dear that samples soon become rare, so what has few of them comes first.
	j := g.submit("(setsid ./orphan second &) | cat; ./known sleepy; srun ./known hot; ./known brief", flag)
	report := j.report()
	g.asRoot("commprof save " + j.id + " -o /host/job-" + j.id)
	whole, err := saved.Load(filepath.Join(g.folder, "job-"+j.id, "profile.commprof"))
	rig.Check(t, err)
	section, _ := profile.Find[profile.Samples](whole)
	if len(section.Watches) != 1 || section.Watches[0].Method != profile.ByCgroup {
		t.Fatalf("%+v, and not measured: %+v", section.Watches, report.NotMeasured)
	}
	var ofBrief float64
	for _, stack := range section.Stacks {
		if frames := section.FramesOf(stack); stack.Cut == profile.CutProcessGone && stack.Program == "known" && len(frames) > 0 {
			ofBrief += stack.Seconds
		}
	}
	hasOrphan := slices.ContainsFunc(report.Programs, func(p samples.Program) bool { return p.Name == "orphan" && p.CPUSeconds > 0.5 })
	if ofBrief < 0.5 || !hasOrphan || report.Time.Shares.Unknown > 0.1 {
		t.Errorf("%g s of short processes, %+v and %+v", ofBrief, report.Programs, report.Time.Shares)
	}
	line := func(mark string) string { return fmt.Sprint("known_time.c:", rig.Marked(t, "known_time.c", mark)) }
	rig.CheckContains(t, j.must("commprof", "report", j.id, "--full"), line("heavy"), line("inlined"), line("sleep"))
	g.checkUnitsWereQuiet()
}
