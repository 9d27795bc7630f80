package doctor

import (
	"context"
	"errors"

	"commprof/internal/check"
	"commprof/store"
)

// binaryLog speaks only if the database keeps one, and the nodes' live data goes there. Other checks tell of a database that is away.
func (v *visit) binaryLog(ctx context.Context) check.Results {
	database, isKept := v.settings.Database, false
	_ = store.With(database, database.Collector, func(db *store.Store) (err error) {
		isKept, err = db.LogsChanges(ctx)
		return err
	})
	if !isKept || !v.settings.Collector.Live {
		return nil
	}
	if err := (&store.LiveWriter{Database: database}).Check(ctx); errors.Is(err, store.ErrLogged) {
		return check.Database.Warn("Each busy node adds about 100 MB a day to its binary log, as %v.", err).
			Do("Run `commprof setup` with an administrator who may set sql_log_bin, and give %s_live the collector's password. "+
				"Where several servers take writes, raise live.snapshot_interval and live.interval.", database.Collector.User)
	}
	return nil
}
