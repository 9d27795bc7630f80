package e2e_test

import (
	"strings"

	"commprof/analysis/live"
	"commprof/test/rig"
)

// deletedJobs deletes one job that has ended, and one whose nodes have yet to send their parts.
func deletedJobs(c cluster) {
	const feed = "/run/scratch/feed"
	ended := c.submit("srun true", flag)
	ended.report()
	running := c.runUntilCancelled("deadlock")
	running.topShows("its ranks", func(view live.View) bool { return view.Phase == live.Running })
	ids := "(" + ended.id + ", " + running.id + ")"
	count := func(tables ...string) string {
		for i, table := range tables {
			tables[i] = "(SELECT COUNT(*) FROM " + table + " WHERE job_id IN " + ids + ")"
		}
		return strings.TrimSpace(c.sql("SELECT " + strings.Join(tables, " + ")))
	}
	if count("commprof_snapshot") != "0" || count("commprof_live.commprof_snapshot") == "0" {
		c.t.Error("the nodes' snapshots go through the binary log")
	}

	c.onNode("head", "commprof xdmod export -o "+feed+"; grep -q '\"job_id_raw\":"+ended.id+",' "+feed+"/*.jsonl")
	rig.CheckContains(c.t, c.run("commprof", "db", "delete", ended.id, "--yes").Stderr, "only root and the server's user")
	rig.CheckContains(c.t, c.onNode("head", "commprof db delete --yes "+ended.id+" "+running.id), "Deleted 2 runs.", feed)
	c.onNode("head", "! grep '\"job_id_raw\":"+ended.id+",' "+feed+"/*.jsonl")

	c.must("scancel", running.id)
	running.outcome()
	c.submit("srun true", fourRanks(flag)...).report() // its nodes' parts come after the others
	c.eventually("the late parts are gone", func() bool { return count("commprof_part") == "0" })
	c.onNode("head", "commprof db rebuild")
	// A node's last, empty pulse may follow its last part. Retention takes that.
	const fullSnapshots = "(SELECT job_id FROM commprof_live.commprof_snapshot WHERE kind = 2) AS snapshots"
	for _, table := range []string{"commprof_run", "commprof_record", fullSnapshots} {
		if left := count(table); left != "0" {
			c.t.Errorf("%s rows are left in %s", left, table)
		}
	}
}
