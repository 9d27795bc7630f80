package store

import (
	"crypto/rand"
	"errors"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"commprof/internal/config"
	"commprof/profile"
	"commprof/test/rig"
)

func (s site) loggedBytes() (bytes int64) {
	logs, _ := filepath.Glob(filepath.Join(s.server.Folder, "data", "changes.0*"))
	for _, log := range logs {
		info, err := os.Stat(log)
		rig.Check(s.t, err)
		bytes += info.Size()
	}
	return bytes
}

func (s site) asAdministrator(statement string) {
	s.t.Helper()
	_, err := s.server.Root.Exec(statement)
	rig.Check(s.t, err)
}

func encoded(t *testing.T, content *profile.Profile) []byte {
	data, err := content.Encode()
	rig.Check(t, err)
	return data
}

// busyPulse is of 128 ranks, each with times of its own.
func busyPulse(age time.Duration) *profile.Profile {
	pulse := profile.Pulse{Key: "key", Size: 128}
	for rank := range 128 {
		pulse.Ranks = append(pulse.Ranks, profile.RankPulse{
			Rank: rank, Activity: profile.InCall, Place: 1 + mathrand.N(4), For: mathrand.Int64N(50),
			Run: age.Milliseconds() + mathrand.Int64N(50), MPI: mathrand.Int64N(age.Milliseconds()), Lately: uint8(mathrand.N(100)),
		})
	}
	return &profile.Profile{Pulses: []profile.Pulse{pulse}}
}

// runJob writes what one node does in a job of 4 hours, with the default settings, and then deletes it as the server does.
// A snapshot has the size of a real profile of 128 ranks.
func (s site) runJob(id uint32) (bytesLoggedPerDay int64) {
	const length, snapshotBytes, heartbeatBytes = 4 * time.Hour, 120_000, 1000
	t, ctx, every := s.t, s.t.Context(), config.Defaults().Collector
	node, server, before := &LiveWriter{Database: s.Database}, s.open(s.Server), s.loggedBytes()
	job := profile.Job{Cluster: "c", ID: id, UID: 7, Start: time.Now()}
	snapshotOf := func(kind SnapshotKind, content *profile.Profile) Snapshot {
		return Snapshot{SnapshotKey{"c", id, 7, kind, "n", 1}, job.Start.Unix(), time.Now(), encoded(t, content)}
	}
	var full profile.Profile
	for age, early := every.LiveInterval, 5; age <= length; age, early = age+every.LiveInterval, early-1 {
		snapshots := []Snapshot{snapshotOf(PulseSnapshot, busyPulse(age))}
		if early > 0 || age%every.SnapshotInterval == 0 {
			var noise strings.Builder
			for noise.Len()*5/8 < snapshotBytes {
				noise.WriteString(rand.Text())
			}
			full.Job.Name = noise.String()
			snapshots = append(snapshots, snapshotOf(FullSnapshot, &full))
		}
		rig.Check(t, node.PutSnapshots(ctx, snapshots))
		if age%every.Heartbeat == 0 {
			rig.Check(t, node.PutHeartbeat(ctx, "c", "n", []byte(strings.Repeat(rand.Text(), heartbeatBytes)[:heartbeatBytes])))
		}
	}
	if last, err := server.Snapshots(ctx, job, FullSnapshot); len(last) != 1 || last[0].Content.Job.Name != full.Job.Name {
		t.Errorf("%d snapshots came back, or not the last: %v", len(last), err)
	}
	if beats, err := server.Heartbeats(ctx, "c"); len(beats) == 0 || len(beats[0].Report) != heartbeatBytes {
		t.Errorf("%d heartbeats came back: %v", len(beats), err)
	}
	rig.Check(t, server.DropSnapshots(ctx, job, nil))
	if left, err := server.Snapshots(ctx, job, PulseSnapshot); len(left) > 0 || err != nil {
		t.Errorf("%d pulses are left: %v", len(left), err)
	}
	return (s.loggedBytes() - before) * int64(24*time.Hour/length)
}

func TestLiveDataStaysOutOfTheBinaryLog(t *testing.T) {
	t.Parallel()
	s := newSite(t, "--log-bin=changes", "--server-id=1", "--binlog-format=ROW", "--binlog-row-image=FULL", "--sync-binlog=0")
	ctx, server, node := t.Context(), s.open(s.Server), &LiveWriter{Database: s.Database}
	_, _, err := server.Migrate(ctx)
	rig.Check(t, errors.Join(err, node.Check(ctx)))
	if logged := s.runJob(1); logged != 0 {
		t.Errorf("a node logs %d bytes a day", logged)
	}

	// All else must still reach the replicas, also over a pool from which snapshots were deleted.
	rig.Check(t, node.PutSnapshots(ctx, []Snapshot{{SnapshotKey: SnapshotKey{Cluster: "c"}, Taken: time.Now(), Data: []byte("old")}}))
	rig.Check(t, server.DropOldSnapshots(ctx, "c", time.Now().Add(time.Hour)))
	before := s.loggedBytes()
	if rig.Check(t, server.SetOptedOut(ctx, "c", 7, true)); s.loggedBytes() == before {
		t.Error("the server's own change was not logged")
	}

	// As before `commprof setup` has been run for this release.
	s.asAdministrator("DROP DATABASE commprof_live")
	if err := node.Check(ctx); !errors.Is(err, ErrLogged) {
		t.Errorf("without the live schema: %v", err)
	}
	logged := s.runJob(2)
	t.Logf("without the live schema, a node logs %.1f MB a day", float64(logged)/1e6)
	if logged < 10e6 {
		t.Errorf("only %d bytes a day were counted without the live schema", logged)
	}
}
