package query

import (
	"context"
	"errors"

	"commprof/analysis/centre"
	"commprof/report/view/overview"
	"commprof/store"
)

// Summary sums the jobs that ended in the filter's period.
func (c Caller) Summary(ctx context.Context, filter centre.Query) (_ *centre.Summary, err error) {
	if !filter.From.Before(filter.Before) {
		return nil, refuse(BadFilter, "a summary needs two dates, from and before, in that order")
	}
	if filter.By, err = centre.ParseDimension(string(filter.By)); err != nil {
		return nil, refuse(BadFilter, "%v", err)
	}
	// Staff and other users each have one turn at a time. That spares the database, and leaves connections for other queries.
	const users, staff = 0, 1
	rights, line := c.rights(ctx), uint32(users)
	if rights.All {
		line = staff
	}
	leave, err := c.service.summaries.Enter(ctx, line)
	if err != nil {
		return nil, err
	}
	defer leave()
	tally := centre.NewTally(filter, rights.All)
	if err := c.service.db.EachDetailedRecord(ctx, rights.Sight, filter.Period, tally.Add); errors.Is(err, store.ErrBadRecord) {
		return nil, refuse(Damaged, "%v", err)
	} else if err != nil {
		return nil, err
	}
	summary := tally.Summary()
	overview.NoteGaps(summary)
	leave() // nobody should queue behind a wait for sacct
	summary.Cluster, summary.Viewer, summary.Accounts = rights.Cluster, rights.name, rights.Accounts
	if rights.unsure {
		summary.Lacks("Other users' jobs", unsureNote+".")
	}
	if rights.All && summary.Total.Jobs > 0 {
		c.service.addUsage(ctx, summary)
	}
	return summary, nil
}

// addUsage leaves out the days before the cluster's first record: a share of those would say nothing, and they may be decades.
func (s *Service) addUsage(ctx context.Context, summary *centre.Summary) {
	const what = "The share of all core-hours"
	ctx, cancel := context.WithTimeout(ctx, usagePatience)
	defer cancel()
	period := summary.Period
	days, err := s.db.RecordDays(ctx, s.settings.Cluster)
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
		summary.Lacks(what, "Accounting shows fewer core-hours than were profiled. "+
			"It may have purged these jobs, or hide them from the server's account.")
	case ctx.Err() != nil:
		summary.Lacks(what, "sacct has not yet given every day of the period. The reading goes on, so try again in a minute.")
	default:
		s.log.Warn("cannot read the core-hours of all jobs", "error", err)
		summary.Lacks(what, "Accounting could not be read: "+err.Error())
	}
}

// leastAccounted allows for the jobs that have ended since today's total was read.
const leastAccounted = 0.9
