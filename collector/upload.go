package collector

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"math/rand/v2"
	"sync/atomic"
	"time"

	"commprof/collector/spool"
	"commprof/internal/config"
	"commprof/internal/retry"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/store"
)

// Uploader takes a node's parts through its spool to the database.
type Uploader struct {
	spool    *spool.Spool
	database connector
	log      *slog.Logger
	turn     chan struct{} // held while connected, so that parts keep their order
	spread   atomic.Int64  // for the next connection
}

// OpenUploader opens the configured spool. Nothing leaves it before Run.
func OpenUploader(settings *config.Config, log *slog.Logger) (*Uploader, error) {
	parts, err := spool.Open(settings.Collector.SpoolDir, settings.Collector.SpoolLimit)
	if err != nil {
		return nil, err
	}
	return &Uploader{spool: parts, database: connector(settings.Database), log: log, turn: make(chan struct{}, 1)}, nil
}

// Close releases the spool.
func (u *Uploader) Close() { u.spool.Close() }

// Put returns once the part is safe: in the spool or, if that cannot take it, in the database. After an error the
// caller must keep what the part was made from. The size is without its traces.
func (u *Uploader) Put(ctx context.Context, header store.Part, part *profile.Profile) (size int, err error) {
	const patience = 10 * time.Second
	data, size, err := u.encode(part)
	if err != nil {
		return 0, err
	}
	if spread := int64(u.database.spread(nodesOf(part))); spread > u.spread.Load() {
		u.spread.Store(spread)
	}
	unspooled := u.spool.Put(header, data)
	if unspooled == nil {
		return size, nil
	}
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if err := u.drain(ctx, store.Upload{Part: header, Data: data}); err != nil {
		return 0, fmt.Errorf("%w, and the database: %w", unspooled, err)
	}
	u.log.Warn("the spool cannot take a part, so it went straight to the database", "job", header.JobID, "error", unspooled)
	return size, nil
}

// encode drops traces, and then detail from half full on, which leaves the other half for many more jobs' totals.
func (u *Uploader) encode(part *profile.Profile) (data []byte, figures int, err error) {
	why := profile.Gap{Reason: reason.SpoolFilling}
	used, room := u.spool.Use()
	if used+part.TraceBytes() > room*4/10 {
		part = part.WithoutTraces(why)
	}
	part, data, err = part.EncodeWithin(profile.Budget{Bytes: room/2 - used, Leeway: room / 10}, why)
	if err != nil {
		return nil, 0, err
	}
	whole, err := part.AddTraces(data)
	return whole, len(data), err
}

// Run empties the spool whenever it has something, until the context ends.
func (u *Uploader) Run(ctx context.Context) {
	waits := newPauses()
	for retry.Sleep(ctx, rand.N(shortestJitter)+rand.N(max(u.database.spread(0), time.Duration(u.spread.Swap(0)))+1)) {
		err := u.drain(ctx)
		wait := waits.after(err)
		if err == nil {
			var again <-chan time.Time
			if !u.spool.Tidy() { // they would pass for parts that cannot be sent
				again = time.After(idleInterval)
			}
			select {
			case <-ctx.Done():
			case <-u.spool.Added():
			case <-again:
			}
		} else if ctx.Err() == nil && (!store.IsBusy(err) || wait >= longestJitter/3) {
			u.log.Warn("cannot write to the database; the spool keeps the data", "error", err)
		}
		retry.Sleep(ctx, wait)
	}
}

// drain sends the spool in order over one connection, then any unspooled parts. It stops at the first failure.
func (u *Uploader) drain(ctx context.Context, unspooled ...store.Upload) error {
	select {
	case u.turn <- struct{}{}:
		defer func() { <-u.turn }()
	case <-ctx.Done():
		return ctx.Err()
	}
	entries, err := u.spool.List()
	if err != nil && len(unspooled) == 0 || len(entries)+len(unspooled) == 0 {
		return err
	}
	return u.database.connect(func(db *store.Store) (err error) {
		for len(entries) > 0 && err == nil {
			entries, err = u.sendBatch(ctx, db, entries)
		}
		for i := 0; i < len(unspooled) && err == nil; i++ {
			err = db.PutPart(ctx, unspooled[i].Part, unspooled[i].Data)
		}
		return err
	})
}

// sendBatch takes many small parts from the head of the queue, or one of any size.
func (u *Uploader) sendBatch(ctx context.Context, db *store.Store, queue []spool.Entry) (rest []spool.Entry, err error) {
	var entries []spool.Entry
	var uploads []store.Upload
	for size := 0; len(queue) > 0 && len(entries) < store.BatchParts; queue = queue[1:] {
		header, data, err := queue[0].Read()
		if errors.Is(err, spool.ErrDamaged) {
			u.setAside(queue[0], err)
			continue
		}
		if err != nil {
			return nil, err
		}
		if size += len(data); size > store.BatchBytes && len(entries) > 0 {
			break
		}
		entries, uploads = append(entries, queue[0]), append(uploads, store.Upload{Part: header, Data: data})
	}
	return queue, u.send(ctx, db, entries, uploads)
}

func (u *Uploader) send(ctx context.Context, db *store.Store, entries []spool.Entry, uploads []store.Upload) (err error) {
	together := false
	if len(uploads) > 1 {
		if together, err = db.PutParts(ctx, uploads); err != nil {
			return err
		}
	}
	for i, entry := range entries {
		if !together {
			err = db.PutPart(ctx, uploads[i].Part, uploads[i].Data)
		}
		switch {
		case err == nil:
			u.spool.Remove(entry)
		case store.IsBadValue(err):
			u.setAside(entry, err)
		default:
			return err
		}
	}
	return nil
}

func (u *Uploader) setAside(entry spool.Entry, why error) {
	u.log.Error("setting a damaged spool file aside", "file", entry, "error", why)
	for _, old := range u.spool.SetAside(entry) {
		u.log.Warn("deleted a file that was set aside, to keep within the spool's limit", "file", old)
	}
}
