package query

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"commprof/analysis/live"
	"commprof/internal/cache"
	"commprof/internal/config"
	"commprof/internal/seal"
	"commprof/profile"
	"commprof/server/contain"
	"commprof/server/inbox"
	"commprof/slurm"
	"commprof/store"
)

// However many watch a job, Slurm and the database are asked about it no more often than this.
const (
	recordLife    = time.Minute
	stateLife     = 10 * time.Second
	viewLife      = 2 * time.Second
	departureLife = 30 * time.Minute
)

const lookPatience = 30 * time.Second

// runningJobs answers questions about jobs that have not been stored yet. Its caches are by run id.
type runningJobs struct {
	db         *store.Store
	slurm      slurm.Client
	settings   *config.Config
	records    *cache.Cache[uint64, accounting]
	states     *cache.Cache[uint64, slurm.Queued]
	views      *cache.Cache[uint64, *live.View]
	departures *cache.Cache[string, []live.Departed] // by part id
}

func newRunningJobs(settings *config.Config, db *store.Store) *runningJobs {
	return &runningJobs{
		db: db, slurm: slurm.For(settings), settings: settings,
		records: cache.New[uint64, accounting](cache.For(recordLife)),
		states:  cache.New[uint64, slurm.Queued](cache.For(stateLife)),
		views:   cache.New[uint64, *live.View](cache.For(min(viewLife, settings.Collector.LiveInterval/4))),
		departures: cache.New[string, []live.Departed](func(_ time.Duration, err error) time.Duration {
			if err != nil {
				return 0
			}
			return departureLife
		}),
	}
}

// accounting has the runs of each id of a job.
type accounting = map[uint32][]profile.Job

// job returns the run's record, and those around it. Without accounting, the store knows enough for a job of one component.
func (j *runningJobs) job(ctx context.Context, run store.Run) (profile.Job, accounting) {
	runs, _ := j.records.Get(ctx, run.ID, 5*time.Second, func(ctx context.Context) (accounting, error) {
		return j.slurm.Runs(ctx, []uint32{run.JobID})
	})
	for _, job := range runs[run.JobID] {
		if job.Start.Unix() == run.Start {
			return job, runs
		}
	}
	job := profile.Job{
		Cluster: j.slurm.Cluster, ID: run.JobID, DisplayID: run.DisplayID, UID: run.Owner, Account: run.Account,
		State: "RUNNING", Start: time.Unix(run.Start, 0),
	}
	return job, accounting{job.ID: {job}}
}

// profile makes the profile so far. It asks the controller afresh, so that whoever has seen the job end gets no report but the last.
func (j *runningJobs) profile(ctx context.Context, run store.Run) (*profile.Profile, error) {
	job, runs := j.job(ctx, run)
	if !job.End.IsZero() {
		return nil, nil
	}
	if queued, err := j.slurm.Queued(ctx, fmt.Sprint(job.ID)); err == nil && !queued.IsRunning() {
		return nil, nil
	}
	snapshots, err := j.db.Snapshots(ctx, job, store.FullSnapshot)
	if err != nil {
		return nil, err
	}
	parts, err := inbox.Pending(ctx, j.db, job, job.IDs(), runs, inbox.ClockSlack)
	if err != nil {
		return nil, err
	}
	// The merge logs a damaged part once. Here it would be logged at every question.
	merged, err := inbox.New(j.db, slog.New(slog.DiscardHandler), j.settings.Probe.TraceJobLimit).Merge(ctx, run, job, parts)
	if err != nil {
		return nil, err
	}
	soFar := merged.WithSnapshots(snapshots)
	if _, isSampled := profile.Find[profile.Samples](soFar); len(soFar.Worlds) == 0 && !isSampled {
		return nil, nil
	}
	view, err := j.view(ctx, run)
	if err != nil {
		return nil, err
	}
	soFar.AsOf, soFar.Hangs = time.Now(), view.Hangs()
	return soFar, nil
}

func (j *runningJobs) view(ctx context.Context, run store.Run) (*live.View, error) {
	return j.views.Get(ctx, run.ID, lookPatience, func(ctx context.Context) (*live.View, error) { return j.look(ctx, run) })
}

func (j *runningJobs) look(ctx context.Context, run store.Run) (_ *live.View, err error) {
	job, runs := j.job(ctx, run)
	queued, unsure := j.states.Get(ctx, run.ID, lookPatience, func(ctx context.Context) (slurm.Queued, error) {
		return j.slurm.Queued(ctx, fmt.Sprint(job.ID))
	})
	job.State = cmp.Or(queued.State, job.State)
	var pulses []profile.Snapshot
	ended := !job.End.IsZero() || unsure == nil && !queued.IsRunning()
	if !ended {
		if pulses, err = j.db.Snapshots(ctx, job, store.PulseSnapshot); err != nil {
			return nil, err
		}
	}
	settings := live.Settings{Interval: j.settings.Collector.LiveInterval, HungAfter: j.settings.Collector.HungAfter}
	var departed []live.Departed
	if doubts := live.Doubts(pulses, settings); len(doubts) > 0 {
		if departed, err = j.departed(ctx, job, runs, doubts); err != nil {
			return nil, err
		}
	}
	view := live.Of(job, slurm.ExpandHosts(job.Nodes), pulses, departed, settings, time.Now())
	if ended {
		view.Phase = live.Ended
	} else if !j.settings.Collector.Live {
		view.Phase = live.Off
	}
	return view, nil
}

// departed finds the ranks that have ended, in the parts that may settle a doubt. What a large job leaves unread, a later call takes.
func (j *runningJobs) departed(ctx context.Context, job profile.Job, runs accounting, doubts []live.Doubt) (all []live.Departed, _ error) {
	parts, err := inbox.Pending(ctx, j.db, job, job.IDs(), runs, inbox.ClockSlack)
	if err != nil {
		return nil, err
	}
	deadline := time.Now().Add(2 * time.Second)
	for _, part := range slices.Backward(parts) {
		if !slices.ContainsFunc(doubts, func(doubt live.Doubt) bool { return doubt.Concerns(part.Node, time.Unix(part.At, 0)) }) {
			continue
		}
		departed, err := j.departures.Get(ctx, part.ID, lookPatience, func(ctx context.Context) ([]live.Departed, error) {
			if time.Now().After(deadline) {
				return nil, errLater
			}
			data, err := j.db.ReadPart(ctx, part)
			if errors.Is(err, seal.ErrDamaged) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			content, err := contain.Decode(ctx, data, profile.DecodePart)
			if errors.Is(err, contain.ErrPermanent) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			return live.DepartedIn(part.Node, content), nil
		})
		if err != nil && !errors.Is(err, errLater) {
			return nil, err
		}
		all = append(all, departed...)
	}
	return all, nil
}

var errLater = errors.New("there is no time to read this part now")
