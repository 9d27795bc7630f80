package store

import (
	"context"
	"time"
)

// Heartbeat is what a node's collector last said of itself.
type Heartbeat struct {
	Host   string
	Age    time.Duration // by the database's clock
	Ahead  time.Duration // how far the node's clock is ahead of the database's
	Report []byte
}

// PutHeartbeat replaces the host's last.
func (s *Store) PutHeartbeat(ctx context.Context, cluster, host string, report []byte) error {
	// The time that connecting takes must not count as a difference between the clocks.
	if err := s.db.PingContext(ctx); err != nil {
		return err
	}
	_, err := s.db.ExecContext(ctx, "REPLACE INTO commprof_heartbeat (cluster, host, sent, received, report) VALUES (?, ?, ?, UNIX_TIMESTAMP(), ?)",
		cluster, host, time.Now().Unix(), report)
	return err
}

// Heartbeats lists the last of each host.
func (s *Store) Heartbeats(ctx context.Context, cluster string) ([]Heartbeat, error) {
	return query(ctx, s, func(h *Heartbeat) []any { return []any{&h.Host, &h.Age, &h.Ahead, &h.Report} },
		`SELECT host, (CAST(UNIX_TIMESTAMP() AS SIGNED) - received) * 1000000000, (sent - received) * 1000000000, report
		 FROM commprof_heartbeat WHERE cluster = ?`, cluster)
}
