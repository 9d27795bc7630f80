package collector

import (
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"golang.org/x/sys/unix"

	"commprof/collector/rundir"
	"commprof/internal/config"
	"commprof/profile"
)

func TestAJobThatNobodyCollectsIsUnhealthy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		settings := config.Defaults()
		settings.RunDir, settings.Collector.SpoolDir = filepath.Join(t.TempDir(), "run"), t.TempDir()
		health := NewMonitor(settings, slog.New(slog.DiscardHandler))
		expect := func(after time.Duration, want string) {
			t.Helper()
			time.Sleep(after)
			answer := httptest.NewRecorder()
			if health.ServeHealth(answer, nil); !strings.Contains(answer.Body.String(), want) ||
				(answer.Code == http.StatusOK) != (want == "ok") {
				t.Errorf("got %d %s, want %q", answer.Code, answer.Body, want)
			}
		}
		expect(0, "run is missing")
		job := rundir.Job{Root: settings.RunDir, ID: 1, UID: uint32(os.Getuid())}
		locks, err := job.Begin(
			rundir.Record{Step: profile.Step{ID: "0", Start: time.Now()}, GID: uint32(os.Getgid())}, rundir.Quota{Node: 1 << 30})
		if err != nil {
			t.Fatal(err)
		}
		expect(time.Minute, "ok")
		expect(time.Hour, "ok")
		_, _ = unix.Close(locks[0]), unix.Close(locks[1])
		expect(time.Minute, "ok")
		expect(time.Hour, "not been collected 60 minutes after its end")
	})
}
