package feed_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/sys/unix"

	"commprof/analysis/centre"
	"commprof/store"
	"commprof/test/database"
	"commprof/xdmod/feed"
)

// midnight starts 2026-03-02.
const midnight, day = 1772409600, 86400

// fixture is one test's cluster in a real database, and its feed.
type fixture struct {
	feed.Export
	t  *testing.T
	db *store.Store
}

func TestExport(t *testing.T) {
	_, db := database.Start(t)
	for name, test := range map[string]func(fixture){
		"keys": keys, "reruns": reruns, "changes": changes, "repairs": repairs,
		"failure": failure, "names": names, "copies": copies, "deleted": deleted, "rights": rights,
	} {
		t.Run(name, func(t *testing.T) {
			test(fixture{feed.Export{Source: db, Cluster: name, Resource: "hpc", Folder: filepath.Join(t.TempDir(), "feed")}, t, db})
		})
	}
}

// run takes times in seconds from midnight.
func run(id uint32, displayID string, start, end int64, mpiSeconds float64) centre.Record {
	return centre.Record{
		JobID: id, DisplayID: displayID, Start: midnight + start, End: midnight + end,
		User: "secret", Account: "secret", Partition: "secret",
		Application: "app" + displayID,
		Sums:        centre.Sums{Jobs: 1, MPIJobs: 1, Ranks: 2, RankSeconds: 2 * mpiSeconds, MPISeconds: mpiSeconds},
	}
}

func (f fixture) must(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f fixture) equal(got, want any) {
	f.t.Helper()
	if difference := cmp.Diff(want, got); difference != "" {
		f.t.Error(difference)
	}
}

func (f fixture) add(records ...centre.Record) {
	f.t.Helper()
	for _, record := range records {
		record.Cluster = f.Cluster
		f.must(f.db.PutRecord(f.t.Context(), record))
	}
}

func (f fixture) path(dayOfMonth string) string {
	return filepath.Join(f.Folder, f.Cluster+"-2026-03-"+dayOfMonth+".jsonl")
}

func dayOf(name string) string { return name[len(name)-len("02.jsonl"):][:2] }

// export returns the days of the month whose files it wrote.
func (f fixture) export() string {
	f.t.Helper()
	result, err := f.Run(f.t.Context())
	f.must(err)
	var days []string
	for _, file := range result.Written {
		days = append(days, dayOf(file.Name))
	}
	return strings.Join(days, " ")
}

func (f fixture) files() map[string]string {
	entries, err := os.ReadDir(f.Folder)
	f.must(err)
	files := map[string]string{}
	for _, entry := range entries {
		content, err := os.ReadFile(filepath.Join(f.Folder, entry.Name()))
		f.must(err)
		files[entry.Name()] = string(content)
	}
	return files
}

func (f fixture) lines(dayOfMonth string) (lines []feed.Line) {
	for text := range strings.Lines(f.files()[filepath.Base(f.path(dayOfMonth))]) {
		var line feed.Line
		f.must(json.Unmarshal([]byte(text), &line))
		lines = append(lines, line)
	}
	return lines
}

// check takes each line as "DAY: ID at START, MPI SECONDS".
func (f fixture) check(want ...string) {
	f.t.Helper()
	var got []string
	for _, day := range []string{"02", "03", "04"} {
		for _, line := range f.lines(day) {
			got = append(got, fmt.Sprintf("%s: %d at %d, %v", day, line.JobID, line.Start-midnight, line.MPISeconds))
		}
	}
	f.equal(got, want)
}

func keys(f fixture) {
	f.add(run(9, "7_1", 5, 20, 1), run(7, "7_2", 5, 10, 2), run(8, "8", 30, day-1, 4), run(8, "8", 0, 9, 3), run(10, "10", 0, day, 5))
	f.export()
	f.check("02: 7 at 5, 2", "02: 8 at 0, 3", "02: 8 at 30, 4", "02: 9 at 5, 1", "03: 10 at 0, 5")
	text := fmt.Sprint(f.files())
	f.equal(strings.Contains(text, "secret"), false)
	f.equal(strings.Count(f.files()[filepath.Base(f.path("02"))], `"flops":null`), 4)
	info, err := os.Stat(f.path("02"))
	f.must(err)
	f.equal(info.Mode()&0o007, os.FileMode(0))
}

// watched counts the days that are read, and fails at one.
type watched struct {
	feed.Source
	reads, failAt int
}

func (w *watched) EachRecord(ctx context.Context, cluster string, from, before time.Time, visit func(centre.Record) error) error {
	if w.reads++; w.reads == w.failAt {
		return errors.New("connection lost")
	}
	return w.Source.EachRecord(ctx, cluster, from, before, visit)
}

func reruns(f fixture) {
	f.add(run(1, "1", 0, 10, 0.1), run(2, "2", 0, day, 1e21))
	f.equal(f.export(), "02 03")
	first, source := f.files(), &watched{Source: f.db}
	f.Source = source
	f.equal(f.export(), "")
	f.equal(source.reads, 0)
	f.Folder = f.t.TempDir()
	f.export()
	f.equal(f.files(), first)
}

