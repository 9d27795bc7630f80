package store

import (
	"testing"
	"time"

	"commprof/test/rig"
)

func TestAPartIsDatedByTheDatabasesClock(t *testing.T) {
	s, ctx := openEmpty(t), t.Context()
	_, _, err := s.Migrate(ctx)
	rig.Check(t, err)
	s.db.SetMaxOpenConns(1)
	_, err = s.db.ExecContext(ctx, "SET timestamp = UNIX_TIMESTAMP() + 200")
	rig.Check(t, err)
	now, err := scalar[int64](ctx, s, "SELECT UNIX_TIMESTAMP()")
	rig.Check(t, err)
	rig.Check(t, s.PutPart(ctx, Part{ID: "a", Cluster: "c", JobID: 1, At: time.Now().Unix()}, []byte("x")))
	parts, err := s.PendingParts(ctx, "c", JobKey{JobID: 1})
	if err != nil || len(parts) != 1 || max(parts[0].At-now, now-parts[0].At) > 60 {
		t.Errorf("at %d: %+v, %v", now, parts, err)
	}
}

func TestAHeartbeatFromBeforeTheClockWasSetBackIsOld(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	server, node := s.open(s.Server), &LiveWriter{Database: s.Database}
	_, _, err := server.Migrate(ctx)
	rig.Check(t, err)
	// Both hosts wrote to the logged table while the clock was ten minutes ahead, and only one has written since.
	for _, host := range []string{"alive", "dead"} {
		s.asAdministrator("INSERT INTO commprof.commprof_heartbeat VALUES ('c', '" + host + "', 0, UNIX_TIMESTAMP() + 600, 'stale')")
	}
	rig.Check(t, node.PutHeartbeat(ctx, "c", "alive", []byte("fresh")))

	all, err := server.Heartbeats(ctx, "c")
	if err != nil || len(all) != 2 || string(all[0].Report) != "fresh" || all[1].Age < 5*time.Minute {
		t.Errorf("of all: %+v, %v", all, err)
	}
	if late, err := server.HeartbeatsWithin(ctx, "c", time.Minute); err != nil || len(late) != 1 || string(late[0].Report) != "fresh" {
		t.Errorf("of the last minute: %+v, %v", late, err)
	}
	if recent, err := server.RecentReports(ctx); err != nil || len(recent) != 2 || string(recent[0].Report) != "fresh" {
		t.Errorf("of the last hour: %+v, %v", recent, err)
	}
}
