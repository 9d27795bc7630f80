package collector

import (
	"context"
	"errors"
	"log/slog"
	"math/rand/v2"
	"time"

	"commprof/collector/spool"
	"commprof/internal/config"
	"commprof/internal/store"
)

// A job's nodes all finish at once, and the database is slurmdbd's. So each
// connection comes after a random wait, which doubles with every failure.
const (
	shortestJitter = 400 * time.Millisecond
	longestJitter  = 30 * time.Second
)

func upload(ctx context.Context, parts *spool.Spool, database config.Database, log *slog.Logger) {
	jitter := shortestJitter
	for sleep(ctx, rand.N(jitter)) {
		if err := drain(ctx, parts, database, log); err != nil {
			if ctx.Err() == nil {
				log.Warn("cannot write to the database; the spool keeps the data", "error", err)
			}
			jitter = min(2*jitter, longestJitter)
			continue
		}
		jitter = shortestJitter
		select {
		case <-ctx.Done():
		case <-parts.Added():
		}
	}
}

// drain sends the spool in order over one connection, and stops at the first failure.
func drain(ctx context.Context, parts *spool.Spool, database config.Database, log *slog.Logger) error {
	entries, err := parts.List()
	if err != nil || len(entries) == 0 {
		return err
	}
	db, err := store.Open(database, database.Collector, 1)
	if err != nil {
		return err
	}
	defer db.Close()
	for _, entry := range entries {
		header, data, err := entry.Read()
		if errors.Is(err, spool.ErrDamaged) {
			log.Error("setting a damaged spool file aside", "file", entry)
			err = entry.SetAside()
		} else if err == nil {
			if err = db.PutPart(ctx, header, data); err == nil {
				err = entry.Remove()
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}
