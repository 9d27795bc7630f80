package server

import (
	"context"
	"log/slog"
	"sync"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/server/api"
	"commprof/store"
)

// summariser answers `commprof summary`.
type summariser struct {
	db      *store.Store
	cluster string
	usage   *usage
	log     *slog.Logger
	// Staff and other users each have one turn at a time. That spares the database, and leaves connections for merging.
	staffTurn, userTurn chan struct{}
}

func newSummariser(settings *config.Config, db *store.Store, usage *usage, log *slog.Logger) *summariser {
	return &summariser{db, settings.Cluster, usage, log, make(chan struct{}, 1), make(chan struct{}, 1)}
}

func (s *summariser) summarise(ctx context.Context, query centre.Query, viewer api.Rights) (*centre.Summary, error) {
	selection, turn := store.Selection{Cluster: s.cluster, Period: query.Period, Sight: viewer.Sight()}, s.userTurn
	if viewer.All {
		turn = s.staffTurn
	}
	select {
	case turn <- struct{}{}:
	case <-ctx.Done():
		return nil, ctx.Err()
	}
	release := sync.OnceFunc(func() { <-turn })
	defer release()
	tally := centre.NewTally(query, viewer.All)
	if err := s.db.EachDetailedRecord(ctx, selection, tally.Add); err != nil {
		return nil, err
	}
	summary := tally.Summary()
	release() // nobody should queue behind a wait for sacct
	summary.Cluster, summary.Viewer, summary.Accounts = s.cluster, viewer.Name, viewer.Accounts
	if viewer.Unsure {
		summary.Lacks("Other users' jobs", api.UnsureNote+".")
	}
	if viewer.All && summary.Total.Jobs > 0 {
		s.addUsage(ctx, summary)
	}
	return summary, nil
}

// addUsage leaves out the days before the cluster's first record: a share of those would say nothing, and they may be decades.
func (s *summariser) addUsage(ctx context.Context, summary *centre.Summary) {
	const what = "The share of all core-hours"
	ctx, cancel := context.WithTimeout(ctx, usagePatience)
	defer cancel()
	period := summary.Period
	days, err := s.db.RecordDays(ctx, s.cluster)
	var all float64
	if err == nil {
		if len(days) > 0 && days[0].Start.After(period.From) {
			period.From = days[0].Start
		}
		all, err = s.usage.total(ctx, period)
	}
	switch {
	case err == nil && all >= summary.Total.CoreHours*3600*leastAccounted:
		summary.SetAllCoreSeconds(period.From, all)
	case err == nil:
		summary.Lacks(what, "Accounting shows fewer core-hours than were profiled. It may have purged these jobs, or hide them from the server's account.")
	case ctx.Err() != nil:
		summary.Lacks(what, "sacct has not yet given every day of the period. The reading goes on, so try again in a minute.")
	default:
		s.log.Warn("cannot read the core-hours of all jobs", "error", err)
		summary.Lacks(what, "Accounting could not be read: "+err.Error())
	}
}

// leastAccounted allows for the jobs that have ended since today's total was read.
const leastAccounted = 0.9
