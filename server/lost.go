package server

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"os"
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

// audit notes which of the quiet jobs accounting has been given all of: they are not running, and the controller has nothing left to send.
func (m *merger) audit(ctx context.Context, pending []store.PendingJob) error {
	pause := m.settings.Server.Deadline / 2
	if time.Since(m.audited) < pause || !slices.ContainsFunc(pending, func(job store.PendingJob) bool { return job.Idle >= pause }) {
		return nil
	}
	defer func() { m.audited = time.Now() }()
	running, err := m.slurm.Running(ctx)
	if err != nil {
		return err
	}
	var over []*watch
	for _, job := range pending {
		if w := m.watched[job.JobKey]; running[job.JobID] {
			w.settles = time.Time{}
		} else if w.settles.IsZero() && job.Idle >= pause {
			over = append(over, w)
		}
	}
	if len(over) == 0 {
		return nil
	}
	if backlog, err := m.slurm.Backlog(ctx); err != nil || backlog > 0 {
		return err
	}
	if err := m.checkSight(ctx); err != nil {
		return err
	}
	for _, w := range over {
		w.settles = time.Now().Add(pause / 2) // slurmdbd may commit late
	}
	return nil
}

// checkSight fails for a fault that an administrator can mend, after which accounting shows all that has waited.
func (m *merger) checkSight(ctx context.Context) error {
	controller, err := m.slurm.Settings(ctx)
	if err != nil {
		return err
	}
	accounting, err := m.slurm.AccountingSettings(ctx)
	if err != nil {
		return err
	}
	hidden, err := m.slurm.HidesJobsFrom(ctx, passwd.Name(ctx, uint32(os.Getuid())), controller, accounting)
	if hidden {
		return errors.New("PrivateData hides users' jobs from this account")
	}
	return err
}

// advanceLost is advance for a job that accounting will say no more of, and whose parts do not fit what it has said.
func (m *merger) advanceLost(ctx context.Context, job pendingJob, accounting records) error {
	m.mending.Lock()
	defer m.mending.Unlock()
	parts, err := m.db.PendingParts(ctx, m.slurm.Cluster, job.JobKey)
	if err != nil || len(parts) == 0 {
		return err
	}
	if accounting, err = m.withRemembered(ctx, job.JobKey, accounting); accounting == nil {
		return err
	}
	if accounting[job.JobID], err = m.withEstimates(ctx, job, parts, accounting[job.JobID]); err != nil {
		return err
	}
	m.log.Info("a job's parts do not fit accounting's records; going by the controller and the nodes too", "job", job.JobID)
	return m.finishRuns(ctx, job, parts, accounting)
}

// hasExtraScript reports whether parts that seem to be of one run are of two, of which accounting lacks one so far.
func (m *merger) hasExtraScript(ctx context.Context, job pendingJob, parts []store.Part, runs []profile.Job) (bool, error) {
	for at, matched := range inbox.ByRun(parts, runs, job.lateness) {
		if at >= 0 && !runs[at].End.IsZero() && !inbox.AllWithin(matched, runs[at]) {
			if stints, err := m.stintsOf(ctx, job, matched); err != nil || len(stints) > 1 {
				return true, err
			}
		}
	}
	return false, nil
}

// withRemembered adds to accounting's records those of the controller and of the store. It returns none if the job runs again.
func (m *merger) withRemembered(ctx context.Context, job store.JobKey, accounting records) (records, error) {
	shown, err := m.slurm.Remembered(ctx, job.JobID)
	if err != nil || slices.ContainsFunc(shown[job.JobID], func(run profile.Job) bool { return !run.Start.IsZero() && run.End.IsZero() }) {
		return nil, err
	}
	stored, err := m.storedRuns(ctx, job)
	if err != nil {
		return nil, err
	}
	accounting = maps.Clone(accounting)
	accounting[job.JobID] = withRuns(accounting[job.JobID], stored...)
	for id, runs := range shown {
		accounting[id] = withRuns(accounting[id], runs...)
	}
	return accounting, nil
}

