package server

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/server/api"
	"commprof/store"
	"commprof/test/database"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestAFailedAnalysisCostsOnlyItsFigures(t *testing.T) {
	settings, db := database.Start(t)
	ctx, log := t.Context(), slog.New(slog.DiscardHandler)
	recorder := NewRecorder(settings, db, log)
	recorder.analyse = func(*profile.Profile) *summary.Report { panic("a rule divided by zero") }
	job := profile.Job{Cluster: database.Cluster, ID: 1, CPUs: 36, Start: time.Unix(1000, 0), End: time.Unix(1100, 0)}
	run, err := db.AddRun(ctx, job)
	must(t, err)
	world := &profile.World{Program: "app", Size: 1, Ranks: []profile.Rank{{Finished: true, Run: time.Minute}}}
	m := &finisher{db: db, settings: settings, recorder: recorder, log: log}
	must(t, m.save(ctx, run, &profile.Profile{Job: job, Worlds: []*profile.World{world}}, nil, true))

	stored := func() (record centre.Record) {
		must(t, db.EachRecord(ctx, database.Cluster, job.Start, time.Now(), func(r centre.Record) error { record = r; return nil }))
		return record
	}
	if record := stored(); record.CoreSeconds != 3600 || record.TopFinding != "unknown" || record.MPIJobs != 0 {
		t.Errorf("%+v", record)
	}
	if count, err := NewRecorder(settings, db, log).Rebuild(ctx, job.End); count != 1 || err != nil || stored().Application != "app" {
		t.Errorf("a rebuild gave %d, %v, %+v", count, err, stored())
	}

	must(t, db.SaveResult(ctx, run, store.Result{Profile: []byte("damaged"), Record: stored()}))
	if count, err := recorder.Rebuild(ctx, job.End); count != 1 || err != nil || stored().Jobs != 1 {
		t.Errorf("a damaged profile gave %d, %v, %+v", count, err, stored())
	}
}

func TestTheShareOfAllCoreHours(t *testing.T) {
	settings, db := database.Start(t)
	period := database.Year()
	week := centre.Period{From: period.Before.Add(-7 * centre.Day), Before: period.Before}
	database.Fill(t, db, 70, week)
	asked, perDay, failure := 0, 3600e6, errors.New("sacct: slurmdbd is away")
	summarise := func() *centre.Summary {
		all := newUsage(t.Context(), db, database.Cluster, func(context.Context, time.Time, time.Time) (float64, error) {
			asked++
			return perDay, failure
		})
		defer func() { // a failure ends the summary before its other readings
			if failure != nil {
				_, _ = all.read(week.Last().Add(-centre.Day)).wait(t.Context())
			}
		}()
		asked = 0
		result, err := newSummariser(settings, db, all, slog.New(slog.DiscardHandler)).summarise(t.Context(), centre.Query{Period: period}, api.Rights{All: true})
		must(t, err)
		return result
	}
	if s := summarise(); s.Total.Jobs != 70 || s.ProfiledShare != nil || s.NotMeasured[len(s.NotMeasured)-1].What != "The share of all core-hours" {
		t.Errorf("without accounting: %+v", s)
	}
	failure = nil
	for _, wantAsked := range []int{7, 2} { // only today and yesterday can still change
		if s := summarise(); asked != wantAsked || *s.AllCoreHours != 7e6 || *s.ProfiledShare != s.Total.CoreHours/7e6 || !s.AllFrom.Equal(week.From) {
			t.Errorf("%d days were asked for, want %d: %+v", asked, wantAsked, s)
		}
	}
}

func TestASlowSacctIsAskedOnceAndHoldsNobodyUp(t *testing.T) {
	settings, db := database.Start(t)
	today := centre.Period{From: centre.DayOf(time.Now()), Before: centre.DayOf(time.Now()).Add(centre.Day)}
	database.Fill(t, db, 10, today)
	for _, failure := range []error{nil, errors.New("sacct: slurmdbd is away")} {
		asked, answer := make(chan struct{}, 9), make(chan struct{})
		s := newSummariser(settings, db, newUsage(t.Context(), db, database.Cluster, func(ctx context.Context, _, _ time.Time) (float64, error) {
			asked <- struct{}{}
			<-answer
			time.Sleep(200 * time.Millisecond)
			return 3600e6, errors.Join(failure, ctx.Err())
		}), slog.New(slog.DiscardHandler))
		impatient, giveUp := context.WithCancel(t.Context())
		go func() {
			<-asked
			if len(s.staffTurn) > 0 {
				t.Error("the turn is held while sacct runs")
			}
			giveUp()
		}()
		_, err := s.summarise(impatient, centre.Query{Period: today}, api.Rights{All: true})
		must(t, err)
		close(answer)
		for range 2 {
			result, err := s.summarise(t.Context(), centre.Query{Period: today}, api.Rights{All: true})
			if must(t, err); (result.ProfiledShare != nil) != (failure == nil) || len(asked) > 0 {
				t.Errorf("with the failure %v, the share is %v after %d more calls", failure, result.ProfiledShare, len(asked))
			}
		}
	}
}
