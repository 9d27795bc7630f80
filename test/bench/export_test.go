package bench_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/test/database"
	"commprof/test/rig"
	"commprof/xdmod/feed"
)

// The million jobs are a year's, and a tenth of them end on its last day.
const (
	exportedJobs, busyDayJobs = 1_000_000, 100_000
	mostExportSeconds         = 5
	mostExportMiB             = 64
)

// BenchmarkExport times the whole command against a real database.
func BenchmarkExport(b *testing.B) {
	settings, db := database.Start(b)
	year := database.Year()
	database.Fill(b, db, exportedJobs-busyDayJobs, centre.Period{From: year.From, Before: year.Last()})
	var busy []centre.Record
	for record := range database.Records(busyDayJobs, centre.Period{From: year.Last(), Before: year.Before}) {
		record.JobID += exportedJobs
		if busy = append(busy, record); len(busy) == busyDayJobs/20 {
			if err := db.AddRecords(b.Context(), busy); err != nil {
				b.Fatal(err)
			}
			busy = nil
		}
	}

	shell := rig.NewShell(b)
	rows := []string{"1,000,000 stored jobs\tfiles\tjobs\ts\tpeak, MiB"}
	export := func(what string, files int) {
		began := time.Now()
		// GNU time, because a child of this large process would inherit its peak.
		output := shell.Must("/usr/bin/time", "-f%M", "-o", "peak", rig.Commprof(),
			"--config", settings.Path, "xdmod", "export", "-o", "feed", "--format", "json")
		seconds := time.Since(began).Seconds()
		kibibytes, err := strconv.Atoi(strings.TrimSpace(shell.Must("cat", "peak")))
		var result feed.Result
		if err != nil || json.Unmarshal([]byte(output), &result) != nil || len(result.Written) != files {
			b.Fatalf("%s: %v\n%s", what, err, output)
		}
		jobs := 0
		for _, file := range result.Written {
			jobs += file.Jobs
		}
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%.2f\t%d", what, files, jobs, seconds, kibibytes>>10))
		if files <= 1 && seconds > mostExportSeconds || kibibytes>>10 > mostExportMiB {
			b.Errorf("over a limit: %s", rows[len(rows)-1])
		}
	}
	exportDay := func(what string, day time.Time) {
		if err := os.Remove(filepath.Join(shell.Folder, "feed", database.Cluster+"-"+day.Format(time.DateOnly)+".jsonl")); err != nil {
			b.Fatal(err)
		}
		export(what, 1)
	}
	export("the whole year", year.Days())
	export("nothing new", 0)
	exportDay("an ordinary day", year.From)
	exportDay("a busy day", year.Last())
	printTable(b, rows)
}
