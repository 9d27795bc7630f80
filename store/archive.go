package store

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"commprof/internal/atomicfile"
	"commprof/internal/disk"
	"commprof/profile"
)

// The archive is a folder on the server's host. It takes the blobs that must be kept, and for which the database has no more room.
// commprof_archived lists them. A blob that is replaced returns to the database, and its file goes when it is moved again or dropped.

// ownerText gives an id one form, however it was scanned.
func ownerText(owner any) string {
	if text, isText := owner.([]byte); isText {
		return string(text)
	}
	return fmt.Sprint(owner)
}

// fileOf is within the archive. A node chooses a part's id, so that is escaped.
func (table chunkTable) fileOf(s *Store, owner string) string {
	kind := strings.TrimSuffix(strings.TrimPrefix(string(table), "commprof_"), "_chunk")
	shelf := fmt.Sprintf("%02x", uint8(crc32.ChecksumIEEE([]byte(owner))))
	return filepath.Join(s.database.Name, kind, shelf, url.QueryEscape(owner)+".commprof")
}

// readArchived returns nothing for a blob that is not in the archive.
func (table chunkTable) readArchived(ctx context.Context, s *Store, owner any, most int) ([]byte, error) {
	moved, err := scalar[bool](ctx, s, "SELECT COUNT(*) > 0 FROM commprof_archived WHERE chunks = ? AND owner = ?", table, ownerText(owner))
	if !moved {
		return nil, err
	}
	file, err := os.OpenInRoot(s.database.ArchiveDir, table.fileOf(s, ownerText(owner)))
	if err != nil {
		return nil, fmt.Errorf("the archive %s: %w", s.database.ArchiveDir, err)
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, int64(most)+1))
}

// removeFiles comes before the rows go, so that a crash leaves no file that nothing names.
func (table chunkTable) removeFiles(s *Store, owners []any) error {
	archive, err := os.OpenRoot(s.database.ArchiveDir)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = archive.Close() }()
	for _, owner := range owners {
		if err := archive.Remove(table.fileOf(s, ownerText(owner))); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return fmt.Errorf("the archive %s: %w", s.database.ArchiveDir, err)
		}
	}
	return nil
}

// CheckArchive returns an error if the cluster has blobs in an archive, and this host lacks it.
func (s *Store) CheckArchive(ctx context.Context, cluster string) error {
	used, err := scalar[bool](ctx, s, "SELECT EXISTS (SELECT 1 FROM commprof_archived WHERE cluster = ?)", cluster)
	if used {
		if _, err := os.Stat(filepath.Join(s.database.ArchiveDir, s.database.Name)); err != nil {
			return fmt.Errorf("older profiles are in an archive on the server's host, so run this there: %w", err)
		}
	}
	return err
}

func (s *Store) writeFile(name string, data []byte) error {
	path := filepath.Join(s.database.ArchiveDir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	if (disk.Reserve{OneIn: 10, Most: 100 << 30}).Spare(filepath.Dir(path)) < int64(len(data)) {
		return errors.New("its disk is nearly full")
	}
	if err := atomicfile.Write(path, data, 0o600); err != nil {
		return err
	}
	// The file will be the only copy, so its name must outlast a crash too.
	folder, err := os.Open(filepath.Dir(path))
	if err != nil {
		return err
	}
	return errors.Join(folder.Sync(), folder.Close())
}

// move puts an owner's blobs into the archive. The statement locks the owner's row, and gives the bytes that it counts for.
func (s *Store) move(ctx context.Context, cluster, lock string, owner any, tables ...chunkTable) (bytes int64, err error) {
	err = s.transact(ctx, func(t *transaction) {
		if !t.scan([]any{&bytes}, lock+" FOR UPDATE", owner) {
			return
		}
		counted := bytes
		for _, table := range tables {
			var data []byte
			if t.err == nil {
				data, t.err = table.readChunks(ctx, s, owner, profile.MostBytes+2*profile.MostTraceBytes)
			}
			if t.err == nil && len(data) > 0 {
				t.err = s.writeFile(table.fileOf(s, ownerText(owner)), data)
				t.exec("REPLACE INTO commprof_archived (chunks, owner, cluster, bytes) VALUES (?, ?, ?, ?)",
					table, ownerText(owner), cluster, counted)
			}
			t.exec("DELETE FROM "+string(table)+" WHERE owner = ?", owner)
			counted = 0
		}
	})
	if err != nil {
		return 0, fmt.Errorf("the archive %s: %w", s.database.ArchiveDir, err)
	}
	return bytes, nil
}

// Overflow says what was moved to the archive, and how many bytes over its share the database still holds.
type Overflow struct {
	Moved int
	Left  int64
}

// ArchiveProfiles moves the cluster's oldest profiles, until the database holds no more than a share of bytes.
func (s *Store) ArchiveProfiles(ctx context.Context, cluster string, share int64) (Overflow, error) {
	return s.archiveRuns(ctx, cluster, share,
		"SELECT COALESCE(SUM(profile_bytes), 0) FROM commprof_run WHERE ", "id", runChunks, baseChunks)
}

// ArchiveTraces does the same for traces.
func (s *Store) ArchiveTraces(ctx context.Context, cluster string, share int64) (Overflow, error) {
	return s.archiveRuns(ctx, cluster, share, "SELECT COALESCE(SUM(bytes), 0) FROM commprof_trace WHERE ", "run_id", traceChunks)
}

func (s *Store) archiveRuns(ctx context.Context, cluster string, share int64, sum, id string, tables ...chunkTable) (Overflow, error) {
	held, err := scalar[int64](ctx, s, "SELECT ("+sum+`cluster = ?) -
		(SELECT COALESCE(SUM(bytes), 0) FROM commprof_archived WHERE chunks = ? AND cluster = ?)`, cluster, tables[0], cluster)
	over := Overflow{Left: held - share}
	for err == nil && over.Left > 0 {
		var oldest []any
		if oldest, err = query(ctx, s, idField, "SELECT owner FROM "+string(tables[0])+` STRAIGHT_JOIN commprof_run ON id = owner
			WHERE sequence = 0 AND cluster = ? ORDER BY owner LIMIT ?`, cluster, rowsPerPurge); len(oldest) == 0 {
			break
		}
		for _, run := range oldest {
			if err == nil && over.Left > 0 {
				var bytes int64
				if bytes, err = s.move(ctx, cluster, sum+id+" = ?", run, tables...); err == nil {
					over.Moved, over.Left = over.Moved+1, over.Left-bytes
				}
			}
		}
	}
	return over, err
}

// ArchiveSetAside moves the parts that came before a time and were set aside.
func (s *Store) ArchiveSetAside(ctx context.Context, cluster string, before time.Time) error {
	parts, err := query(ctx, s, func(id *string) []any { return []any{id} }, `SELECT id FROM commprof_part
		WHERE run_id = 0 AND cluster = ? AND received < ? AND EXISTS (SELECT 1 FROM commprof_part_chunk WHERE owner = id)`,
		cluster, before.Unix())
	for _, part := range parts {
		if _, err := s.move(ctx, cluster, "SELECT 0 FROM commprof_part WHERE id = ?", part, partChunks); err != nil {
			return err
		}
	}
	return err
}
