package server

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"commprof/internal/addresses"
	"commprof/internal/config"
	"commprof/internal/retry"
	"commprof/store"
)

// awaitDatabase returns an error only for the wrong schema. While TLS fails it tries ever more rarely: after 100 broken
// handshakes in a row a database shuts out the whole host, which may be slurmdbd's.
func awaitDatabase(ctx context.Context, db *store.Store, log *slog.Logger) error {
	err := db.CheckSchema(ctx)
	for pause := time.Second; store.IsUntrusted(err) && ctx.Err() == nil; pause *= 2 {
		log.Error("waiting for TLS; run `commprof setup`, and restart the database if it says so", "error", err, "pause", pause)
		retry.Sleep(ctx, pause)
		err = db.CheckSchema(ctx)
	}
	if errors.Is(err, store.ErrWrongSchema) {
		return err
	}
	return nil
}

// metricsPeer puts the metrics on the address of the server's port, if it has one.
func metricsPeer(settings *config.Config) string {
	if settings.Server.Listen == "" || addresses.IsEvery(settings.Server.Listen) {
		return settings.Database.Address
	}
	return settings.Server.Listen
}
