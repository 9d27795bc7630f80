package watch

import (
	"context"
	"os"
	"os/signal"
	"slices"
	"strings"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"commprof/analysis/live"
	"commprof/report/document"
	"commprof/report/text"
	"commprof/report/view/top"
)

const (
	enterScreen = "\x1b[?1049h\x1b[?25l"
	leaveScreen = "\x1b[?25h\x1b[?1049l"
)

// sizeOf returns a terminal's columns and lines, or the usual ones.
func sizeOf(out *os.File) (width, height int) {
	if width, height, err := term.GetSize(int(out.Fd())); err == nil && width > 0 && height > 0 {
		return width, height
	}
	return 80, 24
}

// redraw shows a view in place until the job ends or the user quits, and returns the last. An error is
// shown beside the view before, as the server may soon be back, unless it says that there is no such job.
func (w *watchedJob) redraw(ctx context.Context, in, out *os.File, view *live.View) (*live.View, error) {
	ctx, quit := signal.NotifyContext(ctx, syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT)
	defer quit()
	signals := make(chan os.Signal, 2)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGTSTP)
	defer signal.Stop(signals)
	restore := takeOver(in, out)
	defer func() { restore() }()
	go readKeys(in, quit)

	answers, footer := w.poll(ctx, view), "q quits"
	for view.Phase != live.Ended {
		draw(out, view, footer)
		select {
		case <-ctx.Done():
			return view, nil
		case received := <-signals:
			if received == syscall.SIGTSTP {
				restore()
				_ = syscall.Kill(os.Getpid(), syscall.SIGSTOP)
				restore = takeOver(in, out)
			}
		case got := <-answers:
			switch {
			case got.err == nil:
				view, footer = got.view, "q quits"
			case isNoRun(got.err):
				return view, got.err
			default:
				footer = "NOT CURRENT: " + document.Name(got.err.Error())
			}
		}
	}
	return view, nil
}

// takeOver has keys arrive at once and unseen. Unlike raw mode, it leaves Ctrl-C and Ctrl-Z their meaning.
func takeOver(in, out *os.File) (restore func()) {
	before, err := unix.IoctlGetTermios(int(in.Fd()), unix.TCGETS)
	if err == nil {
		during := *before
		during.Lflag &^= unix.ICANON | unix.ECHO
		during.Cc[unix.VMIN], during.Cc[unix.VTIME] = 1, 0
		_ = unix.IoctlSetTermios(int(in.Fd()), unix.TCSETS, &during)
	}
	_, _ = out.WriteString(enterScreen)
	return func() {
		_, _ = out.WriteString(leaveScreen)
		if err == nil {
			_ = unix.IoctlSetTermios(int(in.Fd()), unix.TCSETS, before)
		}
	}
}

func readKeys(in *os.File, quit func()) {
	var keys [16]byte
	for term.IsTerminal(int(in.Fd())) {
		count, err := in.Read(keys[:])
		if err != nil || slices.ContainsFunc(keys[:count], func(key byte) bool { return key == 'q' || key == 'Q' }) {
			quit()
			return
		}
	}
}

type answer struct {
	view *live.View
	err  error
}

// poll asks on the side, so that a slow server delays no key. A pending job costs the controller a question, so it is asked less.
func (w *watchedJob) poll(ctx context.Context, view *live.View) <-chan answer {
	answers := make(chan answer)
	go func() {
		for got := (answer{view: view}); ; {
			pause := 2 * time.Second
			if got.err != nil || got.view.Phase == live.Pending {
				pause = 10 * time.Second
			}
			time.Sleep(pause)
			limited, cancel := context.WithTimeout(ctx, 15*time.Second)
			got.view, got.err = w.fetch(limited)
			cancel()
			select {
			case answers <- got:
			case <-ctx.Done():
				return
			}
		}
	}()
	return answers
}

// draw overwrites and does not clear, which would flicker. It keeps out of the last column, where terminals differ.
func draw(out *os.File, view *live.View, footer string) {
	width, height := sizeOf(out)
	page := text.NewPage(width - 1)
	if page.Lines = top.Render(view, width-1, max(height-1, 1)); len(page.Lines) < height-1 {
		page.Gap()
	}
	page.Line(page.Cut(footer, width-1))
	_, _ = out.WriteString("\x1b[H" + strings.Join(document.First(page.Lines, height), "\x1b[K\r\n") + "\x1b[J")
}
