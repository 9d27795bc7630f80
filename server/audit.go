package server

import (
	"context"
	"errors"
	"os"
	"slices"
	"time"

	"commprof/internal/passwd"
	"commprof/store"
)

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
