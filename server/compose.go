package server

import (
	"cmp"
	"context"
	"slices"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/report/mail"
	"commprof/server/contain"
	"commprof/store"
)

type draft struct {
	content *mail.Letter
	address string // as the job gave it
	owner   string
}

// compose returns a state that is not due if there is to be no mail.
func (s *sender) compose(ctx context.Context, run store.Run) (draft, store.MailState, error) {
	records, err := s.db.MailedRecords(ctx, run)
	if err != nil {
		return draft{}, run.Mail, err
	}
	occasion := mail.Occasion{Unasked: run.ByPolicy, JobID: run.JobID, Start: run.Start}
	if run.ByPolicy {
		if state, err := s.policy(ctx, run, records); err != nil || !state.IsDue() {
			return draft{}, state, err
		}
	}
	shown, written := run, draft{address: run.MailTo.String}
	if run.DigestID != 0 {
		if occasion.Array, shown, written.address, err = s.digest(ctx, run, records); err != nil {
			return draft{}, run.Mail, err
		}
	}
	if len(records) == 1 {
		like, err := s.db.LikeRecords(ctx, records[0])
		if err != nil {
			return draft{}, run.Mail, err
		}
		occasion.Earlier = centre.EarlierThan(records[0], like)
	}
	err = s.crashes.around(ctx, run, func(int) (done bool, err error) {
		data, err := s.db.ReadProfile(ctx, shown)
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
			return mail.Write(s.analyse(stored, s.settings.Advice), occasion)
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
func (s *sender) policy(ctx context.Context, run store.Run, records []centre.Record) (store.MailState, error) {
	rules := s.settings.Policy
	if rules.Pilot || !centre.IsMaterial(records, s.settings.Advice.LeastRunTime, rules.LeastLostCoreHours) {
		return store.MailUnwanted, nil
	}
	if out, err := s.db.OptedOut(ctx, s.settings.Cluster, run.Owner); err != nil || out {
		return store.MailUnwanted, err
	}
	if sent, err := s.db.UnaskedMails(ctx, s.settings.Cluster, run.Owner); err != nil || sent >= rules.MailsPerDay {
		return store.MailCapped, err
	}
	return run.Mail, nil
}

// digest sums an array up, and picks the task whose report goes with it.
func (s *sender) digest(
	ctx context.Context, carrier store.Run, records []centre.Record,
) (_ *centre.Array, shown store.Run, address string, err error) {
	if len(records) == 0 {
		return nil, carrier, carrier.MailTo.String, nil
	}
	key := store.JobKey{JobID: profile.ArrayOf(records[0].DisplayID), UID: carrier.Owner}
	runs, err := s.db.ArrayRuns(ctx, s.settings.Cluster, key)
	if err != nil {
		return nil, carrier, "", err
	}
	tasks, err := s.slurm.Tasks(ctx, []uint32{key.JobID})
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
