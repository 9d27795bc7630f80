package monitor

import (
	"context"
	"io"
	"log/slog"

	"github.com/prometheus/client_golang/prometheus"

	"commprof/internal/config"
)

// NewLog returns a daemon's log.
func NewLog(out io.Writer, settings config.Log) *slog.Logger {
	var level slog.Level
	_ = level.UnmarshalText([]byte(settings.Level)) // the configuration has checked it
	options := &slog.HandlerOptions{Level: level}
	if settings.Format == "json" {
		return slog.New(slog.NewJSONHandler(out, options))
	}
	return slog.New(slog.NewTextHandler(out, options))
}

// counting counts warnings and errors by the "task" that a logger was made with, even those below the log's level.
type counting struct {
	slog.Handler
	counts           *prometheus.CounterVec
	warnings, errors prometheus.Counter
}

func newCounting(handler slog.Handler, counts *prometheus.CounterVec, task string) counting {
	return counting{handler, counts, counts.WithLabelValues(task, "warn"), counts.WithLabelValues(task, "error")}
}

func (c counting) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn || c.Handler.Enabled(ctx, level)
}

func (c counting) Handle(ctx context.Context, record slog.Record) error {
	if record.Level >= slog.LevelError {
		c.errors.Inc()
	} else if record.Level >= slog.LevelWarn {
		c.warnings.Inc()
	}
	if !c.Handler.Enabled(ctx, record.Level) {
		return nil
	}
	return c.Handler.Handle(ctx, record)
}

func (c counting) WithAttrs(attributes []slog.Attr) slog.Handler {
	c.Handler = c.Handler.WithAttrs(attributes)
	for _, attribute := range attributes {
		if attribute.Key == "task" {
			c = newCounting(c.Handler, c.counts, attribute.Value.String())
		}
	}
	return c
}

func (c counting) WithGroup(name string) slog.Handler {
	c.Handler = c.Handler.WithGroup(name)
	return c
}
