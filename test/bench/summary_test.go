package bench_test

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/server"
	"commprof/test/database"
	"commprof/test/rig"
)

const summarisedJobs, mostSummarySeconds = 1_000_000, 2

// BenchmarkSummary times the whole command, as staff, against a real server and database. Only sacct is a stand-in.
func BenchmarkSummary(b *testing.B) {
	settings, db := database.Start(b)
	database.Fill(b, db, summarisedJobs, database.Year())
	settings.Centre.StaffUsers, settings.Slurm.BinDir = []string{strconv.Itoa(os.Getuid())}, b.TempDir()
	if err := os.WriteFile(filepath.Join(settings.Slurm.BinDir, "sacct"), []byte("#!/bin/sh\n"), 0o755); err != nil {
		b.Fatal(err)
	}
	ctx, stop := context.WithCancel(b.Context())
	stopped := make(chan error)
	go func() { stopped <- server.Run(ctx, settings, slog.New(slog.DiscardHandler)) }()
	defer func() {
		stop()
		if err := <-stopped; err != nil {
			b.Error(err)
		}
	}()
	summarise := func(arguments ...string) ([]byte, error) {
		return exec.Command(rig.Commprof(), append([]string{"--config", settings.Path, "summary"}, arguments...)...).Output()
	}
	for range 100 {
		if _, err := summarise("--until", "1970"); err == nil {
			break
		}
		time.Sleep(100 * time.Millisecond)
	}

	rows := []string{"1,000,000 jobs in a year\tjobs\tfirst, s\tmedian of 5, s\toutput, MB"}
	for _, asked := range []struct{ since, by, format string }{
		{"1 month", "application", "text"}, {"1 month", "user", "html"}, {"1 month", "account", "csv"},
		{"1 month", "finding", "json"}, {"1 year", "user", "html"},
	} {
		var seconds []float64
		var output []byte
		for range 5 {
			began := time.Now()
			var err error
			if output, err = summarise("--since", asked.since, "--by", asked.by, "--format", asked.format); err != nil {
				b.Fatal(err)
			}
			seconds = append(seconds, time.Since(began).Seconds())
		}
		var summary centre.Summary
		if figures, _ := summarise("--since", asked.since, "--format", "json"); json.Unmarshal(figures, &summary) != nil ||
			summary.Total.Jobs < summarisedJobs/13 {
			b.Fatalf("the summary has %d jobs", summary.Total.Jobs)
		}
		typical := slices.Sorted(slices.Values(seconds))[2]
		rows = append(rows, fmt.Sprintf("%s by %s, %s\t%d\t%.2f\t%.2f\t%.3f",
			asked.since, asked.by, asked.format, summary.Total.Jobs, seconds[0], typical, float64(len(output))/1e6))
		if asked.since == "1 month" && typical > mostSummarySeconds {
			b.Errorf("over the limit: %s", rows[len(rows)-1])
		}
	}
	printTable(b, append(rows, timeEarlierJobs(b, db)))
}
