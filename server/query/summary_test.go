package query

import (
	"context"
	"errors"
	"log/slog"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
)

func rootWithUsage(t *testing.T, settings *config.Config, db *store.Store, ask askUsage) Caller {
	service := New(t.Context(), settings, db, slog.New(slog.DiscardHandler))
	service.usage.ask = ask
	return service.As(0)
}

func TestTheShareOfAllCoreHours(t *testing.T) {
	settings, db := database.Start(t)
	period := database.Year()
	week := centre.Period{From: period.Before.Add(-7 * centre.Day), Before: period.Before}
	database.Fill(t, db, 70, week)
	asked, perDay, failure := 0, 3600e6, errors.New("sacct: slurmdbd is away")
	summarise := func() *centre.Summary {
		root := rootWithUsage(t, settings, db, func(context.Context, time.Time, time.Time) (float64, error) {
			asked++
			return perDay, failure
		})
		defer func() { // a failure ends the summary before its other readings
			if failure != nil {
				_, _ = root.service.usage.read(week.Last().Add(-centre.Day)).Wait(t.Context())
			}
		}()
		asked = 0
		result, err := root.Summary(t.Context(), centre.Query{Period: period, By: centre.ByUser})
		rig.Check(t, err)
		return result
	}
	s := summarise()
	if s.Total.Jobs != 70 || s.ProfiledShare != nil || s.NotMeasured[len(s.NotMeasured)-1].What != "The share of all core-hours" {
		t.Errorf("without accounting: %+v", s)
	}
	failure = nil
	for _, wantAsked := range []int{7, 2} { // only today and yesterday can still change
		s := summarise()
		if asked != wantAsked || *s.AllCoreHours != 7e6 || *s.ProfiledShare != s.Total.CoreHours/7e6 || !s.AllFrom.Equal(week.From) {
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
		root := rootWithUsage(t, settings, db, func(ctx context.Context, _, _ time.Time) (float64, error) {
			asked <- struct{}{}
			<-answer
			time.Sleep(200 * time.Millisecond)
			return 3600e6, errors.Join(failure, ctx.Err())
		})
		impatient, giveUp := context.WithCancel(t.Context())
		go func() {
			<-asked
			// Another summary gets its turn, and waits for no sacct as it has no jobs.
			empty := centre.Period{From: time.Unix(0, 0), Before: time.Unix(86400, 0)}
			if _, err := root.Summary(impatient, centre.Query{Period: empty, By: centre.ByUser}); err != nil {
				t.Error("the turn is held while sacct runs:", err)
			}
			giveUp()
		}()
		_, err := root.Summary(impatient, centre.Query{Period: today, By: centre.ByUser})
		rig.Check(t, err)
		close(answer)
		for range 2 {
			result, err := root.Summary(t.Context(), centre.Query{Period: today, By: centre.ByUser})
			if rig.Check(t, err); (result.ProfiledShare != nil) != (failure == nil) || len(asked) > 0 {
				t.Errorf("with the failure %v, the share is %v after %d more calls", failure, result.ProfiledShare, len(asked))
			}
		}
	}
}
