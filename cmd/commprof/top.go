package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"commprof/analysis/live"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/report"
	"commprof/report/view/top"
	"commprof/server/api"
	"commprof/slurm"
)

func topCommand(load loadConfig) *cobra.Command {
	var out output
	var once bool
	command := &cobra.Command{
		Use:   "top JOBID",
		Short: "Watch a running job: where its ranks are now, and whether it hangs",
		Example: `  commprof top 1234
  commprof top 1234 --once
  commprof top 1234 --format json | jq .hung`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) != 1 || !api.IsJobID(arguments[0]) {
				return errors.New("give one job id, as in: commprof top 1234")
			}
			settings, err := load()
			if err != nil {
				return err
			}
			watched := &watchedJob{settings: settings, id: arguments[0], uid: uint32(os.Getuid())}
			view, err := watched.fetch(command.Context())
			if err != nil {
				return err
			}
			width := 100
			if term.IsTerminal(int(os.Stdout.Fd())) {
				if !once && out.format != report.JSON && os.Getenv("TERM") != "dumb" && view.Phase != live.Ended && view.Phase != live.Off {
					if view, err = top.Watch(command.Context(), os.Stdin, os.Stdout, view, watched.fetch, isNoRun); err != nil {
						return err
					}
				}
				width, _ = top.Size(os.Stdout)
			}
			return out.printText(command, view, strings.Join(top.Render(view, width, 0), "\n")+"\n")
		},
	}
	command.Flags().BoolVar(&once, "once", false, "print once and end, as when the output is not a terminal")
	out.addFormat(command)
	return command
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
		return nil, api.NoRunError{Cause: fmt.Errorf("job %s is an array, now running %s. Name one task, as in: commprof top %s", w.id, named, queued.Tasks[0])}
	case queued.State == "PENDING":
		view, w.wasPending = live.Blank(job, live.Pending), true
		view.Reason = queued.Reason
		return view, nil
	case queued.IsRunning() && awaited && (err == nil || isNoRun(err)) && (queued.Elapsed < longestWithoutWord || queued.State == "CONFIGURING"):
		view = live.Blank(job, live.NoWord)
		view.Seconds = queued.Elapsed.Seconds()
		return view, nil
	default:
		return view, err
	}
}

func isNoRun(err error) bool { return errors.As(err, &api.NoRunError{}) }
