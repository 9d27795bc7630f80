package server

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"commprof/internal/passwd"
	"commprof/profile"
	"commprof/server/contain"
	"commprof/server/inbox"
	"commprof/store"
)

// Accounting loses records when slurmdbd or its database dies at the wrong moment, and when the controller's queue for it overflows.
// The controller then stands in while it remembers the job, and after that the job's own parts.

// readings keep a job's parts and stored profiles from being decoded again at each look.
type readings struct {
	parts  map[string]inbox.Heard
	stored map[[2]int64]storedRun // by its id and its size
}

type storedRun struct {
	job    profile.Job
	script *profile.Step
}

func newReadings() readings { return readings{map[string]inbox.Heard{}, map[[2]int64]storedRun{}} }

// advanceMisfit is advance for a job with parts that do not fit accounting's records.
func (m *merger) advanceMisfit(ctx context.Context, job pendingJob, accounting records) error {
	if job.settled {
		m.mending.Lock()
		defer m.mending.Unlock()
	}
	parts, err := m.db.PendingParts(ctx, m.slurm.Cluster, job.JobKey)
	if err != nil || len(parts) == 0 {
		return err
	}
	accounting = maps.Clone(accounting)
	placing := &inbox.Placing{
		Runs: accounting[job.JobID], Oldest: time.Now().Add(-orphanAge), Lateness: job.lateness,
		Hear: func(part store.Part) (inbox.Heard, error) { return m.hear(ctx, job, part) },
	}
	if err := m.addStored(ctx, job, placing); err != nil {
		return err
	}
	if job.settled {
		shown, err := m.slurm.Remembered(ctx, job.JobID)
		if err != nil {
			return err
		}
		isRunning := func(run profile.Job) bool { return !run.Start.IsZero() && run.End.IsZero() }
		placing.IsFinal = !slices.ContainsFunc(shown[job.JobID], isRunning)
		accounting[job.JobID] = placing.Runs
		for id, runs := range shown {
			accounting[id] = inbox.WithRuns(accounting[id], runs...)
		}
		placing.Runs = accounting[job.JobID]
		m.log.Info("a job's parts do not fit accounting's records; going by the controller and the nodes too", "job", job.JobID)
	}
	byRun, err := placing.ByRun(parts)
	if err != nil {
		return err
	}
	for i, run := range placing.Runs {
		if run.Estimated {
			placing.Runs[i].User = cmp.Or(run.User, passwd.Name(ctx, run.UID))
		}
	}
	accounting[job.JobID] = placing.Runs
	return m.finishRuns(ctx, job, byRun, accounting)
}

// addStored is how late parts find a run that accounting does not have, and how a stored run is known to have had its script.
func (m *merger) addStored(ctx context.Context, job pendingJob, placing *inbox.Placing) error {
	runs, err := m.db.LatestRuns(ctx, m.slurm.Cluster, job.JobKey)
	if err != nil {
		return err
	}
	placing.Scripts = map[int64]time.Time{}
	for _, run := range runs {
		key := [2]int64{int64(run.ID), run.ProfileBytes}
		if _, isRead := job.read.stored[key]; !isRead {
			data, err := m.db.ReadProfile(ctx, run)
			if err != nil {
				return err
			}
			stored, err := contain.Decode(ctx, data, profile.Decode)
			if err != nil {
				return err
			}
			job.read.stored[key] = storedRun{stored.Job, inbox.ScriptAmong(stored.Steps)}
		}
		stored := job.read.stored[key]
		if placing.Runs = inbox.WithRuns(placing.Runs, stored.job); stored.script != nil {
			placing.Scripts[run.Start] = stored.script.Start
		}
	}
	return nil
}

func (m *merger) hear(ctx context.Context, job pendingJob, part store.Part) (inbox.Heard, error) {
	if _, isRead := job.read.parts[part.ID]; !isRead {
		heard, err := inbox.New(m.db, m.log, 0).Hear(ctx, part)
		if err != nil {
			return heard, err
		}
		job.read.parts[part.ID] = heard
	}
	return job.read.parts[part.ID], nil
}
