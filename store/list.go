package store

import (
	"context"
	"slices"
	"strings"
	"time"

	"commprof/analysis/centre"
)

// Sight is whose jobs someone sees: everyone's, unless it has an owner, and then theirs and those of the accounts.
type Sight struct {
	Owner    *uint32
	Accounts []string
}

// condition suits any table with uid and account.
func (s Sight) condition() (string, []any) {
	if s.Owner == nil {
		return "TRUE", nil
	}
	condition, arguments := "uid = ?", []any{*s.Owner}
	if len(s.Accounts) > 0 {
		// The column's own collation would take "café" for "cafe".
		condition += " OR CAST(account AS BINARY) IN (?" + strings.Repeat(", ?", len(s.Accounts)-1) + ")"
	}
	for _, account := range s.Accounts {
		arguments = append(arguments, account)
	}
	return "(" + condition + ")", arguments
}

// ListJobs returns the newest runs that are in sight and pass the filter, whose All it leaves to the caller.
func (s *Store) ListJobs(ctx context.Context, cluster string, sight Sight, filter centre.JobFilter) ([]centre.ListedJob, error) {
	visible, visibleArguments := sight.condition()
	condition := "cluster = ? AND (end_time IS NULL OR end_time >= ?) AND " + visible
	arguments := append([]any{cluster, filter.Since.Unix()}, visibleArguments...)
	order := "id DESC" // nearly that of the starts, and it spares sorting a whole centre's jobs
	if filter.UID != nil {
		condition, arguments, order = condition+" AND uid = ?", append(arguments, *filter.UID), "start_time DESC, id DESC"
	}
	if filter.Account != "" {
		condition, arguments = condition+" AND account = ?", append(arguments, filter.Account)
	}
	siblings := "SELECT COUNT(*) FROM commprof_run WHERE cluster = run.cluster AND job_id = run.job_id AND " + visible

	jobs := []centre.ListedJob{}
	var job centre.ListedJob
	var start int64
	var end *int64
	err := s.stream(ctx, []any{
		&job.JobID, &job.RawID, &job.Run, &job.Runs, &job.Name, &job.UID, &job.User, &job.Account, &job.State, &start, &end,
		&job.CoreHours, &job.Ranks, &job.Application, &job.Verdict, &job.LostShare, &job.Mail, &job.Dropped,
	}, func() error {
		if job.Start, job.End = time.Unix(start, 0).UTC(), nil; end != nil {
			job.End = new(time.Unix(*end, 0).UTC())
		}
		jobs = append(jobs, job)
		return nil
	}, `SELECT run.display_id, run.job_id, (`+siblings+` AND start_time <= run.start_time), (`+siblings+`),
			run.name, run.uid, COALESCE(user_name, ''), run.account, COALESCE(state, IF(run.end_time IS NULL, 'RUNNING', '')), run.start_time, run.end_time,
			core_seconds / 3600, ranks, COALESCE(application, ''), COALESCE(top_finding, ''), lost_core_seconds / NULLIF(judged_core_seconds, 0),
			mail_state, run.end_time IS NOT NULL AND profile_bytes IS NULL
		FROM (SELECT * FROM commprof_run WHERE `+condition+` ORDER BY `+order+` LIMIT ?) AS run
		LEFT JOIN commprof_record USING (cluster, job_id, start_time) ORDER BY run.start_time DESC, run.id DESC`,
		slices.Concat(visibleArguments, visibleArguments, arguments, []any{filter.Limit})...)
	return jobs, err
}
