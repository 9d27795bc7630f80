package server

import (
	"context"
	"errors"
	"fmt"
	"time"

	"commprof/analysis/centre"
	"commprof/analysis/replay"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/server/contain"
	"commprof/store"
)

// save stores a merged profile with its record, and fills in for silent nodes from their snapshots.
func (m *merger) save(ctx context.Context, run store.Run, merged *profile.Profile, parts []store.Part, analyse bool) error {
	job := merged.Job
	if analyse {
		if err := m.replay(ctx, merged); err != nil {
			return err
		}
	}
	whole := merged
	if len(merged.Unreported()) > 0 {
		snapshots, err := m.db.Snapshots(ctx, job, store.FullSnapshot)
		if err != nil {
			return err
		}
		whole = merged.WithSnapshots(snapshots)
	}
	result, err := contain.Run(ctx, func() (store.Result, error) { return m.encode(run, whole, merged) })
	if err != nil {
		return err
	}
	result.Parts, result.Components, result.ByPolicy, result.Mail = parts, job.Components, isByPolicy(merged.Steps), owedMail(whole)
	result.Name, result.Unheard, result.Unanalysed = job.Name, isUnheard(whole), !analyse
	if analyse {
		result.Record = m.recordOf(ctx, whole)
	} else {
		m.log.Error("storing a job unanalysed, as it keeps ending the server", "job", job.ID)
		result.Record = centre.Bare(job)
	}

	if err := m.store(ctx, run, result); err != nil {
		return err
	}
	m.log.Info("merged", "job", job.ID, "state", job.State, "worlds", len(whole.Worlds), "parts", len(parts))
	m.mailDue.Ring()
	if err := m.db.DropSnapshots(ctx, job, whole.PartialNodes()); err != nil {
		m.log.Warn("cannot delete a job's snapshots; retention will", "job", job.ID, "error", err)
	}
	return nil
}

func (m *merger) store(ctx context.Context, run store.Run, result store.Result) error {
	m.saving.Lock()
	defer m.saving.Unlock()
	err := m.db.SaveResult(ctx, run, result)
	if store.IsBadValue(err) {
		return fmt.Errorf("%w: %w", contain.ErrPermanent, err)
	}
	return err
}

// replay lets a trace that defeats it cost only its own figures. It works on copies, as it may run on after it has been given up.
func (m *merger) replay(ctx context.Context, merged *profile.Profile) error {
	const longestReplay = 5 * time.Minute
	if merged.TraceBytes() == 0 {
		return nil
	}
	copied := &profile.Profile{}
	for _, world := range merged.Worlds {
		copied.Worlds = append(copied.Worlds, new(*world))
	}
	bounded, cancel := context.WithTimeout(ctx, longestReplay)
	defer cancel()
	if _, err := contain.Run(bounded, func() (any, error) { return nil, replay.Annotate(bounded, copied) }); err == nil {
		merged.Worlds = copied.Worlds
	} else if ctx.Err() == nil {
		m.log.Error("cannot replay a job's traces", "job", merged.Job.ID, "error", err)
		merged.Gaps = append(merged.Gaps, profile.Gap{Reason: reason.ReplayGivenUp})
	}
	return ctx.Err()
}

// giveUp sets a run's parts aside, and ends the run with a profile that says so. What it had before stays.
func (m *merger) giveUp(ctx context.Context, run store.Run, job profile.Job, parts []store.Part) error {
	if !run.Stored {
		data, err := (&profile.Profile{Job: job, Gaps: []profile.Gap{{Reason: reason.MergeFailed}}}).Encode()
		if err != nil {
			return err
		}
		result := store.Result{Profile: data, Record: centre.Bare(job), Unanalysed: true, Mail: store.MailUnwanted}
		if job.Submission.AwaitsMail { // its steps cannot tell
			result.Mail = wantedMail(job)
		}
		err = m.store(ctx, run, result)
		if err != nil && !errors.Is(err, contain.ErrPermanent) {
			return err
		}
	}
	return m.db.SetAside(ctx, parts)
}

// encode drops detail until the figures fit. What is left at the last step is kept, whatever its size.
func (m *merger) encode(run store.Run, whole, base *profile.Profile) (result store.Result, err error) {
	budget := profile.Budget{Bytes: m.settings.Retention.JobLimit}
	why := profile.Gap{Reason: reason.OverJobLimit, Bytes: uint64(budget.Bytes)}
	if m.storeFull.Load() && !run.Stored { // what is stored already is never made to pay
		budget, why = profile.Budget{}, profile.Gap{Reason: reason.StoreFull}
	}
	filter := m.filter.For(whole.Job.UID)
	var kept *profile.Profile
	if kept, result.Profile, err = filter.Profile(whole).EncodeWithin(budget, why); err == nil {
		result.Traces, err = kept.EncodeTraces()
	}
	if err == nil && whole != base {
		_, result.Base, err = filter.Profile(base).EncodeWithin(budget, why)
	}
	return result, err
}
