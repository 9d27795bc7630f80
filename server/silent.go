package server

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"time"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/store"
)

const (
	// longestSearch bounds what one sacct returns, when the search catches up after an outage.
	longestSearch = time.Hour
	// searchesPerDeadline says how often accounting is searched.
	searchesPerDeadline = 4
	// longestSettling bounds how long a look waits after an outage.
	longestSettling = 10 * time.Minute
)

// silentFinder learns from accounting of the jobs that asked for a profile, and of which no node has said a word.
// It gives each a part that says so, which the merger treats as any other.
type silentFinder struct {
	task
	switches
	answering time.Time // since when accounting and the database have answered
}

// lags are how long after its end a job is looked for. One look would not do: a record can wait in the controller's queue
// while sacct answers, the controller's clock can be behind, and a job that is cancelled while suspended ends at its suspension.
func lags() []time.Duration {
	return []time.Duration{0, 2 * time.Minute, 10 * time.Minute, time.Hour, centre.Day, 7 * centre.Day}
}

func (f *silentFinder) round(ctx context.Context) error {
	if f.answering.IsZero() {
		f.answering = time.Now()
	}
	err := f.search(ctx)
	if err != nil {
		f.answering = time.Time{}
	}
	return err
}

func (f *silentFinder) search(ctx context.Context) error {
	if err := f.readSwitches(ctx); err != nil {
		return err
	}
	for look, lag := range lags() {
		if err := f.advance(ctx, look, max(lag, f.settings.Server.Deadline/2)); err != nil {
			return err
		}
	}
	return nil
}

// advance has one look read the jobs that have ended since its last reading, up to its lag.
func (f *silentFinder) advance(ctx context.Context, look int, lag time.Duration) error {
	from, err := f.db.SearchedBefore(ctx, f.slurm.Cluster, look)
	switch {
	case err != nil:
		return err
	case from.Unix() == 0: // no mail is owed for what came before the server
		return f.db.SetSearchedBefore(ctx, f.slurm.Cluster, look, time.Now())
	case time.Since(f.answering) < min(lag, longestSettling): // after an outage, Slurm and the collectors must catch up first
		return nil
	}
	if oldest := time.Now().Add(-orphanAge - lag); from.Before(oldest) {
		from = oldest
	}
	shortest := min(lag/4, longestSearch) // the later the look, the rarer its calls
	for last := time.Now().Add(-lag).Truncate(time.Second); last.Sub(from) > shortest; {
		before := from.Add(min(last.Sub(from), longestSearch))
		if err := f.standInFor(ctx, from, before); err != nil {
			return err
		}
		if err := f.db.SetSearchedBefore(ctx, f.slurm.Cluster, look, before); err != nil {
			return err
		}
		from = before
	}
	return nil
}

func (f *silentFinder) standInFor(ctx context.Context, from, before time.Time) error {
	ended, err := f.slurm.AwaitingMail(ctx, from, before)
	if err != nil {
		return err
	}
	var unknown []uint32
	for _, run := range ended {
		if known, err := f.db.HasRun(ctx, f.slurm.Cluster, run.ID, run.Start); err != nil {
			return err
		} else if !known {
			unknown = append(unknown, run.ID)
		}
	}
	slices.Sort(unknown)
	runs, err := f.slurm.Runs(ctx, slices.Compact(unknown))
	if err != nil {
		return err
	}
	var owed []profile.Job
	for _, ofID := range runs {
		for _, job := range ofID {
			// Without a step, no node had anything to report.
			if job.Submission.AwaitsMail && !job.Start.IsZero() && len(job.Steps) > 0 &&
				!job.End.Before(from) && !job.End.Before(f.forgottenBefore()) {
				owed = append(owed, job)
			}
		}
	}
	if owed, err = f.withoutSwitchedOff(ctx, owed); err != nil {
		return err
	}
	for _, job := range owed {
		if err := f.standIn(ctx, job); err != nil && !errors.Is(err, store.ErrDeleted) {
			return err
		}
	}
	return nil
}

func (f *silentFinder) standIn(ctx context.Context, job profile.Job) error {
	if known, err := f.db.HasRun(ctx, job.Cluster, job.ID, job.Start); known || err != nil {
		return err
	}
	if err := f.db.CheckNotDeleted(ctx, job); err != nil {
		return err
	}
	data, err := (&profile.Profile{Gaps: []profile.Gap{{Reason: reason.NoNodeReported}}}).Encode()
	if err != nil {
		return err
	}
	id := sha256.Sum256(fmt.Appendf(nil, "silent %q %d %d", job.Cluster, job.ID, job.Start.Unix()))
	part := store.Part{ID: fmt.Sprintf("%x", id[:16]), Cluster: job.Cluster, JobID: job.ID, UID: job.UID, At: job.Start.Unix()}
	return f.db.PutPart(ctx, part, data)
}

// dropStandIn takes back the word that no node has reported, if one has.
func dropStandIn(p *profile.Profile) {
	if len(p.Steps) > 0 || len(p.Worlds) > 0 {
		p.Gaps = slices.DeleteFunc(p.Gaps, func(gap profile.Gap) bool { return gap.Reason == reason.NoNodeReported })
	}
}
