package xdmod

import (
	"slices"
	"strings"

	"commprof/store"
	"commprof/xdmod/feed"
)

// forget takes the runs that `commprof db delete` removed out of the realm. XDMoD then counts them as jobs that were not profiled.
func forget(deleted feed.Deleted, query func(statement string, arguments ...string) [][]string) {
	const runsPerStatement = 10_000
	for runs := range slices.Chunk(deleted.Runs, runsPerStatement) {
		where := func(resource, job, start string) string {
			return " WHERE " + resource + " = ? AND " + store.RunMarkInSQL(job, start) + " IN (?" + strings.Repeat(", ?", len(runs)-1) + ")"
		}
		jobs := schema + ".job JOIN modw.job_tasks AS task USING (job_id) " +
			"JOIN modw.resourcefact AS resource ON resource.id = task.resource_id"
		isJob, isLine := where("resource.code", "task.local_job_id_raw", "task.start_time_ts"), where("resource", "job_id_raw", "start_ts")
		for _, statement := range []string{
			// The days come first, so that their sums are made again even if this ingest fails.
			"REPLACE INTO " + schema + ".end_day (end_day_id, last_modified) SELECT DISTINCT job.end_day_id, NOW() FROM " + jobs + isJob,
			"DELETE " + schema + ".job FROM " + jobs + isJob,
			"DELETE FROM " + schema + ".staging" + isLine,
			"DELETE FROM " + schema + ".incoming" + isLine,
		} {
			query(statement, append([]string{deleted.Resource}, runs...)...)
		}
	}
	for _, names := range []string{"application", "library"} { // users choose these
		query("DELETE FROM " + schema + "." + names + " WHERE id > 0 AND id NOT IN (SELECT " + names + "_id FROM " + schema + ".job)")
	}
	query("REPLACE INTO "+schema+".loaded_file (name, sha256) VALUES (?, ?)", deleted.Name, deleted.Sum)
}
