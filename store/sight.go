package store

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"commprof/analysis/centre"
)

// Sight is whose jobs on a cluster someone sees: everyone's, or else the owner's and those of the accounts.
type Sight struct {
	Cluster  string
	All      bool
	Owner    uint32
	Accounts []string
}

// condition suits any table with cluster, uid and account. Every statement that answers a user has it.
func (s Sight) condition() (string, []any) {
	switch {
	case s.All:
		return "cluster = ?", []any{s.Cluster}
	case len(s.Accounts) == 0:
		return "cluster = ? AND uid = ?", []any{s.Cluster, s.Owner}
	}
	among, accounts := accountAmong(s.Accounts...)
	return "cluster = ? AND (uid = ? OR " + among + ")", append([]any{s.Cluster, s.Owner}, accounts...)
}

// accountAmong ignores case, as Slurm does. The column's own collation would also take "café" for "cafe".
func accountAmong(accounts ...string) (condition string, arguments []any) {
	for _, account := range accounts {
		arguments = append(arguments, strings.ToLower(account))
	}
	return "CAST(LOWER(account) AS BINARY) IN " + placeholders(arguments), arguments
}

// FindRuns lists a job's runs that are in sight, oldest first, and says whether the cluster has others.
// The id is raw or displayed, and may be a heterogeneous component's.
func (s *Store) FindRuns(ctx context.Context, sight Sight, id string) (runs []Run, hidden bool, err error) {
	rawID, err := strconv.ParseUint(id, 10, 32)
	if err != nil {
		rawID = 0 // no job has it
	}
	var run Run
	var inSight bool
	visible, arguments := sight.condition()
	err = s.stream(ctx, append(runFields(&run), &inSight), func() error {
		if hidden = hidden || !inSight; inSight {
			runs = append(runs, run)
		}
		return nil
	}, "SELECT "+runColumns+", "+visible+` FROM (
			SELECT id FROM commprof_run WHERE cluster = ? AND job_id = ?
			UNION SELECT id FROM commprof_run WHERE cluster = ? AND display_id = ?
			UNION SELECT run_id FROM commprof_component WHERE job_id = ?
			UNION SELECT run_id FROM commprof_component WHERE display_id = ?
		) AS named JOIN commprof_run USING (id) WHERE cluster = ? ORDER BY start_time, id`,
		append(arguments, sight.Cluster, rawID, sight.Cluster, id, rawID, id, sight.Cluster)...)
	return runs, hidden, err
}

// ListJobs returns the newest runs that are in sight and pass the filter, whose All it leaves to the caller.
func (s *Store) ListJobs(ctx context.Context, sight Sight, filter centre.JobFilter) ([]centre.ListedJob, error) {
	visible, visibleArguments := sight.condition()
	condition, arguments := "(end_time IS NULL OR end_time >= ?) AND "+visible, append([]any{filter.Since.Unix()}, visibleArguments...)
	order := "id DESC" // nearly that of the starts, and it spares sorting a whole centre's jobs
	if filter.UID != nil {
		condition, arguments, order = condition+" AND uid = ?", append(arguments, *filter.UID), "start_time DESC, id DESC"
	}
	if filter.Account != "" {
		among, account := accountAmong(filter.Account)
		condition, arguments = condition+" AND "+among, append(arguments, account...)
	}
	siblings := "SELECT COUNT(*) FROM commprof_run WHERE job_id = run.job_id AND " + visible

	jobs := []centre.ListedJob{}
	var job centre.ListedJob
	var start int64
	var end *int64
	var details string
	err := s.stream(ctx, []any{
		&job.JobID, &job.RawID, &job.Run, &job.Runs, &job.Name, &job.UID, &job.User, &job.Account, &job.State, &start, &end,
		&job.CoreHours, &job.Ranks, &job.Application, &job.Verdict, &job.LostShare, &job.Mail, &job.Dropped, &details,
	}, func() error {
		if job.Start, job.End = time.Unix(start, 0).UTC(), nil; end != nil {
			job.End = new(time.Unix(*end, 0).UTC())
		}
		unpacked, _ := unpackDetails(details) // a job that runs has none
		job.Suspended = unpacked.SuspendedSeconds
		jobs = append(jobs, job)
		return nil
	}, `SELECT run.display_id, run.job_id, (`+siblings+` AND start_time <= run.start_time), (`+siblings+`),
			run.name, run.uid, COALESCE(user_name, ''), run.account,
			COALESCE(state, IF(run.end_time IS NULL, 'RUNNING', '')), run.start_time, run.end_time,
			core_seconds / 3600, ranks, COALESCE(application, ''), COALESCE(top_finding, ''),
			lost_core_seconds / NULLIF(judged_core_seconds, 0), mail_state, run.end_time IS NOT NULL AND profile_bytes IS NULL,
			COALESCE(details, '')
		FROM (SELECT * FROM commprof_run WHERE `+condition+` ORDER BY `+order+` LIMIT ?) AS run
		LEFT JOIN commprof_record USING (cluster, job_id, start_time) ORDER BY run.start_time DESC, run.id DESC`,
		slices.Concat(visibleArguments, visibleArguments, arguments, []any{filter.Limit})...)
	return jobs, err
}

// EachDetailedRecord streams the whole records that are in sight of the runs that ended in a period, in no order.
// Each holds only until visit returns.
func (s *Store) EachDetailedRecord(ctx context.Context, sight Sight, period centre.Period, visit func(*centre.Record)) error {
	visible, arguments := sight.condition()
	index := "PRIMARY"
	if !sight.All && len(sight.Accounts) == 0 {
		index = "owner"
	}
	var record centre.Record
	var details string
	return s.stream(ctx, append(recordFields(&record), &details), func() (err error) {
		if record.Details, err = unpackDetails(details); err == nil {
			visit(&record)
		}
		return err
	}, "SELECT "+recordColumns+", details FROM commprof_record FORCE INDEX ("+
		index+") WHERE "+visible+" AND end_time >= ? AND end_time < ?",
		append(arguments, period.From.Unix(), period.Before.Unix())...)
}
