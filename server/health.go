package server

import (
	"context"
	"errors"
	"log/slog"

	"commprof/internal/monitor"
	"commprof/store"
)

func newMonitor(db *store.Store, cluster string, log *slog.Logger) *monitor.Monitor {
	problems := func(ctx context.Context) []string {
		switch err := db.CheckSchema(ctx); {
		case errors.Is(err, store.ErrWrongSchema):
			return []string{err.Error()}
		case err != nil: // its words name hosts and accounts, and the tasks log them
			return []string{"the database does not answer"}
		default:
			return nil
		}
	}
	return monitor.New(log, problems, func(ctx context.Context) ([]monitor.Gauge, error) {
		backlog, err := db.Backlog(ctx, cluster)
		return gaugesOf(backlog), err
	})
}

func gaugesOf(backlog store.Backlog) []monitor.Gauge {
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
	return gauges
}
