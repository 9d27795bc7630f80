package store

import (
	"context"
	"strconv"
)

// FoundRun is a run, with what decides who may see it. Of Run, it has only ID, JobID and Stored.
type FoundRun struct {
	Run
	UID          uint32
	Account      string
	DisplayID    string
	StartTime    int64 // in Unix seconds
	ProfileBytes int64 // 0 until it is stored, and after retention has dropped it
}

// FindRuns lists every user's runs of a job, oldest first. The id is raw or displayed, and may be a heterogeneous component's.
func (s *Store) FindRuns(ctx context.Context, cluster, id string) ([]FoundRun, error) {
	rawID, err := strconv.ParseUint(id, 10, 32)
	if err != nil {
		rawID = 0 // no job has it
	}
	return query(ctx, s, func(r *FoundRun) []any {
		return []any{&r.ID, &r.JobID, &r.Stored, &r.UID, &r.Account, &r.DisplayID, &r.StartTime, &r.ProfileBytes}
	}, `SELECT id, job_id, end_time IS NOT NULL, uid, account, display_id, start_time, COALESCE(profile_bytes, 0) FROM (
			SELECT id FROM commprof_run WHERE cluster = ? AND job_id = ?
			UNION SELECT id FROM commprof_run WHERE cluster = ? AND display_id = ?
			UNION SELECT run_id FROM commprof_component WHERE job_id = ?
			UNION SELECT run_id FROM commprof_component WHERE display_id = ?
		) AS named JOIN commprof_run USING (id) WHERE cluster = ? ORDER BY start_time, id`,
		cluster, rawID, cluster, id, rawID, id, cluster)
}

// NameAndState returns those of a stored run. The state is empty if the run has no record.
func (s *Store) NameAndState(ctx context.Context, run Run) (name, state string, err error) {
	err = s.db.QueryRowContext(ctx, `SELECT run.name, COALESCE(state, '') FROM commprof_run AS run
		LEFT JOIN commprof_record USING (cluster, job_id, start_time) WHERE run.id = ?`, run.ID).Scan(&name, &state)
	return name, state, err
}
