package query

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/profile"
	"commprof/server/contain"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

// These ids have no names, so Slurm is asked about them by number.
const (
	ann = 70001 + iota
	bob
	coordinator
	operator
	staff
	stranger
	unanswered // a coordinator, while slurmdbd is away
)

var sacctmgr = fmt.Sprintf(`#!/bin/sh
case "$*" in *names=%d*) echo 'slurmdbd is away' >&2; exit 1;; esac
echo '%d|None|cafe,below-cafe'
echo '%d|Operator|'
`, unanswered, coordinator, operator)

// centreOfJobs stores these jobs. Job N's profile is "profile N", and it used 2^N core-hours, so a sum tells which jobs are in it.
func centreOfJobs(t *testing.T) (*Service, centre.Period) {
	settings, db := database.Start(t)
	settings.Slurm.BinDir, settings.Centre.StaffUsers = t.TempDir(), []string{fmt.Sprint(staff)}
	rig.Check(t, os.WriteFile(filepath.Join(settings.Slurm.BinDir, "sacctmgr"), []byte(sacctmgr), 0o755))
	today := centre.DayOf(time.Now())
	for _, job := range []profile.Job{
		{ID: 1, UID: ann, Account: "cafe"},
		{ID: 2, UID: bob, Account: "cafe"},
		{ID: 3, UID: bob, Account: "below-cafe"},
		{ID: 4, UID: bob, Account: "café"},
		{ID: 5, UID: bob, Account: "CAFE"}, // the same account, to Slurm
		{ID: 6, UID: coordinator, Account: "bar"},
		{ID: 7, UID: unanswered, Account: "bar"},
		{ID: 8, UID: ann, Account: "cafe", Cluster: "another"},
	} {
		if job.Cluster == "" {
			job.Cluster = settings.Cluster
		}
		job.DisplayID, job.CPUs, job.Start, job.End = fmt.Sprint(job.ID), 1<<job.ID, today.Add(-time.Hour), today
		run, err := db.RunOf(t.Context(), job)
		rig.Check(t, err)
		rig.Check(t, db.SaveResult(t.Context(), run, store.Result{
			Profile: fmt.Append(nil, "profile ", job.ID), Record: centre.Bare(job), Mail: store.MailSent,
		}))
	}
	return New(t.Context(), settings, db, slog.New(slog.DiscardHandler)), centre.Period{From: today, Before: today.Add(centre.Day)}
}

func TestEveryQueryShowsEachCallerTheSameJobs(t *testing.T) {
	service, period := centreOfJobs(t)
	const ids = 9 // the last was never used
	listed := func(c Caller, filters ...centre.JobFilter) (seen []int) {
		for _, filter := range filters {
			filter.Limit = ids
			listing, err := c.Jobs(t.Context(), filter)
			rig.Check(t, err)
			for _, job := range listing.Jobs {
				seen = append(seen, int(job.RawID))
			}
		}
		slices.Sort(seen)
		return slices.Compact(seen)
	}
	found := func(c Caller, read func(*Run) (id string)) (seen []int) {
		_, absent := c.Run(t.Context(), fmt.Sprint(ids), nil)
		for id := 1; id <= ids; id++ {
			run, err := c.Run(t.Context(), fmt.Sprint(id), nil)
			if refusal, _ := errors.AsType[*Refusal](err); err == nil && read(run) == fmt.Sprint(id) {
				seen = append(seen, id)
			} else if refusal == nil || refusal.Kind != NotFound ||
				refusal.Text != strings.Replace(absent.Error(), fmt.Sprint(ids), fmt.Sprint(id), 1) {
				t.Errorf("user %d can tell job %d from one that does not exist: %v", c.uid, id, err)
			}
		}
		return seen
	}
	queries := map[string]func(Caller) []int{
		"all jobs": func(c Caller) []int { return listed(c, centre.JobFilter{All: true}) },
		"jobs by user": func(c Caller) (seen []int) {
			var filters []centre.JobFilter
			for uid := uint32(ann); uid <= unanswered; uid++ {
				filters = append(filters, centre.JobFilter{UID: &uid})
			}
			return listed(c, filters...)
		},
		"jobs by account": func(c Caller) []int {
			var filters []centre.JobFilter
			for _, account := range []string{"cafe", "below-cafe", "café", "CAFE", "bar"} {
				filters = append(filters, centre.JobFilter{Account: account})
			}
			return listed(c, filters...)
		},
		"profile": func(c Caller) []int {
			return found(c, func(run *Run) string {
				var data bytes.Buffer
				rig.Check(t, run.WriteProfile(t.Context(), &data, false))
				return strings.TrimPrefix(data.String(), "profile ")
			})
		},
		"live": func(c Caller) []int {
			return found(c, func(run *Run) string {
				view, err := run.Live(t.Context())
				rig.Check(t, err)
				return view.JobID
			})
		},
		"summary": func(c Caller) (seen []int) {
			summary, err := c.Summary(t.Context(), centre.Query{Period: period, By: centre.ByUser})
			rig.Check(t, err)
			for id := range ids {
				if int(summary.Total.CoreHours)&(1<<id) != 0 {
					seen = append(seen, id)
				}
			}
			return seen
		},
	}
	all := []int{1, 2, 3, 4, 5, 6, 7}
	for uid, want := range map[uint32][]int{
		ann: {1}, bob: {2, 3, 4, 5}, coordinator: {1, 2, 3, 5, 6}, stranger: nil, unanswered: {7}, operator: all, staff: all, 0: all,
	} {
		for name, query := range queries {
			if got := query(service.As(uid)); !slices.Equal(got, want) {
				t.Errorf("%s shows user %d the jobs %v, want %v", name, uid, got, want)
			}
		}
	}
	if own := listed(service.As(coordinator), centre.JobFilter{}); !slices.Equal(own, []int{6}) {
		t.Errorf("without a filter, a coordinator's list has %v", own)
	}
}

