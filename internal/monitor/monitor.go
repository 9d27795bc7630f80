// Package monitor tells operators how a daemon is: by its log, /healthz and Prometheus's /metrics.
// The last two are open to all, so they never name a job or a user.
package monitor

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"commprof/internal/addresses"
	"commprof/internal/cache"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"
	"golang.org/x/net/netutil"
)

const (
	// longestRound is far beyond every time limit within a round.
	longestRound = 15 * time.Minute
	// patience is within the ten seconds that Prometheus waits by default.
	patience = 5 * time.Second
)

// Monitor does nothing until it is asked.
type Monitor struct {
	Log *slog.Logger // counts what is logged as a warning or an error

	registry    *prometheus.Registry
	rounds      *prometheus.CounterVec
	lastSuccess *prometheus.GaugeVec
	check       func(context.Context) []string
	checked     *cache.Cache[struct{}, []string]

	mutex sync.Mutex
	began map[string]time.Time // the rounds in progress, by task
}

// New takes what says what is wrong, in words for anyone, and what reads the daemon's own gauges.
func New(log *slog.Logger, problems func(context.Context) []string, gauges func(context.Context) ([]Gauge, error)) *Monitor {
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return prometheus.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	logged := counter("commprof_logged_total", "Warnings and errors that were logged.", "task", "level")
	m := &Monitor{
		Log:      slog.New(newCounting(log.Handler(), logged, "other")),
		registry: prometheus.NewRegistry(),
		rounds:   counter("commprof_rounds_total", "Rounds of a task that have ended.", "task", "outcome"),
		lastSuccess: prometheus.NewGaugeVec(prometheus.GaugeOpts{
			Name: "commprof_last_success_timestamp_seconds", Help: "When a task last ended a round without an error.",
		}, []string{"task"}),
		check: problems, checked: cache.New[struct{}, []string](cache.For(time.Second)),
		began: map[string]time.Time{},
	}
	m.registry.MustRegister(logged, m.rounds, m.lastSuccess, collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}),
		onDemand{m, gauges, cache.New[struct{}, []Gauge](cache.For(5 * time.Second))})
	return m
}

// Task returns the same round, watched.
func (m *Monitor) Task(name string, round func(context.Context) error) func(context.Context) error {
	succeeded, failed := m.rounds.WithLabelValues(name, "ok"), m.rounds.WithLabelValues(name, "failed")
	lastSuccess := m.lastSuccess.WithLabelValues(name)
	return func(ctx context.Context) error {
		m.mutex.Lock()
		m.began[name] = time.Now()
		m.mutex.Unlock()
		err := round(ctx)
		m.mutex.Lock()
		delete(m.began, name)
		m.mutex.Unlock()
		if err != nil {
			failed.Inc()
			return err
		}
		succeeded.Inc()
		lastSuccess.SetToCurrentTime()
		return nil
	}
}

// read begins a reading that all who ask share, so that asking often costs the database nothing more.
// The wait outlasts a reading that ignores its context, as one of a hung disk does.
func read[Value any](latest *cache.Cache[struct{}, Value], find func(context.Context) (Value, error)) (wait func() (Value, error)) {
	answer := latest.Begin(struct{}{}, func() (Value, error) {
		ctx, cancel := context.WithTimeout(context.Background(), patience)
		defer cancel()
		return find(ctx)
	})
	return func() (Value, error) {
		left := time.Until(answer.Began.Add(patience + time.Second))
		ctx, cancel := context.WithTimeout(context.Background(), max(100*time.Millisecond, left))
		defer cancel()
		return answer.Wait(ctx)
	}
}

func (m *Monitor) problems() []string {
	problems, err := read(m.checked, func(ctx context.Context) ([]string, error) { return m.check(ctx), nil })()
	if problems = slices.Clone(problems); err != nil {
		problems = append(problems, "the check of health hangs")
	}
	m.mutex.Lock()
	defer m.mutex.Unlock()
	for _, task := range slices.Sorted(maps.Keys(m.began)) {
		if lasted := time.Since(m.began[task]); lasted > longestRound {
			problems = append(problems, fmt.Sprintf("the %s task has been in one round for %.0f minutes", task, lasted.Minutes()))
		}
	}
	return problems
}

// ServeHealth answers "ok", or 503 and a line for each problem.
func (m *Monitor) ServeHealth(w http.ResponseWriter, _ *http.Request) {
	if problems := m.problems(); len(problems) > 0 {
		http.Error(w, strings.Join(problems, "\n"), http.StatusServiceUnavailable)
		return
	}
	_, _ = fmt.Fprintln(w, "ok")
}

// Routes are those of docs/routes.md.
func (m *Monitor) Routes() map[string]http.Handler {
	return map[string]http.Handler{
		"GET /healthz": http.HandlerFunc(m.ServeHealth),
		// Compression would cost a collector more memory than all the rest.
		"GET /metrics": promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{DisableCompression: true, MaxRequestsInFlight: 4}),
	}
}

// Listen answers at the address, if there is one, until stop is called. With no host, that is the one which faces the peer.
func (m *Monitor) Listen(address, peer string) (stop func(), err error) {
	if address == "" {
		return func() {}, nil
	}
	if address, err = addresses.Narrow(context.Background(), address, peer); err != nil {
		return nil, fmt.Errorf("cannot offer metrics: %w", err)
	}
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return nil, fmt.Errorf("cannot offer metrics: %w", err)
	}
	mux := http.NewServeMux()
	for pattern, handler := range m.Routes() {
		mux.Handle(pattern, handler)
	}
	server := &http.Server{
		Handler: mux, MaxHeaderBytes: 16 << 10, ErrorLog: slog.NewLogLogger(m.Log.Handler(), slog.LevelDebug),
		ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 10 * time.Second,
	}
	go func() {
		const mostConnections = 32
		if err := server.Serve(netutil.LimitListener(listener, mostConnections)); !errors.Is(err, http.ErrServerClosed) {
			m.Log.Error("stopped offering metrics", "error", err)
		}
	}()
	return func() { _ = server.Close() }, nil
}
