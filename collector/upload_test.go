package collector

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
	"commprof/collector/spool"
	"commprof/collector/symbols"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/report/view/reasons"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/forge"
	"commprof/test/rig"
)

func explains(p *profile.Profile, text string) bool {
	return slices.ContainsFunc(p.Gaps, func(gap profile.Gap) bool { return strings.Contains(reasons.Say(gap).Why, text) })
}

func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}

// newNode has folders of its own, and the given database.
func newNode(t *testing.T, site *config.Config) *config.Config {
	settings := *site
	settings.RunDir, settings.Collector.SpoolDir = filepath.Join(t.TempDir(), "run"), t.TempDir()
	settings.Database.Collector.PasswordFile, settings.Slurm.BinDir = "", t.TempDir()
	settings.Database.Nodes = 1
	return &settings
}

func openUploader(t *testing.T, settings *config.Config) *Uploader {
	u, err := OpenUploader(settings, slog.New(slog.DiscardHandler))
	rig.Check(t, err)
	t.Cleanup(u.Close)
	return u
}

func openDaemon(t *testing.T, settings *config.Config) *daemon {
	d, err := newDaemon(settings, symbols.NewHelper("false"), slog.New(slog.DiscardHandler))
	rig.Check(t, err)
	t.Cleanup(d.uploader.Close)
	return d
}

// collect runs the daemon until the returned function is called.
func collect(t *testing.T, settings *config.Config) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		if err := Run(ctx, settings, symbols.NewHelper("false"), slog.New(slog.DiscardHandler)); err != nil {
			t.Error(err)
		}
	}()
	stop = func() {
		cancel()
		<-ended
	}
	t.Cleanup(stop)
	return stop
}

// runStep leaves an ended step with some one-rank programs.
func runStep(t *testing.T, settings *config.Config, id uint32, programs, sites int) rundir.Job {
	job := rundir.Job{Root: settings.RunDir, ID: id, UID: uint32(os.Geteuid())}
	locks, err := job.Begin(
		rundir.Record{Step: profile.Step{ID: "0", Node: "n", Start: time.Now()}, GID: uint32(os.Getegid())}, rundir.Quota{Node: 1 << 30})
	rig.Check(t, err)
	for range programs {
		rig.Check(t, forge.Plant(t, job.Ranks(), forge.Rank(0, 1, sites)).Close())
	}
	rig.Check(t, errors.Join(unix.Close(locks[0]), unix.Close(locks[1])))
	return job
}

func TestUploading(t *testing.T) {
	var s site
	s.settings, s.db = database.Start(t)
	t.Run("a refused part blocks nothing", s.refusedPart)
	t.Run("a filling spool drops detail, and then nothing", s.fillingSpool)
	t.Run("a lost spool is bypassed", s.lostSpool)
	t.Run("a broken step record keeps its ranks", s.brokenRecord)
	t.Run("one job cannot fill the database", s.greedyJob)
	t.Run("a new source goes the whole way", s.newSource)
	t.Run("a newer spool file is sent as it is", s.newerSpoolFile)
}

type site struct {
	settings *config.Config
	db       *store.Store
}

func (s site) stored(t *testing.T, job uint32) (merged *profile.Profile, count int) {
	parts, err := s.db.PendingParts(t.Context(), s.settings.Cluster, store.JobKey{JobID: job, UID: uint32(os.Geteuid())})
	rig.Check(t, err)
	merged = &profile.Profile{}
	for _, part := range parts {
		data, err := s.db.ReadPart(t.Context(), part)
		rig.Check(t, err)
		decoded, err := profile.DecodePart(bytes.NewReader(data))
		rig.Check(t, err)
		merged = profile.Merge(merged, decoded)
	}
	return merged, len(parts)
}

func (s site) header(job uint32, id string) store.Part {
	return store.Part{ID: id, Cluster: s.settings.Cluster, JobID: job, UID: uint32(os.Geteuid()), Node: "n"}
}

func (s site) ended(t *testing.T, job uint32) (merged *profile.Profile) {
	eventually(t, "the step's end is stored", func() bool {
		merged, _ = s.stored(t, job)
		return len(merged.Steps) == 1 && merged.Steps[0].Ended
	})
	return merged
}

func (s site) refusedPart(t *testing.T) {
	settings := newNode(t, s.settings)
	u := openUploader(t, settings)
	rig.Check(t, os.WriteFile(filepath.Join(settings.Collector.SpoolDir, "1.part"), []byte("noise"), 0o600))
	rig.Check(t, os.Mkdir(filepath.Join(settings.Collector.SpoolDir, "2.part"), 0o700))
	for i := range 350 {
		id := fmt.Sprint("p", i)
		switch i {
		case 130:
			id = strings.Repeat("too long", 9)
		case 230:
			id = "p1" // stored already
		}
		_, err := u.Put(t.Context(), s.header(1, id), &profile.Profile{})
		rig.Check(t, err)
	}
	rig.Check(t, u.drain(t.Context()))
	left, _ := filepath.Glob(settings.Collector.SpoolDir + "/*")
	aside, _ := filepath.Glob(settings.Collector.SpoolDir + "/*.damaged")
	if _, count := s.stored(t, 1); count != 348 || len(left) != 3 || len(aside) != 3 {
		t.Errorf("%d stored; left: %v", count, left)
	}
}

