package server

import (
	"cmp"
	"context"
	"errors"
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

	unanalysed bool // it says only that the report could not be made
}

// compose returns a state that is not due if there is to be no mail.
func (s *sender) compose(ctx context.Context, run store.Run) (draft, store.MailState, error) {
	records, err := s.db.MailedRecords(ctx, run)
	if err != nil {
		return draft{}, run.Mail, err
	}
	occasion := mail.Occasion{Unasked: run.ByPolicy, JobID: run.JobID, Start: run.Start, Notice: run.Unheard}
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
	if written.unanalysed = run.Unanalysed || shown.Unanalysed; !written.unanalysed {
		err = s.crashes.around(ctx, run, func(int) (done bool, err error) {
			written.content, written.owner, err = s.write(ctx, shown, len(records), occasion)
			return err == nil, err
		})
		if written.unanalysed = errors.Is(err, contain.ErrPermanent); written.unanalysed {
			s.log.Error("cannot make a job's report; its mail will say so", "job", shown.JobID, "error", err)
		}
	}
	if written.unanalysed && len(records) > 0 {
		job := profile.Job{Cluster: s.settings.Cluster, ID: shown.JobID, DisplayID: shown.DisplayID}
		if job.Name, _, err = s.db.NameAndState(ctx, shown); err == nil {
			written.owner = records[0].User
			written.content, err = mail.WriteFailure(job, occasion)
		}
	}
	return written, run.Mail, err
}

func (s *sender) write(ctx context.Context, shown store.Run, runs int, occasion mail.Occasion) (_ *mail.Letter, owner string, _ error) {
	data, err := s.db.ReadProfile(ctx, shown)
	if err != nil {
		return nil, "", err
	}
	stored, err := contain.Decode(ctx, data, profile.Decode)
	if err != nil {
		return nil, "", err
	}
	if shown.Unheard && !isUnheard(stored) {
		return nil, "", errors.New("its data came while the notice was written")
	}
	occasion.Array = worthADigest(occasion.Array, runs, stored.Steps)
	letter, err := contain.Run(ctx, func() (*mail.Letter, error) { return mail.Write(s.analyse(stored, s.settings.Advice), occasion) })
	return letter, stored.Job.User, err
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
	if heard := keysOf(covered, func(run store.Run) bool { return !run.Unheard }); !carrier.Unheard {
		records = slices.DeleteFunc(slices.Clone(records), func(r centre.Record) bool { return !heard[runKey{r.JobID, r.Start}] })
	}
	array, shown := centre.ArrayOf(records, unheard), carrier
	if carrier.Unheard { // every task is silent, so none stands out for that
		array.Outliers = slices.DeleteFunc(array.Outliers, func(task centre.Outlier) bool { return task.Oddity == centre.Incomplete })
	}
	for _, run := range covered {
		address = cmp.Or(address, run.MailTo.String)
		if run.JobID == array.Shown.JobID && run.Start == array.Shown.Start {
			shown = run
		}
	}
	return array, shown, address, nil
}
