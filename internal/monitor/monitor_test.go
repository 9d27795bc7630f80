package monitor

import (
	"bytes"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"commprof/internal/config"
)

func expect(t *testing.T, m *Monitor, path string, status int, wants ...string) string {
	t.Helper()
	answer := httptest.NewRecorder()
	m.Routes()["GET "+path].ServeHTTP(answer, httptest.NewRequest(http.MethodGet, path, nil))
	for _, want := range wants {
		if answer.Code != status || !strings.Contains(answer.Body.String(), want) {
			t.Errorf("%s lacks %d and %q: %d\n%s", path, status, want, answer.Code, answer.Body)
		}
	}
	return answer.Body.String()
}

func noProblems(context.Context) []string       { return nil }
func noGauges(context.Context) ([]Gauge, error) { return nil, nil }

func TestAStuckTaskIsUnhealthy(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := New(slog.New(slog.DiscardHandler), noProblems, noGauges)
		outcome := make(chan error)
		go func() { _ = m.Task("merge", func(context.Context) error { return <-outcome })(t.Context()) }()
		time.Sleep(longestRound - time.Second)
		expect(t, m, "/healthz", 200, "ok")
		time.Sleep(time.Minute)
		expect(t, m, "/healthz", 503, "the merge task has been in one round for 16 minutes")
		expect(t, m, "/metrics", 200, "commprof_healthy 0")
		outcome <- errors.New("it failed")
		synctest.Wait()
		expect(t, m, "/metrics", 200, "commprof_healthy 1", `commprof_rounds_total{outcome="failed",task="merge"} 1`,
			`commprof_last_success_timestamp_seconds{task="merge"} 0`)
	})
}

func TestAHungReadingIsUnhealthyAndIsNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began, thaw := make(chan struct{}, 99), make(chan struct{})
		hang := func() { began <- struct{}{}; <-thaw }
		m := New(slog.New(slog.DiscardHandler), func(context.Context) []string { hang(); return nil },
			func(context.Context) ([]Gauge, error) { hang(); return []Gauge{{Name: "spool_files", Value: 3}}, nil })
		for range 3 {
			expect(t, m, "/healthz", 503, "hangs")
			if metrics := expect(t, m, "/metrics", 200, "commprof_gauges_read 0"); strings.Contains(metrics, "spool_files") {
				t.Error("a gauge that was not read has a value")
			}
		}
		close(thaw)
		synctest.Wait()
		if expect(t, m, "/metrics", 200, "commprof_healthy 1", "commprof_spool_files 3"); len(began) != 2 {
			t.Errorf("%d readings began", len(began))
		}
	})
}

func TestWhatTheLevelHidesIsStillCounted(t *testing.T) {
	var out bytes.Buffer
	m := New(NewLog(&out, config.Log{Format: "json", Level: "error"}), noProblems, noGauges)
	log := m.Log.With("task", "mail").With("job", 7)
	log.Info("sent")
	log.Warn("slow")
	log.Error("refused")
	if _, got, _ := strings.Cut(out.String(), `"level"`); got != `:"ERROR","msg":"refused","task":"mail","job":7}`+"\n" {
		t.Errorf("the log is %s", &out)
	}
	expect(t, m, "/metrics", 200, `commprof_logged_total{level="warn",task="mail"} 1`, `commprof_logged_total{level="error",task="mail"} 1`)
}