func (s site) fillingSpool(t *testing.T) {
	settings := newNode(t, s.settings)
	settings.Collector.SpoolLimit = 256 << 10
	away := *settings
	away.Database.Address = filepath.Join(t.TempDir(), "none")
	const programs, sites = 60, 2000
	job := runStep(t, settings, 2, programs, sites)
	stop := collect(t, &away)
	eventually(t, "the spool is full", func() bool {
		var used int64
		files, _ := os.ReadDir(settings.Collector.SpoolDir)
		for _, file := range files {
			if info, err := file.Info(); err == nil {
				used += (info.Size()/4096 + 1) * 4096
			}
		}
		if used > settings.Collector.SpoolLimit {
			t.Fatalf("the spool holds %d bytes", used)
		}
		return used > settings.Collector.SpoolLimit*88/100
	})
	stop()
	if !job.Exists() {
		t.Fatal("the job's folder is gone, though the spool had no room for it")
	}
	collect(t, settings)
	got := s.ended(t, 2)
	whole := 0
	for _, world := range got.Worlds {
		if sends := world.Ranks[0].Calls[0].Count; sends != 7*sites {
			t.Errorf("%d sends", sends)
		}
		if len(world.Cells) == sites {
			whole++
		}
	}
	if len(got.Worlds) != programs || whole == 0 || whole == programs || !explains(got, "spool was filling up") {
		t.Errorf("%d worlds, %d of them whole; %+v", len(got.Worlds), whole, got.Gaps)
	}
}

func (s site) lostSpool(t *testing.T) {
	settings := newNode(t, s.settings)
	u := openUploader(t, settings)
	rig.Check(t, os.Remove(settings.Collector.SpoolDir))
	_, err := u.Put(t.Context(), s.header(3, "direct"), &profile.Profile{})
	rig.Check(t, err)
	if _, count := s.stored(t, 3); count != 1 {
		t.Errorf("%d stored", count)
	}
}

func (s site) brokenRecord(t *testing.T) {
	settings := newNode(t, s.settings)
	job := runStep(t, settings, 4, 1, 1)
	records, _ := filepath.Glob(filepath.Join(job.Ranks(), "..", "steps", "*"))
	rig.Check(t, os.WriteFile(records[0], []byte("{"), 0o600))
	collect(t, settings)
	if got := s.ended(t, 4); len(got.Worlds) != 1 || !explains(got, "was damaged") {
		t.Errorf("%+v", got)
	}
	eventually(t, "the folder is gone", func() bool { return !job.Exists() })
}

func (s site) greedyJob(t *testing.T) {
	settings := newNode(t, s.settings)
	settings.Retention.JobLimit = 4 << 10
	runStep(t, settings, 5, 40, 100)
	collect(t, settings)
	if got := s.ended(t, 5); len(got.Worlds) == 40 || !got.Worlds[len(got.Worlds)-1].Reduced || !explains(got, "more than the site keeps") {
		t.Errorf("%d worlds; %+v", len(got.Worlds), got.Gaps)
	}
}

func TestAHungDatabaseStallsNeitherCollectingNorShutdown(t *testing.T) {
	mute, err := net.Listen("tcp", "127.0.0.1:0")
	rig.Check(t, err)
	defer func() { _ = mute.Close() }()
	settings := newNode(t, config.Defaults())
	settings.Database.Address = mute.Addr().String()
	runStep(t, settings, 1, 1, 1)
	stop := collect(t, settings)
	connection, err := mute.Accept()
	rig.Check(t, err)
	defer func() { _ = connection.Close() }()

	second := runStep(t, settings, 2, 1, 1)
	eventually(t, "the second job is spooled", func() bool { return !second.Exists() })
	stop()
	parts, err := spool.Open(settings.Collector.SpoolDir, 1<<20)
	rig.Check(t, err)
	defer parts.Close()
	jobs := map[uint32]bool{}
	entries, err := parts.List()
	for _, entry := range entries {
		header, _, _ := entry.Read()
		jobs[header.JobID] = true
	}
	if err != nil || !jobs[1] || !jobs[2] {
		t.Errorf("the spool has jobs %v: %v", jobs, err)
	}
}

func TestPausesGrowAndVary(t *testing.T) {
	waits, away := newPauses(), errors.New("away")
	for range 20 {
		waits.after(away)
	}
	if a, b := waits.after(away), waits.after(away); a == b || min(a, b) < longestJitter/2 || max(a, b) > longestJitter {
		t.Errorf("pauses of %v and %v", a, b)
	}
	if none, first := waits.after(nil), waits.after(away); none != 0 || first > 2*shortestJitter {
		t.Errorf("after a success, pauses of %v and %v", none, first)
	}
}
