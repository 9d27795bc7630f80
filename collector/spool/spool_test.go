package spool_test

import (
	"errors"
	"os"
	"path/filepath"
	"strconv"
	"testing"

	"commprof/collector/spool"
	"commprof/store"
	"commprof/test/rig"
)

func TestPartsOutlastARestartInOrder(t *testing.T) {
	folder := t.TempDir()
	first, err := spool.Open(folder, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := spool.Open(folder, 1<<20); err == nil {
		t.Error("a second collector got the spool")
	}
	for i := range 12 {
		if err := first.Put(store.Part{ID: strconv.Itoa(i), Node: "a\nb"}, []byte("x\ny")); err != nil {
			t.Fatal(err)
		}
	}
	first.Close()
	for _, unfinished := range []string{".1.part123", ".writing-123"} {
		if err := os.WriteFile(filepath.Join(folder, unfinished), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}

	second, err := spool.Open(folder, 1<<20)
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	entries, err := second.List()
	if err != nil || len(entries) != 12 {
		t.Fatal(entries, err)
	}
	for i, entry := range entries {
		if header, data, err := entry.Read(); err != nil ||
			header != (store.Part{ID: strconv.Itoa(i), Node: "a\nb"}) || string(data) != "x\ny" {
			t.Errorf("%+v %q %v", header, data, err)
		}
	}

	if err := os.Truncate(string(entries[0]), 5); err != nil {
		t.Fatal(err)
	}
	if _, _, err := entries[0].Read(); !errors.Is(err, spool.ErrDamaged) {
		t.Error(err)
	}
	second.SetAside(entries[0])
	second.Remove(entries[1])
	queued, err := second.List()
	if kept, _ := os.ReadDir(folder); err != nil || len(queued) != 10 || len(kept) != 11 {
		t.Errorf("%v; %d queued, %d kept", err, len(queued), len(kept))
	}
}

func TestTheQueueAndWhatIsSetAsideAreBounded(t *testing.T) {
	const limit = 200 << 10
	folder := t.TempDir()
	s, err := spool.Open(folder, limit)
	if err != nil {
		t.Fatal(err)
	}
	defer s.Close()
	put := 0
	for ; err == nil && put < 1000; put++ {
		err = s.Put(store.Part{ID: "p"}, []byte("x"))
	}
	if !errors.Is(err, spool.ErrFull) || put != limit*9/10/4096+1 {
		t.Fatalf("part %d: %v", put, err)
	}
	entries, _ := s.List()
	deleted := 0
	for _, entry := range entries {
		deleted += len(s.SetAside(entry))
	}
	if kept, _ := os.ReadDir(folder); len(kept) != limit/10/4096 ||
		deleted != len(entries)-len(kept) || s.Put(store.Part{ID: "p"}, []byte("x")) != nil {
		t.Errorf("%d kept, %d deleted", len(kept), deleted)
	}
}

func TestAnOpenFolderIsClosedToUsers(t *testing.T) {
	folder := t.TempDir()
	rig.Check(t, os.Chmod(folder, 0o755))
	parts, err := spool.Open(folder, 1<<20)
	rig.Check(t, err)
	defer parts.Close()
	info, err := os.Stat(folder)
	if rig.Check(t, err); info.Mode().Perm() != 0o700 {
		t.Errorf("its mode is %o", info.Mode().Perm())
	}
}

func TestNothingThatTheQueueMayNeedIsUnneeded(t *testing.T) {
	folder := t.TempDir()
	larger, err := spool.Open(folder, 4*spool.Spare(folder)+1<<30)
	rig.Check(t, err)
	defer larger.Close()
	if bytes := larger.Unneeded(); bytes > 0 {
		t.Errorf("a spool that is larger than its disk leaves %d bytes", bytes)
	}
}
