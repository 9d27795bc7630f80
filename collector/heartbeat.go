package collector

import (
	"context"
	"encoding/json"
	"log/slog"
	"math/rand/v2"
	"os"
	"reflect"
	"time"

	"commprof/collector/checkup"
	"commprof/internal/retry"
	"commprof/store"
)

// recheck is how often a node with a fault looks again, so that doctor soon sees the mend. Every node looks as often for the off
// file, which the server must know of before it takes a job for a silent one. Either connects only if something has changed.
const recheck = 5 * time.Second

// heartbeat tells the database that the collector is alive, and what is wrong on its node, for `commprof doctor`.
type heartbeat struct {
	cluster  string
	database connector
	interval time.Duration
	check    func() checkup.Node
}

func (h heartbeat) run(ctx context.Context, log *slog.Logger) {
	writer, spread, failed := h.database.liveWriter(), h.database.spread(0), false
	var off checkup.Off
	for retry.Sleep(ctx, rand.N(spread+1)) {
		node, pause := h.check(), h.interval
		off = off.Look(node.Front.OffFile)
		node.Front.Off = off
		err := h.send(ctx, writer, node, pause+spread)
		if err != nil && !failed && ctx.Err() == nil {
			log.Warn("cannot tell the database of this node; `commprof doctor` will miss it", "error", err)
		}
		if failed = err != nil; failed {
			pause = min(pause, longestJitter)
		}
		off = h.awaitChange(ctx, node, time.Now().Add(pause))
	}
}

// awaitChange returns what it last saw of the off file.
func (h heartbeat) awaitChange(ctx context.Context, told checkup.Node, until time.Time) checkup.Off {
	off := told.Front.Off
	told.Front.Off = checkup.Off{} // which a check leaves empty
	for time.Until(until) > recheck && retry.Sleep(ctx, recheck) {
		if now := off.Look(told.Front.OffFile); now != off || told.Results.AnyFailed() && !reflect.DeepEqual(h.check(), told) {
			return now
		}
	}
	retry.Sleep(ctx, time.Until(until))
	return off
}

func (h heartbeat) send(ctx context.Context, writer *store.LiveWriter, node checkup.Node, interval time.Duration) error {
	host, err := os.Hostname()
	if err != nil {
		return err
	}
	node.Interval = interval
	report, err := json.Marshal(node)
	if err != nil {
		return err
	}
	return writer.PutHeartbeat(ctx, h.cluster, host, report)
}
