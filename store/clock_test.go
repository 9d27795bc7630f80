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
