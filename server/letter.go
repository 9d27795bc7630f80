package server

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"commprof/analysis"
	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/report/mail"
	"commprof/slurm"
	"commprof/store"
)

// letterWriter decides whether a run that is due gets a mail, and makes it.
type letterWriter struct {
	db       *store.Store
	slurm    slurm.Client
	settings *config.Config
	crashes  *crashCounter
}

type letter struct {
	*mail.Letter
	address string // as the job gave it
	owner   string
}

// write returns a state that is not due if there is to be no mail.
func (w *letterWriter) write(ctx context.Context, run store.Run) (letter, store.MailState, error) {
	records, err := w.db.MailedRecords(ctx, run)
	if err != nil {
		return letter{}, run.Mail, err
	}
	occasion := mail.Occasion{Unasked: run.ByPolicy, JobID: run.JobID, Start: run.Start}
	if run.ByPolicy {
		if state, err := w.policy(ctx, run, records); err != nil || !state.IsDue() {
			return letter{}, state, err
		}
	}
	shown, written := run, letter{address: run.MailTo.String}
	if run.DigestID != 0 {
		if occasion.Array, shown, written.address, err = w.digest(ctx, run, records); err != nil {
			return letter{}, run.Mail, err
		}
	}
	if len(records) == 1 {
		like, err := w.db.LikeRecords(ctx, records[0])
		if err != nil {
			return letter{}, run.Mail, err
		}
		occasion.Earlier = centre.EarlierThan(records[0], like)
	}
	err = w.crashes.around(ctx, run, func(crashes int) (done bool, err error) {
		if crashes > mostCrashes {
			return true, fmt.Errorf("%w: the server has ended %d times while it wrote this mail", errPoison, crashes)
		}
		data, err := w.db.ReadProfile(ctx, shown)
		if err != nil {
			return false, err
		}
		stored, err := decode(ctx, data, profile.Decode)
		if err != nil {
			return false, err
		}
		written.owner = stored.Job.User
		occasion.Array = worthADigest(occasion.Array, len(records), stored.Steps)
		written.Letter, err = contained(ctx, func() (*mail.Letter, error) { return mail.Write(analysis.Of(stored, w.settings.Advice), occasion) })
		return err == nil, err
	})
	return written, run.Mail, err
}

// worthADigest returns nil for a lone task, which gets an ordinary mail. Where only an srun had the option, the others were not meant to report.
func worthADigest(array *centre.Array, runs int, steps []profile.Step) *centre.Array {
	if array == nil {
		return nil
	}
	if !slices.ContainsFunc(steps, func(step profile.Step) bool { return step.WholeJob || step.ByPolicy }) {
		array.Unheard = nil
	}
	if runs == 1 && len(array.Unheard) == 0 {
		return nil
	}
	return array
}

// policy judges a mail that no one asked for.
func (w *letterWriter) policy(ctx context.Context, run store.Run, records []centre.Record) (store.MailState, error) {
	rules := w.settings.Policy
	if rules.Pilot || !centre.IsMaterial(records, w.settings.Advice.LeastRunTime, rules.LeastLostCoreHours) {
		return store.MailUnwanted, nil
	}
	if out, err := w.db.OptedOut(ctx, w.settings.Cluster, run.Owner); err != nil || out {
		return store.MailUnwanted, err
	}
	if sent, err := w.db.UnaskedMails(ctx, w.settings.Cluster, run.Owner); err != nil || sent >= rules.MailsPerDay {
		return store.MailCapped, err
	}
	return run.Mail, nil
}

// digest sums an array up, and picks the task whose report goes with it.
func (w *letterWriter) digest(ctx context.Context, carrier store.Run, records []centre.Record) (_ *centre.Array, shown store.Run, address string, err error) {
	if len(records) == 0 {
		return nil, carrier, carrier.MailTo.String, nil
	}
	key := store.JobKey{JobID: profile.ArrayOf(records[0].DisplayID), UID: carrier.Owner}
	runs, err := w.db.ArrayRuns(ctx, w.settings.Cluster, key)
	if err != nil {
		return nil, carrier, "", err
	}
	tasks, err := w.slurm.Tasks(ctx, []uint32{key.JobID})
	if err != nil {
		return nil, carrier, "", err
	}
	covered := slices.DeleteFunc(slices.Clone(runs), func(run store.Run) bool { return run.DigestID != carrier.ID })
	var unheard []string
	for _, task := range lacking(tasksOf(key, tasks, covered), runs) {
		unheard = append(unheard, task.DisplayID)
	}
	array, shown := centre.ArrayOf(records, unheard), carrier
	for _, run := range covered {
		address = cmp.Or(address, run.MailTo.String)
		if run.JobID == array.Shown.JobID && run.Start == array.Shown.Start {
			shown = run
		}
	}
	return array, shown, address, nil
}
