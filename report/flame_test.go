package report_test

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report"
	"commprof/report/document"
	"commprof/report/view/job"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

func flameOf(t *testing.T, figures *summary.Report) document.Flame {
	t.Helper()
	for _, section := range job.Build(figures).Sections {
		for _, block := range section.Blocks {
			if flame, isFlame := block.(document.Flame); isFlame {
				return flame
			}
		}
	}
	t.Fatal("there is no flame graph")
	return document.Flame{}
}

// tangled has as many stacks as a profile may, deep and with long names.
func tangled(seed uint64) *summary.Report {
	random, sampler := rand.New(rand.NewPCG(seed, 2)), &synthetic.Sampler{}
	for range profile.MostStacks / 10 {
		frames, path := []profile.Frame{synthetic.Own("deep", "main", 1)}, uint64(0)
		for depth := range 5 + random.IntN(100) {
			if depth%9 == 8 {
				path = 3*path + random.Uint64N(3)
			}
			name := fmt.Sprintf("solver::Mesh<%s>::level%d_%d(int) const", strings.Repeat("std::vector<double>, ", 12), depth, path)
			frames = append(frames, synthetic.Own("deep", name, depth+2))
		}
		slices.Reverse(frames)
		state := profile.States()[random.IntN(12)*random.IntN(2)%6]
		sampler.Spend(profile.Member{Program: "deep"}, profile.StackKind{State: state}, 30*random.ExpFloat64(), frames...)
	}
	return withSamples(sampledJob("deep", false), sampler)
}

func TestTheFlameGraphHasMPIInPlace(t *testing.T) {
	var paths, path []string
	for _, box := range flameOf(t, sampledJob("melt", true)).Boxes {
		path = append(path[:box.Depth], box.Label)
		paths = append(paths, fmt.Sprint(strings.Join(path, " "), " ", box.Role))
	}
	for path, role := range map[string]document.Role{
		"melt main melt_energy MPI_Allreduce": document.InMPI, "melt main melt_log fsync": document.FileIO, "melt main": document.Mixed,
		"melt main ~solve ~dgemm_ dgemm_kernel_HASWELL": document.Outside,
		"melt (callers not known) dgemm_kernel_HASWELL": document.Outside,
	} {
		if !slices.Contains(paths, fmt.Sprint(path, " ", role)) {
			t.Errorf("no %s in role %d:\n%s", path, role, strings.Join(paths, "\n"))
		}
	}
}

func TestTheTreeOfMPIStacksStaysOnlyIfItSaysMore(t *testing.T) {
	const about = "The paths by which the program reaches MPI"
	for _, text := range longForms(t, sampledJob("melt", true)) {
		rig.CheckContains(t, text, "Call paths", "MPI_Allreduce")
		checkLacks(t, text, about)
	}
	sampler := synthetic.SampledJob("melt", true)
	sampler.Spend(profile.Member{Program: "melt"}, profile.StackKind{State: profile.StateMPI}, 1000)
	rig.CheckContains(t, render(t, withSamples(jobOf("melt", 4), sampler), report.FullText), "Call paths", about)
}

func TestAnyFlameGraphIsSmallAndNests(t *testing.T) {
	for seed := range uint64(3) {
		figures := tangled(seed)
		flame := flameOf(t, figures)
		above := []document.FlameBox{{Slice: document.Slice{Share: 1}}}
		for _, box := range flame.Boxes {
			caller := above[box.Depth]
			above = append(above[:box.Depth+1], box)
			if box.Start < caller.Start-1e-9 || box.Start+box.Share > caller.Start+caller.Share+1e-9 {
				t.Fatalf("%+v sticks out of %+v", box, caller)
			}
		}
		if size := len(render(t, figures, report.HTML)); flame.Rows() > 40 || len(flame.Boxes) < 100 || size > 500e3 {
			t.Errorf("%d boxes in %d rows, and %d bytes", len(flame.Boxes), flame.Rows(), size)
		}
		rig.CheckContains(t, render(t, figures, report.FullText), "Mesh::level8_0 ")
	}
}

// flameBox gives the selector of the first box with a label.
func (b browser) flameBox(label string) string {
	b.t.Helper()
	at := slices.Index(each[string](b, ".flame .plot text", "e.textContent"), label)
	return fmt.Sprintf(".flame .plot > svg:nth-of-type(%d) > rect", at+1)
}

// expectWidth takes a share of the graph's, or 0 for a box that is hidden.
func (b browser) expectWidth(label string, want float64) {
	b.t.Helper()
	const share = `e.getBoundingClientRect().width / e.closest(".plot").getBoundingClientRect().width`
	if got := each[float64](b, b.flameBox(label), share)[0]; math.Abs(got-want) > 0.01 {
		b.t.Errorf("%s has %.3f of the width, want %.3f", label, got, want)
	}
}

func checkFlameByMouse(b browser) {
	b.open(render(b.t, sampledJob("melt", true), report.HTML), 1366, 768)
	b.hover(b.flameBox("~solve"), 0.5, 0.5)
	b.expect(".flame .read-out", "solve, chiefly at melt.c:52:", "33 min 20 s. Computing. Inferred from a neighbouring sample.")
	b.click(b.flameBox("melt_energy"))
	b.expectWidth("MPI_Allreduce", 1)
	b.expectWidth("main", 1)
	b.expectWidth("fsync", 0)
	b.click(b.flameBox("main"))
	b.expectWidth("fsync", 1600.0/10600)
	b.click(".flame button")
	b.expectWidth("gzip", 900.0/22500)
}

func checkFlameByKeyboard(b browser) {
	b.open(render(b.t, sampledJob("melt", true), report.HTML), 1366, 768)
	for tabs := 0; len(each[bool](b, ".flame .plot:focus", "true")) == 0; tabs++ {
		if b.do(chromedp.KeyEvent(kb.Tab)); tabs > 60 {
			b.t.Fatal("Tab does not reach the flame graph")
		}
	}
	b.do(chromedp.KeyEvent(kb.ArrowUp + kb.ArrowRight + kb.ArrowRight))
	b.expect(".flame .read-out", "gzip: 4.0% of the time")
	b.do(chromedp.KeyEvent(kb.Enter + kb.ArrowLeft + kb.ArrowDown))
	b.expect(".flame .read-out", "gzip+0x4a10")
	b.expectWidth("gzip", 1)
	b.do(chromedp.KeyEvent(kb.Escape))
	b.expectWidth("gzip", 0.04)
}

func checkFlameOnAPhone(b browser) {
	b.open(render(b.t, tangled(1), report.HTML), 360, 740)
	b.click(".flame .plot > svg:last-of-type > rect")
	b.expect(".flame .read-out", "solver::Mesh<std::vector<double>")
	checkPhone(b)
}

func checkHostileFlame(b browser) {
	const name = `</title></svg><img src=x><script>throw 1</script>`
	b.open(render(b.t, sampledJob(name, true), report.HTML), 1366, 768)
	b.click(b.flameBox(name))
	b.expect(".flame .read-out", name+": 96% of the time")
	if found := each[string](b, "img, script:not([type])", "e.tagName"); len(found) != 1 {
		b.t.Errorf("the page has %v", found)
	}
}

func checkFlameWithoutScript(b browser) {
	b.disableScript(true)
	defer b.disableScript(false)
	b.open(render(b.t, sampledJob("melt", true), report.HTML), 1366, 768)
	b.expectWidth("gzip", 0.04)
	b.expect(".flame title", "MPI_Allreduce, in libmpi.so.40: 12% of the time, 45 min. In MPI.")
}
