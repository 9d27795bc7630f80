package collector

import (
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
	"commprof/internal/config"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/store"
	"commprof/test/forge"
	"commprof/test/rig"
)

func (s site) newerSpoolFile(t *testing.T) {
	const data = "commprof profile 99\nwhatever a later release writes"
	settings, header := newNode(t, s.settings), s.header(90, "newer")
	u := openUploader(t, settings)
	rig.Check(t, u.spool.Put(header, []byte(data)))
	rig.Check(t, u.drain(t.Context()))
	if got, err := s.db.ReadPart(t.Context(), store.Part{ID: header.ID}); string(got) != data || err != nil {
		t.Errorf("the database has %q, %v", got, err)
	}
}

func TestOnlyThePluginCanMakeAJobWaitForANewerCollector(t *testing.T) {
	for _, stated := range []int{segment.Version, segment.Version + 1} {
		settings := newNode(t, config.Defaults())
		rig.Check(t, rundir.Prepare(settings.RunDir))
		folder := rundir.Job{Root: settings.RunDir, ID: 1, UID: uint32(os.Geteuid())}
		locks, err := folder.Begin(rundir.Record{
			Step: profile.Step{ID: "0", Node: "n", Start: time.Now()}, GID: uint32(os.Getegid()), Layout: stated,
		}, rundir.Quota{Node: 1 << 30})
		rig.Check(t, err)
		rank := forge.Rank(0, 1, 1)
		rank.Header.Version++
		rig.Check(t, errors.Join(forge.Plant(t, folder.Ranks(), rank).Close(), unix.Close(locks[0]), unix.Close(locks[1])))

		job := openDaemon(t, settings).newJob(folder, slog.New(slog.DiscardHandler))
		done, err := job.advance(t.Context())
		job.sources.Close()
		left, _ := filepath.Glob(filepath.Join(folder.Ranks(), "*"+segment.SuffixRecording))
		waits := !done && len(left) == 1 && err != nil && strings.Contains(err.Error(), "restart the collector")
		cleared := done && len(left) == 0 && err == nil
		if newer := stated > segment.Version; waits != newer || cleared == newer {
			t.Errorf("with layout %d in the record: done %v, %v left, %v", stated, done, left, err)
		}
	}
}
