package server

import (
	"context"
	"errors"

	"commprof/internal/monitor"
	"commprof/store"
)

func (t task) problems(ctx context.Context) []string {
	if err := t.db.CheckSchema(ctx); errors.Is(err, store.ErrWrongSchema) {
		return []string{err.Error()}
	} else if err != nil { // its words name hosts and accounts, and the tasks log them
		return []string{"the database does not answer"}
	}
	if t.lacksKey() { // anyone may read this, and the error names a job
		return []string{"nodes' data is sealed to a private key that it cannot read from database.private_key_file, so their jobs wait"}
	}
	if t.storeFull.Load() {
		return []string{"the database is past its share, and the archive cannot take old profiles, so new ones keep only their totals"}
	}
	return nil
}

// lacksKey looks at the key that nodes should use, and at those that waiting jobs did use.
func (t task) lacksKey() bool {
	for range t.unopened.Range {
		return true
	}
	return t.settings.Database.Keys().Check(t.settings.Database.PublicKey) != nil
}

func (t task) gauges(ctx context.Context) ([]monitor.Gauge, error) {
	backlog, err := t.db.Backlog(ctx, t.settings.Cluster)
	gauges := []monitor.Gauge{
		{Name: "pending_parts", Help: "Nodes' parts that are not merged yet, those of running jobs too.",
			Value: float64(backlog.PendingParts)},
		{Name: "oldest_pending_part_seconds", Help: "The age of the oldest of them.", Value: float64(backlog.OldestPartSeconds)},
		{Name: "set_aside_parts", Help: "Parts that could not be merged.", Value: float64(backlog.SetAsideParts)},
		{Name: "oldest_due_mail_seconds", Help: "How long ago the oldest job ended whose mail is due.",
			Value: float64(backlog.OldestMailSeconds)},
		{Name: "store_bytes", Help: "The size of commprof's tables, as the database estimates it.", Value: float64(backlog.Bytes)},
	}
	for state, runs := range backlog.Runs {
		gauges = append(gauges, monitor.Gauge{
			Name: "runs", Help: "Runs in the store, by what became of their mail.",
			Value: float64(runs), Labels: map[string]string{"mail": string(state)},
		})
	}
	return gauges, err
}