// withEstimates adds the runs and the ends that only the parts tell of. A part that joins a run is given that run's date.
func (m *merger) withEstimates(ctx context.Context, job pendingJob, parts []store.Part, known []profile.Job) ([]profile.Job, error) {
	runs, byRun := known, inbox.ByRun(parts, known, job.lateness)
	for _, at := range slices.Backward(slices.Sorted(maps.Keys(byRun))) {
		stints, err := m.stintsOf(ctx, job, byRun[at])
		if err != nil {
			return nil, err
		}
		own := -1
		if at >= 0 {
			own = nearest(stints, known[at].Start)
		}
		for i, stint := range slices.Backward(stints) {
			switch joined := stint.Joins(runs); {
			case i == own:
				runs = withRuns(runs, stint.Ending(known[at], runs)) // which keeps an end that is known
			case joined >= 0:
				redate(parts, stint, runs[joined].Start)
			case time.Since(stint.Start()) < orphanAge && !inbox.IsAnothers(stint[0].Part, runs):
				run := stint.Estimate(runs)
				run.User = cmp.Or(run.User, passwd.Name(ctx, run.UID))
				runs = withRuns(runs, run)
			}
		}
	}
	return runs, nil
}

func nearest(stints []inbox.Stint, start time.Time) (best int) {
	for i, stint := range stints {
		if stint.Start().Sub(start).Abs() < stints[best].Start().Sub(start).Abs() {
			best = i
		}
	}
	return best
}

func redate(parts []store.Part, stint inbox.Stint, to time.Time) {
	ids := map[string]bool{}
	for _, heard := range stint {
		ids[heard.ID] = true
	}
	for i := range parts {
		if ids[parts[i].ID] {
			parts[i].At = to.Unix()
		}
	}
}

// withRuns adds runs to a job's, or ends one of them with its twin's end.
func withRuns(runs []profile.Job, more ...profile.Job) []profile.Job {
	runs = slices.Clone(runs)
	for _, run := range more {
		twin := slices.IndexFunc(runs, func(other profile.Job) bool { return other.UID == run.UID && other.Start.Equal(run.Start) })
		if twin < 0 {
			for _, other := range runs {
				if other.UID == run.UID { // a record from before the start may have the address
					run.Submission = cmp.Or(run.Submission, other.Submission)
				}
			}
			runs = append(runs, run)
		} else if open := &runs[twin]; open.End.IsZero() && !run.End.IsZero() {
			open.State, open.ExitCode, open.Suspended, open.Estimated = run.State, run.ExitCode, run.Suspended, run.Estimated
			if open.EndAt(run.End); run.Estimated {
				open.Steps = run.Steps
			}
		}
	}
	never := time.Now().AddDate(1, 0, 0)
	slices.SortStableFunc(runs, func(a, b profile.Job) int { return cmp.Or(a.Start, never).Compare(cmp.Or(b.Start, never)) })
	return runs
}

// storedRuns is how late parts find a run that accounting does not have.
func (m *merger) storedRuns(ctx context.Context, job store.JobKey) (jobs []profile.Job, _ error) {
	runs, err := m.db.LatestRuns(ctx, m.slurm.Cluster, job)
	if err != nil {
		return nil, err
	}
	for _, run := range runs {
		data, err := m.db.ReadProfile(ctx, run)
		if err != nil {
			return nil, err
		}
		stored, err := contain.Decode(ctx, data, profile.Decode)
		if err != nil {
			return nil, err
		}
		jobs = append(jobs, stored.Job)
	}
	return jobs, nil
}

// stintsOf reads each part once, however often its job is looked at.
func (m *merger) stintsOf(ctx context.Context, job pendingJob, parts []store.Part) ([]inbox.Stint, error) {
	all := make([]inbox.Heard, len(parts))
	for i, part := range parts {
		if _, isKnown := job.heard[part.ID]; !isKnown {
			heard, err := inbox.New(m.db, m.log, 0).Hear(ctx, part)
			if err != nil {
				return nil, err
			}
			job.heard[part.ID] = heard
		}
		all[i] = job.heard[part.ID]
	}
	return inbox.ByScript(all), nil
}