func changes(f fixture) {
	f.add(run(1, "1", 0, 10, 1), run(2, "2", 0, day, 2), run(3, "3", 0, 2*day, 3))
	f.export()
	f.add(run(4, "4", 0, 20, 4))
	f.equal(f.export(), "02")
	f.add(run(2, "2", 0, day, 7))
	f.equal(f.export(), "03")
	f.add(run(3, "3", 0, day+5, 3))
	f.equal(f.export(), "03 04")
	f.check("02: 1 at 0, 1", "02: 4 at 0, 4", "03: 2 at 0, 7", "03: 3 at 0, 3")
	f.Resource = "renamed"
	f.equal(f.export(), "02 03")
	f.equal(f.lines("02")[0].Resource, "renamed")
}

func repairs(f fixture) {
	f.add(run(1, "1", 0, 10, 1), run(2, "2", 0, day, 2))
	f.export()
	first := f.files()
	f.must(os.Remove(f.path("02")))
	f.must(os.WriteFile(f.path("02")+".tmp", []byte("from a killed export"), 0o600))
	f.equal(f.export(), "02")
	f.must(os.Truncate(f.path("03"), 9))
	f.equal(f.export(), "03")
	f.must(os.WriteFile(filepath.Join(f.Folder, ".repairs.exported"), []byte("{"), 0o600))
	f.equal(f.export(), "")
	f.equal(f.files(), first)
}

func failure(f fixture) {
	f.add(run(1, "1", 0, day, 1))
	f.export()
	before := f.files()
	f.add(run(1, "1", 0, 10, 1))
	f.Source = &watched{Source: f.db, failAt: 2}
	if _, err := f.Run(f.t.Context()); err == nil {
		f.t.Error("no error")
	}
	f.equal(f.files(), before)
	f.export()
	f.check("02: 1 at 0, 1")
}

func names(f fixture) {
	for given, want := range map[string]string{
		"Intel(R) MPI 2021.17": "Intel(R) MPI 2021.17", "größe模型": "größe模型", "": "none", "a😀\n\u202eb": "a___b", "=1+1": "_1+1",
		"a;=1;@b, +c-d": "a;_1;_b, _c-d", "Not profiled": "Not_profiled",
		`<img src="x">{a}&'`: "_img src=_x___a___", strings.Repeat("é", 200): strings.Repeat("é", feed.LongestName),
	} {
		record := run(1, "1", 0, 10, 1)
		record.Application, record.Library, record.Pattern, record.TopFinding = given, given, given, given
		f.add(record)
		f.export()
		line := f.lines("02")[0]
		f.equal([]string{line.Application, line.Library, line.Pattern, line.TopFinding}, []string{want, want, want, want})
	}
}

func copies(f fixture) {
	f.add(run(1, "1", 0, 10, 1), run(2, "2", 0, day, 2))
	f.export()
	known, err := feed.CopyChanged(f.Folder, f.t.TempDir(), nil)
	f.must(err)
	f.equal(len(known), 2)
	f.add(run(2, "2", 0, day, 3))
	f.export()
	from := f.Folder
	f.Folder = f.t.TempDir()
	_, err = feed.CopyChanged(from, f.Folder, known)
	f.must(err)
	f.check("03: 2 at 0, 3")
}

func deleted(f fixture) {
	ctx := f.t.Context()
	f.add(run(1, "1", 0, 10, 1), run(1, "1", 20, 30, 2), run(2, "2", 0, day, 3), run(3, "3", 0, day, 4))
	f.export()
	_, err := f.db.DropSummaries(ctx, f.Cluster, time.Unix(midnight+day, 0)) // so the first day is only in the feed
	f.must(err)
	f.must(f.db.Delete(ctx, store.Deletion{Cluster: f.Cluster, Runs: []store.Held{
		{JobKey: store.JobKey{JobID: 1}, Start: midnight}, {JobKey: store.JobKey{JobID: 2}, Start: midnight},
	}}))
	f.export()
	f.check("02: 1 at 20, 2", "03: 3 at 0, 4")
	f.equal(f.export(), "")
	lists, err := feed.ChangedDeleted(f.Folder, nil)
	f.must(err)
	f.equal([]any{len(lists), lists[0].Resource, len(lists[0].Runs)}, []any{1, "hpc", 2})
	lists, err = feed.ChangedDeleted(f.Folder, map[string]string{lists[0].Name: lists[0].Sum})
	f.must(err)
	f.equal(len(lists), 0)
}

func rights(f fixture) {
	const server, xdmod = 61001, 61002
	f.must(os.Mkdir(f.Folder, 0o755))
	if err := os.Chown(f.Folder, server, xdmod); err != nil {
		f.t.Skip("only root can give the folder away:", err)
	}
	f.add(run(1, "1", 0, 10, 1))
	f.export()
	for path, mode := range map[string]uint32{f.path("02"): 0o640, filepath.Join(f.Folder, ".rights.exported"): 0o600} {
		var file unix.Stat_t
		f.must(unix.Stat(path, &file))
		f.equal([]uint32{file.Uid, file.Gid, file.Mode & 0o777}, []uint32{server, xdmod, mode})
	}
}
