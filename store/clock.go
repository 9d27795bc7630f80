package store

import (
	"context"
	"time"
)

// lag is the seconds by which this host's clock is behind the database's, or 0 if they agree as closely as asking can show.
// Nodes date what they send by the database's, as a requeue may come sooner than a node's clock is wrong.
func (s *Store) lag(ctx context.Context) (int64, error) {
	const agreeing = 2
	asked := time.Now().Unix()
	now, err := scalar[int64](ctx, s, "SELECT UNIX_TIMESTAMP()")
	if lag := now - min(max(now, asked), time.Now().Unix()); max(lag, -lag) > agreeing {
		return lag, err
	}
	return 0, err
}
