package server

import (
	"cmp"
	"context"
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
	m.audited = time.Now()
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
	if hidden, err := m.jobsAreHidden(ctx); err != nil || hidden {
		return err
	}
	for _, w := range over {
		w.settles = time.Now().Add(pause / 2) // slurmdbd may commit late
	}
	return nil
}

// jobsAreHidden is a fault that an administrator can mend, after which accounting shows all that has waited.
func (m *merger) jobsAreHidden(ctx context.Context) (bool, error) {
	controller, err := m.slurm.Settings(ctx)
	if err != nil {
		return false, err
	}
	accounting, err := m.slurm.AccountingSettings(ctx)
	return m.slurm.HidesJobsFrom(ctx, passwd.Name(ctx, uint32(os.Getuid())), controller, accounting), err
}

// mend adds to accounting's records what they lack of a job's runs.
func (m *merger) mend(ctx context.Context, job pendingJob, parts []store.Part, accounting records) (records, error) {
	accounting, lateness := maps.Clone(accounting), job.lateness
	isLost := job.settled && slices.ContainsFunc(parts, func(part store.Part) bool {
		at := inbox.RunOf(part, accounting[job.JobID], lateness)
		return at < 0 || accounting[job.JobID][at].End.IsZero()
	})
	if isLost {
		shown, err := m.slurm.Remembered(ctx, job.JobID)
		if err != nil || slices.ContainsFunc(shown[job.JobID], func(run profile.Job) bool { return !run.Start.IsZero() && run.End.IsZero() }) {
			return accounting, err
		}
		stored, err := m.storedRuns(ctx, job.JobKey)
		if err != nil {
			return nil, err
		}
		accounting[job.JobID] = withRuns(accounting[job.JobID], stored...)
		for id, runs := range shown {
			accounting[id] = withRuns(accounting[id], runs...)
		}
	}

	runs := accounting[job.JobID]
	for at, matched := range inbox.ByRun(parts, runs, lateness) {
		if hasEnd := at >= 0 && !runs[at].End.IsZero(); hasEnd && inbox.AllWithin(matched, runs[at]) || !hasEnd && !isLost {
			continue
		}
		heard, err := m.hear(ctx, matched, job.heard)
		if err != nil {
			return nil, err
		}
		accounting[job.JobID] = withRuns(accounting[job.JobID], m.estimate(ctx, inbox.ByScript(heard), runs, at)...)
	}
	return accounting, nil
}

// estimate describes the runs that some parts are of, except what is known of the one that they were matched with, if any.
func (m *merger) estimate(ctx context.Context, scripts [][]inbox.Heard, runs []profile.Job, matched int) (estimated []profile.Job) {
	var own []inbox.Heard
	if matched >= 0 {
		distance := func(script []inbox.Heard) time.Duration {
			return runs[matched].Start.Sub(time.Unix(script[0].At, 0)).Abs()
		}
		own = slices.MinFunc(scripts, func(a, b []inbox.Heard) int { return cmp.Compare(distance(a), distance(b)) })
	}
	for _, script := range slices.Backward(scripts) {
		others, first := slices.Concat(runs, estimated), script[0].Part
		if own != nil && first == own[0].Part {
			if run := runs[matched]; run.End.IsZero() {
				inbox.EstimateEnd(&run, script, others)
				estimated = append(estimated, run)
			}
		} else if time.Since(time.Unix(first.At, 0)) < orphanAge && !inbox.IsAnothers(first, runs) {
			run := inbox.Estimate(script, others)
			run.User = cmp.Or(run.User, passwd.Name(ctx, run.UID))
			estimated = append(estimated, run)
		}
	}
	return estimated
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
			open.EndAt(run.End)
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

// hear reads each part once, however often its job is looked at.
func (m *merger) hear(ctx context.Context, parts []store.Part, known map[string][]profile.Step) (heard []inbox.Heard, err error) {
	for _, part := range parts {
		steps, isKnown := known[part.ID]
		if !isKnown {
			if steps, err = inbox.New(m.db, m.log, 0).Steps(ctx, []store.Part{part}); err != nil {
				return nil, err
			}
			known[part.ID] = steps
		}
		heard = append(heard, inbox.Heard{Part: part, Steps: steps})
	}
	return heard, nil
}
