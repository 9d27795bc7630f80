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
	"commprof/server/contain"
	"commprof/slurm"
	"commprof/store"
)

// composer decides whether a run that is due gets a mail, and makes it.
type composer struct {
	db       *store.Store
	slurm    slurm.Client
	settings *config.Config
	crashes  *crashCounter
}

type draft struct {
	content *mail.Letter
	address string // as the job gave it
	owner   string
}

// compose returns a state that is not due if there is to be no mail.
func (c *composer) compose(ctx context.Context, run store.Run) (draft, store.MailState, error) {
	records, err := c.db.MailedRecords(ctx, run)
	if err != nil {
		return draft{}, run.Mail, err
	}
	occasion := mail.Occasion{Unasked: run.ByPolicy, JobID: run.JobID, Start: run.Start}
	if run.ByPolicy {
		if state, err := c.policy(ctx, run, records); err != nil || !state.IsDue() {
			return draft{}, state, err
		}
	}
	shown, written := run, draft{address: run.MailTo.String}
	if run.DigestID != 0 {
		if occasion.Array, shown, written.address, err = c.digest(ctx, run, records); err != nil {
			return draft{}, run.Mail, err
		}
	}
	if len(records) == 1 {
		like, err := c.db.LikeRecords(ctx, records[0])
		if err != nil {
			return draft{}, run.Mail, err
		}
		occasion.Earlier = centre.EarlierThan(records[0], like)
	}
	err = c.crashes.around(ctx, run, func(crashes int) (done bool, err error) {
		if crashes > mostCrashes {
			return true, fmt.Errorf("%w: the server has ended %d times while it wrote this mail", contain.ErrPermanent, crashes)
		}
		data, err := c.db.ReadProfile(ctx, shown)
		if err != nil {
			return false, err
		}
		stored, err := contain.Decode(ctx, data, profile.Decode)
		if err != nil {
			return false, err
		}
		written.owner = stored.Job.User
		occasion.Array = worthADigest(occasion.Array, len(records), stored.Steps)
		written.content, err = contain.Run(ctx, func() (*mail.Letter, error) {
			return mail.Write(analysis.Of(stored, c.settings.Advice), occasion)
		})
		return err == nil, err
	})
	return written, run.Mail, err
}

// worthADigest returns nil for a lone task, which gets an ordinary mail.
// Where only an srun had the option, the others were not meant to report.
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
func (c *composer) policy(ctx context.Context, run store.Run, records []centre.Record) (store.MailState, error) {
	rules := c.settings.Policy
	if rules.Pilot || !centre.IsMaterial(records, c.settings.Advice.LeastRunTime, rules.LeastLostCoreHours) {
		return store.MailUnwanted, nil
	}
	if out, err := c.db.OptedOut(ctx, c.settings.Cluster, run.Owner); err != nil || out {
		return store.MailUnwanted, err
	}
	if sent, err := c.db.UnaskedMails(ctx, c.settings.Cluster, run.Owner); err != nil || sent >= rules.MailsPerDay {
		return store.MailCapped, err
	}
	return run.Mail, nil
}

// digest sums an array up, and picks the task whose report goes with it.
func (c *composer) digest(
	ctx context.Context, carrier store.Run, records []centre.Record,
) (_ *centre.Array, shown store.Run, address string, err error) {
	if len(records) == 0 {
		return nil, carrier, carrier.MailTo.String, nil
	}
	key := store.JobKey{JobID: profile.ArrayOf(records[0].DisplayID), UID: carrier.Owner}
	runs, err := c.db.ArrayRuns(ctx, c.settings.Cluster, key)
	if err != nil {
		return nil, carrier, "", err
	}
	tasks, err := c.slurm.Tasks(ctx, []uint32{key.JobID})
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
