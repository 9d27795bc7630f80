package report_test

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"commprof/analysis/findings"
	"commprof/report"
	"commprof/test/rig"
)

// browser is a tab of Chromium. Its test fails on any console message, and on any request but for a page that it opened.
type browser struct {
	t      *testing.T
	ctx    context.Context
	folder rig.Shell
}

func newBrowser(t *testing.T) browser {
	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath("chromium"), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND"))
	if os.Geteuid() == 0 {
		options = append(options, chromedp.NoSandbox)
	}
	b := browser{t: t, folder: rig.NewShell(t)}
	ctx, stopClock := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, stopBrowser := chromedp.NewExecAllocator(ctx, options...)
	b.ctx, _ = chromedp.NewContext(ctx)

	var mutex sync.Mutex
	var complaints []string
	t.Cleanup(func() {
		stopBrowser()
		stopClock()
		mutex.Lock()
		defer mutex.Unlock()
		if len(complaints) > 0 {
			t.Errorf("the page caused:\n%s", strings.Join(complaints, "\n"))
		}
	})
	b.must(chromedp.Listen(b.ctx, func(event any) {
		mutex.Lock()
		defer mutex.Unlock()
		switch event := event.(type) {
		case *runtime.EventExceptionThrown:
			complaints = append(complaints, event.ExceptionDetails.Exception.Description)
		case *runtime.EventConsoleAPICalled:
			complaints = append(complaints, "a console message")
		case *log.EventEntryAdded:
			complaints = append(complaints, event.Entry.Text)
		case *network.EventRequestWillBeSent:
			if event.Request.URL != "file://"+b.folder.Folder+"/report.html" {
				complaints = append(complaints, "a request for "+event.Request.URL)
			}
		}
	}))
	return b
}

func (b browser) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	b.must(chromedp.Do(b.ctx, actions...))
}

func (b browser) open(page string, width, height int64) {
	b.t.Helper()
	b.do(chromedp.EmulateViewport(width, height), chromedp.Navigate("file://"+b.folder.Write("report.html", page)))
}

