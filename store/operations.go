package store

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
)

// Backlog is what operators watch of one cluster.
type Backlog struct {
	PendingParts, SetAsideParts int64
	OldestPartSeconds           int64 // a running job's parts wait for its end, so this can be days
	OldestMailSeconds           int64 // since the end of the job
	Runs                        map[MailState]int64
	Bytes                       int64 // of all clusters' tables, by the database's own estimate
}

// Backlog counts by indexes, so that it stays cheap in a large store.
func (s *Store) Backlog(ctx context.Context, cluster string) (Backlog, error) {
	b := Backlog{Runs: map[MailState]int64{MailDue: 0, MailSent: 0, MailFailed: 0}}
	if err := s.db.QueryRowContext(ctx, `SELECT
		(SELECT COUNT(*) FROM commprof_part WHERE run_id IS NULL AND cluster = ?),
		(SELECT COUNT(*) FROM commprof_part WHERE run_id = 0 AND cluster = ?),
		(SELECT COALESCE(UNIX_TIMESTAMP() - MIN(received), 0) FROM commprof_part WHERE run_id IS NULL AND cluster = ?),
		(SELECT COALESCE(UNIX_TIMESTAMP() - MIN(end_time), 0) FROM commprof_run FORCE INDEX (mail)
			WHERE mail_state IN ('due', 'unconfirmed') AND cluster = ?),
		(SELECT COALESCE(SUM(data_length + index_length), 0) FROM information_schema.tables
			WHERE table_schema = DATABASE() AND LEFT(table_name, 9) = 'commprof_')`,
		cluster, cluster, cluster, cluster).Scan(&b.PendingParts, &b.SetAsideParts,
		&b.OldestPartSeconds, &b.OldestMailSeconds, &b.Bytes); err != nil {
		return b, err
	}
	var state MailState
	var runs int64
	return b, s.stream(ctx, []any{&state, &runs}, func() error { b.Runs[state] = runs; return nil },
		"SELECT mail_state, COUNT(*) FROM commprof_run FORCE INDEX (mail) WHERE cluster = ? GROUP BY mail_state", cluster)
}

// Heartbeat is what a node's collector last said of itself.
type Heartbeat struct {
	Host   string
	Age    time.Duration // by the database's clock
	Ahead  time.Duration // how far the node's clock is ahead of the database's
	Report []byte
}

// heartbeatAge is in seconds. One that came before the clock was set back seems to be from the future, and must not pass for the latest.
const heartbeatAge = "ABS(CAST(UNIX_TIMESTAMP() AS SIGNED) - received)"

// PutHeartbeat replaces the host's last.
func (w *LiveWriter) PutHeartbeat(ctx context.Context, cluster, host string, report []byte) error {
	return w.put(ctx, "heartbeat", func() []liveRow {
		return []liveRow{{"(?, ?, ?, UNIX_TIMESTAMP(), ?)", []any{cluster, host, time.Now().Unix(), report}}}
	})
}

// Heartbeats lists the last of each host.
func (s *Store) Heartbeats(ctx context.Context, cluster string) ([]Heartbeat, error) {
	return s.HeartbeatsWithin(ctx, cluster, math.MaxInt64)
}

// HeartbeatsWithin leaves out those that came well over a time ago.
func (s *Store) HeartbeatsWithin(ctx context.Context, cluster string, age time.Duration) ([]Heartbeat, error) {
	const slack = 10 // seconds, for one that was being written at the last reading
	beats, err := queryBoth(ctx, s, func(h *Heartbeat) []any { return []any{&h.Host, &h.Age, &h.Ahead, &h.Report} },
		`SELECT host, `+heartbeatAge+` * 1000000000, (sent - received) * 1000000000, report
		 FROM %s WHERE cluster = ? AND `+heartbeatAge+` <= ?`, "commprof_heartbeat", cluster, int64(age.Seconds())+slack)
	return latestOf(beats), err
}

// latestOf chooses where a host has written to both tables.
func latestOf(beats []Heartbeat) []Heartbeat {
	slices.SortStableFunc(beats, func(a, b Heartbeat) int { return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Age, b.Age)) })
	return slices.CompactFunc(beats, func(a, b Heartbeat) bool { return a.Host == b.Host })
}
