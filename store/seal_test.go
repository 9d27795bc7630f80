package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"commprof/internal/seal"
	"commprof/profile"
	"commprof/test/rig"
)

// The general log has every statement, and so all that another session of the nodes' account could see in the list of processes.
func TestOnlyTheServerReadsWhatNodesSend(t *testing.T) {
	t.Parallel()
	folder, ctx := t.TempDir(), t.Context()
	s, private := newSite(t, "--general-log", "--log-output=TABLE"), seal.NewKey()
	older := s.open(s.Collector)
	s.PublicKey = seal.Parse("", private, nil).Newest
	node, live := s.open(s.Collector), &LiveWriter{Database: s.Database}
	s.PrivateKeyFile = filepath.Join(folder, "key")
	server := s.open(s.Server)
	_, _, err := server.Migrate(ctx)
	rig.Check(t, err)

	job := profile.Job{Cluster: "c", ID: 1, UID: 7, Start: time.Now()}
	part := func(id string) Part { return Part{ID: id, Cluster: "c", JobID: 1, UID: 7} }
	data, err := (&profile.Profile{Job: job}).Encode()
	rig.Check(t, err)
	data = append(data, "\x50\x2a\x4d\x18\x06\x00\x00\x00SECRET"...) // a frame that Zstandard skips
	shown := func() int {
		count, err := scalar[int](ctx, &Store{db: s.server.Root}, "SELECT COUNT(*) FROM mysql.general_log WHERE "+
			"INSTR(argument, CONCAT('SEC', 'RET')) OR INSTR(argument, HEX(CONCAT('SEC', 'RET')))")
		rig.Check(t, err)
		return count
	}
	_, err = node.PutParts(ctx, []Upload{{part("together"), data}})
	rig.Check(t, errors.Join(err, node.PutPart(ctx, part("alone"), data),
		live.PutSnapshots(ctx, []Snapshot{{SnapshotKey{"c", 1, 7, PulseSnapshot, "n", 1}, job.Start.Unix(), time.Now(), data}})))
	if shown() > 0 {
		t.Error("a statement shows a job's data")
	}
	if rig.Check(t, older.PutPart(ctx, part("older"), data)); shown() == 0 {
		t.Error("the log does not even show data without a seal")
	}

	for _, keys := range []string{"", seal.NewKey(), private + "\r\n" + seal.NewKey() + "\r\n"} {
		want := seal.ErrNoKey
		if len(keys) > len(private) {
			want = nil
		}
		if keys != "" {
			rig.Check(t, os.WriteFile(s.PrivateKeyFile, []byte(keys), 0o600))
		}
		for id, want := range map[string]error{"alone": want, "together": want, "older": nil} {
			if read, err := server.ReadPart(ctx, part(id)); !errors.Is(err, want) || err == nil && !bytes.Equal(read, data) {
				t.Errorf("the part %s gave %q, %v", id, read, err)
			}
		}
		if read, err := server.Snapshots(ctx, job, PulseSnapshot); !errors.Is(err, want) || err == nil && len(read) != 1 {
			t.Errorf("%d snapshots, %v", len(read), err)
		}
	}

	for _, other := range []Part{{"alone", "d", 1, 7, "", 0}, {"alone", "c", 2, 7, "", 0}, {"alone", "c", 1, 8, "", 0}} {
		if _, err := server.ReadPart(ctx, other); !errors.Is(err, seal.ErrDamaged) {
			t.Errorf("a copy under %+v gave %v", other, err)
		}
	}
	if stored, err := partChunks.read(ctx, server, "alone", chunkSize); len(stored) != len(data)+seal.Overhead {
		t.Errorf("%d bytes became %d: %v", len(data), len(stored), err)
	} else if _, err := profile.DecodePart(bytes.NewReader(stored)); !errors.Is(err, profile.ErrNewer) {
		t.Errorf("a server that knows no seals would not wait: %v", err)
	}
}
