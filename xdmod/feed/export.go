package feed

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"io"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"commprof/analysis/centre"
	"commprof/store"
)

// The feed tells of everyone's jobs, so only its folder's owner and group may read it.
const sharedMode, privateMode, folderMode = 0o640, 0o600, 0o750

const temporary = ".tmp"

// Source is the store.
type Source interface {
	RecordDays(ctx context.Context, cluster string) ([]store.Day, error)
	EachRecord(ctx context.Context, cluster string, endFrom, endBefore time.Time, visit func(centre.Record) error) error
	RunMarks(ctx context.Context, cluster string) (map[store.Mark]bool, error)
}

// Export is one cluster's feed.
type Export struct {
	Source                    Source
	Cluster, Resource, Folder string
}

// Result lists the files that were replaced.
type Result struct {
	Written   []File `json:"written"`
	Unchanged int    `json:"unchanged"`
}

// File is the runs that ended on one day in UTC, or those that were deleted.
type File struct {
	Name string `json:"name"`
	Jobs int    `json:"jobs"`
}

// Run brings the folder up to date. It replaces no file until all are ready, since a run may have moved between two.
func (e Export) Run(ctx context.Context) (Result, error) {
	if err := os.MkdirAll(e.Folder, folderMode); err != nil {
		return Result{}, err
	}
	locked, err := lock(e.Folder, unix.LOCK_EX)
	if err != nil {
		return Result{}, err
	}
	defer func() { _ = locked.Close() }()
	days, err := e.Source.RecordDays(ctx, e.Cluster)
	if err != nil {
		return Result{}, err
	}
	marks, err := e.Source.RunMarks(ctx, e.Cluster)
	if err != nil {
		return Result{}, err
	}
	now, stale, moreDeleted := e.compare(days, len(marks))

	drafts := map[string]int{} // their jobs, by name
	defer func() {
		for name := range drafts {
			_ = os.Remove(e.path(name + temporary))
		}
	}()
	for _, day := range stale {
		if drafts[e.nameOf(day)], err = e.draftDay(ctx, day); err != nil {
			return Result{}, err
		}
	}
	if moreDeleted {
		if err := e.draftDeleted(marks, now.Days, drafts); err != nil {
			return Result{}, err
		}
	}
	written, err := e.publish(drafts)
	if err == nil && len(drafts) > 0 {
		_ = locked.Sync() // the new names must outlast a crash if the state does
		err = e.remember(now)
	}
	for _, file := range written {
		delete(now.Days, file.Name)
	}
	return Result{written, len(now.Days)}, err
}

func (e Export) path(name string) string { return filepath.Join(e.Folder, name) }

func (e Export) nameOf(day time.Time) string {
	return e.Cluster + "-" + day.Format(time.DateOnly) + extension
}

func (e Export) draftDay(ctx context.Context, day time.Time) (jobs int, err error) {
	err = e.draft(e.nameOf(day), func(out io.Writer) error {
		encoder := json.NewEncoder(out)
		return e.Source.EachRecord(ctx, e.Cluster, day, day.Add(centre.Day), func(record centre.Record) error {
			jobs++
			return encoder.Encode(lineOf(e.Resource, &record))
		})
	})
	return jobs, err
}

// draft writes a file under its temporary name.
func (e Export) draft(name string, write func(io.Writer) error) error {
	path := e.path(name + temporary)
	_ = os.Remove(path) // from an export that was killed
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, privateMode)
	if err != nil {
		return err
	}
	// Only root can give a file away. The writer's own group may hold anyone, so it never gets to read.
	if folder := new(unix.Stat_t); unix.Stat(e.Folder, folder) == nil {
		_ = file.Chown(int(folder.Uid), -1)
		if file.Chown(-1, int(folder.Gid)) == nil && isForXDMoD(name) {
			_ = file.Chmod(sharedMode)
		}
	}
	buffer := bufio.NewWriterSize(file, 1<<16)
	return errors.Join(write(buffer), buffer.Flush(), file.Sync(), file.Close())
}

// publish puts the drafts in place. A file that would be the same is not touched.
func (e Export) publish(drafts map[string]int) ([]File, error) {
	written := []File{}
	for _, name := range slices.Sorted(maps.Keys(drafts)) {
		old, err := digest(e.path(name), io.Discard)
		if fresh, _ := digest(e.path(name+temporary), io.Discard); err != nil || fresh != old {
			written = append(written, File{name, drafts[name]})
		}
	}
	for _, file := range written {
		if err := os.Rename(e.path(file.Name+temporary), e.path(file.Name)); err != nil {
			return nil, err
		}
	}
	return written, nil
}