func (b browser) prefer(scheme string) {
	b.t.Helper()
	_, err := chromedp.Call(b.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	b.must(err)
}

// each evaluates an expression of `e` for each element that the selector finds.
func each[Result any](b browser, selector, expression string) []Result {
	b.t.Helper()
	results, err := chromedp.Run(b.ctx,
		chromedp.Evaluate[[]Result](fmt.Sprintf("Array.from(document.querySelectorAll(%q), e => %s)", selector, expression)))
	b.must(err)
	return results
}

func (b browser) expect(selector string, phrases ...string) {
	b.t.Helper()
	rig.CheckContains(b.t, strings.Join(each[string](b, selector, "e.textContent"), " "), phrases...)
}

// spot scrolls to the first such element, and returns the point at shares of its width and height.
func (b browser) spot(selector string, across, down float64) (x, y float64) {
	b.t.Helper()
	const script = `(e => (e.scrollIntoView({block: "center"}), e.getBoundingClientRect().toJSON()))(document.querySelector(%q))`
	box, err := chromedp.Run(b.ctx, chromedp.Evaluate[struct{ X, Y, Width, Height float64 }](fmt.Sprintf(script, selector)))
	b.must(err)
	return box.X + across*box.Width, box.Y + down*box.Height
}

func (b browser) hover(selector string, across, down float64) (x, y float64) {
	b.t.Helper()
	x, y = b.spot(selector, across, down)
	b.do(chromedp.MouseEvent(input.DispatchMouseEventTypeMouseMoved, x, y))
	return x, y
}

func (b browser) click(selector string) {
	b.t.Helper()
	b.do(chromedp.MouseClickXY(b.spot(selector, 0.5, 0.5)))
}

func TestPageInABrowser(t *testing.T) {
	b := newBrowser(t)
	page := render(t, jobOf("melt", 8, 8, 8), report.HTML)
	for name, check := range map[string]func(browser){
		"first screen": checkFirstScreen, "dark": checkDark, "phone": checkPhone, "sorting": checkSorting,
		"matrix by mouse": checkMatrixByMouse, "matrix by keyboard": checkMatrixByKeyboard, "other heat maps": checkOtherHeatmaps,
		"ledger over time": checkLedgerOverTime,
		"flame by mouse":   checkFlameByMouse, "flame by keyboard": checkFlameByKeyboard, "flame on a phone": checkFlameOnAPhone,
		"hostile flame": checkHostileFlame, "flame without script": checkFlameWithoutScript,
		"policy": checkPolicy, "hostile names": checkHostileNames, "no script": checkWithoutScript,
	} {
		t.Run(name, func(t *testing.T) {
			b.t = t
			b.open(page, 1366, 768)
			check(b)
		})
	}
}

func checkFirstScreen(b browser) {
	wordy := jobOf("melt", 4, 4)
	wordy.TooShort = true
	// The longest words that a finding has, thrice.
	for i := range wordy.Findings {
		finding := &wordy.Findings[i]
		finding.ID, finding.Evidence = findings.LoadImbalance, findings.Imbalance{Node: strings.Repeat("node ", 20)}
	}
	b.open(render(b.t, wordy, report.HTML), 1366, 768)
	b.expect("header", "lost 21% to load imbalance", "Waiting in MPI", "3. Load imbalance")
	bottoms := each[float64](b, "h1, .split, header article", "e.getBoundingClientRect().bottom")
	if len(bottoms) != 5 || slices.Max(bottoms) > 640 { // a browser's own bars take the rest of 768
		b.t.Errorf("the verdict, the split and the findings end at %v", bottoms)
	}
}

func checkDark(b browser) {
	const colours = `getComputedStyle(e).color + " on " + getComputedStyle(e).backgroundColor +
		", " + getComputedStyle(e.querySelector(".plot path")).fill`
	for _, c := range [][2]string{
		{"dark", "rgb(230, 233, 238) on rgb(20, 24, 30), rgb(35, 41, 50)"},
		{"light", "rgb(27, 36, 48) on rgb(255, 255, 255), rgb(236, 238, 242)"},
	} {
		b.prefer(c[0])
		if got := each[string](b, "body", colours)[0]; got != c[1] {
			b.t.Errorf("%s is %s", c[0], got)
		}
	}
}

func checkPhone(b browser) {
	b.do(chromedp.EmulateViewport(360, 740))
	if width := each[int](b, "html", "e.scrollWidth")[0]; width > 360 {
		b.t.Errorf("the page is %d wide", width)
	}
}

func checkSorting(b browser) {
	// The first table that sorts is that of the calls.
	const byCount = ".sortable th:nth-last-child(2) button"
	check := func(want string) {
		b.t.Helper()
		if got := strings.Join(each[string](b, ".sortable tbody th", "e.textContent")[:4], " "); got != want {
			b.t.Errorf("got %s, want %s", got, want)
		}
	}
	b.click(byCount)
	check("MPI_Test MPI_Isend MPI_Waitall MPI_Allreduce")
	b.do(chromedp.KeyEvent(kb.Enter))
	check("MPI_Allreduce MPI_Waitall MPI_Isend MPI_Test")
	b.expect("[aria-sort=ascending]", "Calls")
	b.click(".sortable th button")
	check("MPI_Allreduce MPI_Isend MPI_Test MPI_Waitall")
}

func checkMatrixByMouse(b browser) {
	x, y := b.hover(".matrix .plot", 16.3/128, 0.3/128)
	b.expect(".matrix .read-out", "from ranks 0-3, to ranks 64-67: 32.0 MB in 4,000 messages.")
	for range 2 {
		b.do(chromedp.MouseClickXY(x, y, chromedp.ClickCount(2)))
	}
	b.expect(".matrix figcaption", "Bytes between ranks")
	b.expect(".matrix .read-out", "from rank 2, to rank 66: 8.00 MB in 1,000 messages.")

	view := func() string { return each[string](b, ".matrix .plot", `e.getAttribute("viewBox")`)[0] }
	before := view()
	fromX, fromY := b.spot(".matrix .plot", 0.8, 0.8)
	b.do(chromedp.DragAndDropXY(fromX, fromY, fromX-100, fromY-100))
	if after := view(); after == before || !strings.HasSuffix(after, " 128 128") {
		b.t.Errorf("a drag moved the view from %s to %s", before, after)
	}
	b.click(".zoom button:last-child")
	b.expect(".matrix figcaption", "blocks of 4 ranks")
}

func checkMatrixByKeyboard(b browser) {
	for tabs := 0; len(each[bool](b, ".matrix .plot:focus", "true")) == 0; tabs++ {
		if b.do(chromedp.KeyEvent(kb.Tab)); tabs > 40 {
			b.t.Fatal("Tab does not reach the matrix")
		}
	}
	b.do(chromedp.KeyEvent(kb.ArrowRight + kb.ArrowRight))
	b.expect(".matrix .read-out", "from ranks 0-3, to ranks 8-11: 16.0 MB")
	b.do(chromedp.KeyEvent("++++++" + kb.ArrowDown))
	b.expect(".matrix .read-out", "from rank 3, to rank 10: nothing.")
	b.do(chromedp.KeyEvent(strings.Repeat(kb.ArrowRight, 57)))
	b.expect(".matrix .read-out", "from rank 3, to rank 67: 8.00 MB")
	b.expect(".matrix .x", "6061626364656667")
	b.do(chromedp.KeyEvent("0"))
	b.expect(".matrix .read-out", "from ranks 0-3, to ranks 64-67")
}

func checkOtherHeatmaps(b browser) {
	b.hover(".timeline .plot", 0.001, 0.001)
	b.expect(".timeline .read-out", "ranks 0-7, 0 s to 36.0 s:", "in MPI.", "Sent on the fabric: 4.15 GB/s.")
	b.hover(".timeline .plot", 0.765, 0.5)
	b.expect(".timeline .read-out", "not seen.")
	b.hover(".slices .plot", 0.2, 0.1)
	b.expect(".slices .read-out", "y 0, x 1:", "waiting, rank 64 on melt4.")
}

func checkPolicy(b browser) {
	policy := each[string](b, "meta[http-equiv=Content-Security-Policy]", "e.content")[0]
	rig.CheckContains(b.t, policy, "default-src 'none'", "script-src 'sha256-", "style-src 'sha256-")
	checkLacks(b.t, policy, "unsafe")
}

func checkHostileNames(b browser) {
	const name = `</script><img src=x><script>throw 1</script>`
	b.open(render(b.t, hostileJob(name), report.HTML), 1366, 768)
	b.hover(".timeline .plot", 0.1, 0.1)
	b.expect("h1", name)
	b.expect(".timeline .read-out", name)
	if found := each[string](b, "img, script:not([type])", "e.tagName"); len(found) != 1 {
		b.t.Errorf("the page has %v", found)
	}
}

func (b browser) disableScript(disabled bool) {
	_, err := chromedp.Call(b.ctx, emulation.SetScriptExecutionDisabled, emulation.SetScriptExecutionDisabledParams{Value: disabled})
	b.must(err)
}

func checkWithoutScript(b browser) {
	b.disableScript(true)
	defer b.disableScript(false)
	b.do(chromedp.Reload())
	b.expect("main", "MPI_Allreduce", "blocks of 4 ranks")
	heights := each[float64](b, ".plot", "e.getBoundingClientRect().height")
	if dead := each[string](b, "button, .read-out", "e.textContent"); len(dead) > 0 || len(heights) < 2 || slices.Min(heights) < 50 {
		b.t.Errorf("controls that cannot work: %q; heights of the pictures: %v", dead, heights)
	}
}
