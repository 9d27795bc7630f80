package server

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"commprof/profile"
	"commprof/profile/reason"
	"commprof/store"
)

const (
	// longestSearch bounds what one sacct returns, when the search catches up after an outage.
	longestSearch = time.Hour
	// searchesPerDeadline says how often accounting is searched.
	searchesPerDeadline = 4
)

// silentFinder learns from accounting of the jobs that asked for a profile, and of which no node has said a word.
// It gives each a part that says so, which the merger treats as any other.
type silentFinder struct {
	task
	answering time.Time // since when accounting and the database have answered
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

// search reads each job once, a while after its end. After an outage it moves on only when Slurm has had as long to catch up.
func (f *silentFinder) search(ctx context.Context) error {
	lag := f.settings.Server.Deadline / 2
	from, err := f.db.SearchedBefore(ctx, f.slurm.Cluster)
	if err != nil {
		return err
	} else if from.Unix() == 0 { // no mail is owed for what came before the server
		return f.db.SetSearchedBefore(ctx, f.slurm.Cluster, time.Now())
	}
	if oldest := time.Now().Add(-orphanAge); from.Before(oldest) {
		from = oldest
	}
	for last := time.Now().Add(-lag).Truncate(time.Second); from.Before(last); {
		before := from.Add(min(last.Sub(from), longestSearch))
		if err := f.standInFor(ctx, from, before); err != nil || time.Since(f.answering) < lag {
			return err
		}
		if err := f.db.SetSearchedBefore(ctx, f.slurm.Cluster, before); err != nil {
			return err
		}
		from = before
	}
	return nil
}

func (f *silentFinder) standInFor(ctx context.Context, from, before time.Time) error {
	if _, err := os.Stat(filepath.Join(filepath.Dir(f.settings.Path), "off")); err == nil {
		return nil // the site has switched profiling off
	}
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
	for _, ofID := range runs {
		for _, job := range ofID {
			// Without a step, no node had anything to report.
			if job.Submission.AwaitsMail && !job.Start.IsZero() && len(job.Steps) > 0 && !job.End.Before(from) {
				if err := f.standIn(ctx, job); err != nil {
					return err
				}
			}
		}
	}
	return nil
}

func (f *silentFinder) standIn(ctx context.Context, job profile.Job) error {
	if known, err := f.db.HasRun(ctx, job.Cluster, job.ID, job.Start); known || err != nil {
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
