package spool_test

import (
	"errors"
	"os"
	"strconv"
	"testing"

	"commprof/collector/spool"
	"commprof/internal/store"
)

func TestPartsOutlastARestartInOrder(t *testing.T) {
	folder := t.TempDir()
	first, err := spool.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	if _, err := spool.Open(folder); err == nil {
		t.Error("a second collector got the spool")
	}
	for i := range 12 {
		if err := first.Put(store.Part{ID: strconv.Itoa(i), Node: "a\nb"}, []byte("x\ny")); err != nil {
			t.Fatal(err)
		}
	}
	first.Close()

	second, err := spool.Open(folder)
	if err != nil {
		t.Fatal(err)
	}
	defer second.Close()
	entries, err := second.List()
	if err != nil || len(entries) != 12 {
		t.Fatal(entries, err)
	}
	for i, entry := range entries {
		if header, data, err := entry.Read(); err != nil || header != (store.Part{ID: strconv.Itoa(i), Node: "a\nb"}) || string(data) != "x\ny" {
			t.Errorf("%+v %q %v", header, data, err)
		}
	}

	if err := os.Truncate(string(entries[0]), 5); err != nil {
		t.Fatal(err)
	}
	if _, _, err := entries[0].Read(); !errors.Is(err, spool.ErrDamaged) {
		t.Error(err)
	}
	err = errors.Join(entries[0].SetAside(), entries[1].Remove())
	queued, _ := second.List()
	if kept, _ := os.ReadDir(folder); err != nil || len(queued) != 10 || len(kept) != 11 {
		t.Errorf("%v; %d queued, %d kept", err, len(queued), len(kept))
	}
}
