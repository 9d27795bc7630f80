package collector

import (
	"context"
	"encoding/json"
	"log/slog"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"time"

	"commprof/collector/checkup"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/store"
)

// recheck is how often a node with a fault looks again, so that doctor soon sees the mend. It connects only if something has changed.
const recheck = 5 * time.Second

// beat tells the database that the collector is alive, and what is wrong on its node, for `commprof doctor`.
func beat(ctx context.Context, settings *config.Config, log *slog.Logger) {
	spread, failed := spreadOf(&profile.Profile{}, settings.Database), false
	for sleep(ctx, rand.N(spread+1)) {
		node, pause := checkup.ThisNode(settings), settings.Collector.Heartbeat
		err := sendHeartbeat(ctx, settings, node, pause+spread)
		if err != nil && !failed && ctx.Err() == nil {
			log.Warn("cannot tell the database of this node; `commprof doctor` will miss it", "error", err)
		}
		if failed = err != nil; failed {
			pause = min(pause, longestJitter)
		}
		awaitChange(ctx, settings, node, time.Now().Add(pause))
	}
}

func awaitChange(ctx context.Context, settings *config.Config, told checkup.Node, until time.Time) {
	if !slices.ContainsFunc(told.Results, func(r checkup.Result) bool { return r.Status == checkup.Failed }) {
		sleep(ctx, time.Until(until))
		return
	}
	for time.Now().Before(until) && sleep(ctx, min(recheck, time.Until(until))) {
		if !reflect.DeepEqual(checkup.ThisNode(settings), told) {
			return
		}
	}
}

func sendHeartbeat(ctx context.Context, settings *config.Config, node checkup.Node, interval time.Duration) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	node.Interval = interval
	report, err := json.Marshal(node)
	if err != nil {
		return err
	}
	return store.With(settings.Database, settings.Database.Collector, func(db *store.Store) error {
		return db.PutHeartbeat(ctx, settings.Cluster, host, report)
	})
}
