// Package watch follows a running job, for commprof top.
package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"golang.org/x/term"

	"commprof/analysis/live"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/server/api"
	"commprof/slurm"
)

// Job returns a view, and the width to print it in. On a terminal it first redraws the view until the job ends, unless once is set.
func Job(ctx context.Context, settings *config.Config, id string, once bool) (view *live.View, width int, err error) {
	const fileWidth = 100
	job := &watchedJob{settings: settings, id: id, uid: uint32(os.Getuid())}
	if view, err = job.fetch(ctx); err != nil || !term.IsTerminal(int(os.Stdout.Fd())) {
		return view, fileWidth, err
	}
	if !once && os.Getenv("TERM") != "dumb" && view.Phase != live.Ended && view.Phase != live.Off {
		view, err = job.redraw(ctx, os.Stdin, os.Stdout, view)
	}
	width, _ = sizeOf(os.Stdout)
	return view, width, err
}

// longestWithoutWord is how long a running job may be unknown to the server before it is taken not to be profiled.
const longestWithoutWord = 2 * time.Minute

type watchedJob struct {
	settings   *config.Config
	id         string
	uid        uint32 // of who watches
	wasPending bool
}

// fetch asks Slurm, with the user's own rights, about a job that the server knows nothing of yet.
func (w *watchedJob) fetch(ctx context.Context) (*live.View, error) {
	view, err := api.FetchLive(ctx, w.settings, w.id)
	if err == nil && view.Phase != live.Ended {
		return view, nil
	}
	queued, unsure := slurm.For(w.settings).Queued(ctx, w.id)
	if unsure != nil && w.wasPending {
		return nil, unsure // it may be pending still
	}
	return w.reconcile(view, err, queued)
}

// reconcile prefers Slurm's word to the server's, which may be of the run before a requeue.
func (w *watchedJob) reconcile(view *live.View, err error, queued slurm.Queued) (*live.View, error) {
	const mostNamed = 10
	job := profile.Job{DisplayID: w.id, State: queued.State}
	// Of someone else's job, the server may be saying only that it is not the user's to see.
	awaited := w.wasPending || w.uid == queued.UID || w.uid == 0
	switch {
	case len(queued.Tasks) > 0:
		named := strings.Join(queued.Tasks[:min(len(queued.Tasks), mostNamed)], ", ")
		if rest := len(queued.Tasks) - mostNamed; rest > 0 {
			named += fmt.Sprintf(" and %d more", rest)
		}
		return nil, api.NoRunError{
			Cause: fmt.Errorf("job %s is an array, now running %s. Name one task, as in: commprof top %s", w.id, named, queued.Tasks[0]),
		}
	case queued.State == "PENDING":
		view, w.wasPending = live.Blank(job, live.Pending), true
		view.Reason = queued.Reason
		return view, nil
	case queued.IsRunning() && awaited && (err == nil || isNoRun(err)) &&
		(queued.Elapsed < longestWithoutWord || queued.State == "CONFIGURING"):
		view = live.Blank(job, live.NoWord)
		view.Seconds = queued.Elapsed.Seconds()
		return view, nil
	default:
		return view, err
	}
}

func isNoRun(err error) bool { return errors.As(err, &api.NoRunError{}) }