func TestAnIDThatCameRoundShowsEachOwnerOnlyTheirRun(t *testing.T) {
	service, period := centreOfJobs(t)
	_, err := service.db.RunOf(t.Context(), profile.Job{Cluster: database.Cluster, ID: 1, DisplayID: "1", UID: bob, Start: period.From})
	rig.Check(t, err)
	for uid, want := range map[uint32]string{ann: "1/1 70001", bob: "1/1 70002", coordinator: "1/1 70001", operator: "2/2 70002"} {
		run, err := service.As(uid).Run(t.Context(), "1", nil)
		if rig.Check(t, err); fmt.Sprintf("%d/%d %d", run.Number, run.Of, run.row.Owner) != want {
			t.Errorf("user %d found %+v, want %s", uid, run, want)
		}
	}
	if run, err := service.As(ann).Run(t.Context(), "1", new(2)); err == nil {
		t.Errorf("its number led to someone else's run: %+v", run)
	}
}

// Root's id is 0, so a zero value must not pass for root.
func TestWhatNoProofHasMadeSeesNothing(t *testing.T) {
	service, period := centreOfJobs(t)
	ctx := t.Context()
	_, err := service.db.RunOf(ctx, profile.Job{Cluster: database.Cluster, ID: 1, DisplayID: "1", UID: 0, Start: period.From})
	rig.Check(t, err)
	runs, _, err := service.db.FindRuns(ctx, store.Sight{}, "1")
	rig.Check(t, err)
	jobs, err := service.db.ListJobs(ctx, store.Sight{}, centre.JobFilter{Limit: 9})
	if rig.Check(t, err); len(runs)+len(jobs) > 0 {
		t.Errorf("an empty sight has %+v and %+v", runs, jobs)
	}
	for name, ask := range map[string]func() error{
		"jobs":  func() error { _, err := (Caller{}).Jobs(ctx, centre.JobFilter{All: true, Limit: 9}); return err },
		"a run": func() error { _, err := (Caller{}).Run(ctx, "1", nil); return err },
		"summary": func() error {
			_, err := (Caller{}).Summary(ctx, centre.Query{Period: period, By: centre.ByUser})
			return err
		},
		"profile": func() error { return new(Run).WriteProfile(ctx, io.Discard, false) },
	} {
		// It has no service, so today it panics, which ends only its request.
		if _, err := contain.Run(ctx, func() (any, error) { return nil, ask() }); err == nil {
			t.Errorf("a zero value was given %s", name)
		}
	}
}

func TestAMailChoiceIsOnlyTheCallers(t *testing.T) {
	service, _ := centreOfJobs(t)
	rig.Check(t, service.As(ann).ChooseUnaskedMail(t.Context(), false))
	for uid, want := range map[uint32]bool{ann: false, bob: true, 0: true} {
		if got, err := service.As(uid).WantsUnaskedMail(t.Context()); got != want || err != nil {
			t.Errorf("user %d: %v, %v", uid, got, err)
		}
	}
}
