package server

import (
	"context"
	"errors"
	"io/fs"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/server/contain"
	"commprof/store"
)

// fillingLedgers returns a round. Together the rounds go once through the records of earlier releases, and a restart goes on from there.
func (t task) fillingLedgers() func(context.Context) error {
	total, done := 0, false
	return func(ctx context.Context) (err error) {
		if done {
			return nil
		}
		var count int
		count, done, err = t.db.FillLedgers(ctx, t.settings.Cluster, t.ledgerOf)
		if total += count; done && total > 0 {
			t.log.Info("divided the core time of earlier jobs", "jobs", total)
		}
		return err
	}
}

// ledgerOf is empty for a profile that this server will never read, so that one job holds up no other.
func (t task) ledgerOf(ctx context.Context, run store.Run) (found centre.Ledger, err error) {
	data, err := t.db.ReadProfile(ctx, run)
	if err == nil && len(data) > 0 { // or retention has just dropped it
		var stored *profile.Profile
		if stored, err = contain.Decode(ctx, data, profile.Decode); err == nil {
			found, err = contain.Run(ctx, func() (centre.Ledger, error) {
				return centre.LedgerOf(t.analyse(stored, t.settings.Advice).Time), nil
			})
		}
	}
	_, isOfArchive := errors.AsType[*fs.PathError](err)
	if isOfArchive || errors.Is(err, contain.ErrPermanent) || errors.Is(err, profile.ErrNewer) {
		t.log.Warn("cannot read an earlier job's profile; summaries will estimate its ledger", "job", run.JobID, "error", err)
		return centre.Ledger{}, nil
	}
	return found, err
}
