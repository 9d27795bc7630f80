package compatibility_test

import (
	"bytes"
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log/slog"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"commprof/analysis/centre"
	"commprof/analysis/replay"
	"commprof/collector"
	"commprof/internal/config"
	"commprof/internal/seal"
	"commprof/profile"
	"commprof/store"
	"commprof/test/mysqld"
	"commprof/test/rig"
)

// site has a database with today's accounts, and neither Slurm nor mail.
type site struct {
	*testing.T
	root  *sql.DB
	port  string
	shell rig.Shell
}

func newSite(t *testing.T) site {
	port := rig.FreePort(t)
	server := mysqld.Start(t, "--skip-networking=0", "--bind-address=127.0.0.1", "--port="+port)
	server.Root.SetMaxOpenConns(1) // so that USE holds
	shell := rig.Shell{T: t, Folder: server.Folder}
	for _, account := range []string{"SERVER", "COLLECTOR"} {
		rig.Check(t, os.Chmod(shell.Write(account, account+"_PASSWORD"), 0o600))
	}
	settings := shell.Write("commprof.toml", fmt.Sprintf(`cluster = "test"
		database = { address = "127.0.0.1:%s", nodes = 1, `+
		`server_password_file = "%[2]s/SERVER", collector_password_file = "%[2]s/COLLECTOR" }
		server = { socket = "%[2]s/api", poll = "100ms" }
		slurm.bin_dir = "%[2]s"
		mail.sendmail = "/bin/false"
		centre.staff_users = ["%d"]`, port, server.Folder, os.Getuid()))
	return site{t, server.Root, port, shell.With(config.PathVariable + "=" + settings)}
}

func (s site) in(t *testing.T) site {
	s.T, s.shell.T = t, t
	return s
}

func (s site) exec(statements string) {
	s.Helper()
	_, err := s.root.Exec(statements)
	rig.Check(s.T, err)
}

func (s site) commprof(words ...string) []byte {
	s.Helper()
	return []byte(s.shell.Must(append([]string{rig.Commprof()}, words...)...))
}

// rows gives each row's values with tabs between them, sorted.
func (s site) rows(query string) (all []string) {
	s.Helper()
	rows, err := s.root.Query(query)
	rig.Check(s.T, err)
	defer func() { _ = rows.Close() }()
	columns, err := rows.Columns()
	rig.Check(s.T, err)
	for rows.Next() {
		values, targets := make([]sql.NullString, len(columns)), make([]any, len(columns))
		for i := range values {
			targets[i] = &values[i]
		}
		rig.Check(s.T, rows.Scan(targets...))
		texts := make([]string, len(values))
		for i, value := range values {
			if texts[i] = value.String; !value.Valid {
				texts[i] = "NULL"
			}
		}
		all = append(all, strings.Join(texts, "\t"))
	}
	rig.Check(s.T, rows.Err())
	slices.Sort(all)
	return all
}

func (s site) empty() {
	s.exec("DROP DATABASE IF EXISTS commprof")
	socket := config.Database{Address: s.shell.Folder + "/socket"}
	rig.Check(s.T, store.With(socket, config.Account{User: "root"}, func(db *store.Store) error {
		return db.Grant(s.Context(), store.Grants{
			Database: config.Defaults().Database, ServerPassword: "SERVER_PASSWORD", CollectorPassword: "COLLECTOR_PASSWORD",
			ServerHosts: []string{"127.0.0.1"}, CollectorHosts: []string{"127.0.0.1"},
		})
	}))
	s.exec("USE commprof")
}

// contents gives what each table and view holds, by the query that reads all of its columns.
func (s site) contents() map[string][]string {
	all := map[string][]string{}
	for _, table := range s.rows("SHOW TABLES") {
		columns := s.rows("SELECT column_name FROM information_schema.columns WHERE table_schema = 'commprof' AND table_name = '" +
			table + "'")
		query := "SELECT `" + strings.Join(columns, "`, `") + "` FROM " + table
		all[query] = s.rows(query)
	}
	return all
}

func (s site) structure() []string {
	return slices.Concat(
		s.rows(`SELECT table_name, column_name, data_type, character_maximum_length, is_nullable, column_default, collation_name
			FROM information_schema.columns JOIN information_schema.tables USING (table_schema, table_name)
			WHERE table_schema = 'commprof' AND table_type = 'BASE TABLE'`),
		s.rows("SELECT table_name, column_name FROM information_schema.columns WHERE table_schema = 'commprof'"),
		s.rows("SELECT table_name, index_name, seq_in_index, column_name, "+
			"non_unique FROM information_schema.statistics WHERE table_schema = 'commprof'"))
}

func (s site) eventually(what string, holds func() bool) {
	s.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			s.Fatalf("gave up waiting until %s", what)
		}
	}
}

func TestDatabases(t *testing.T) {
	shared := newSite(t)
	shared.empty()
	shared.commprof("db", "migrate")
	fresh := shared.structure()
	eachFixture(t, func(t *testing.T, f fixture) {
		s := shared.in(t)
		s.migrate(f)
		if difference := cmp.Diff(fresh, s.structure()); difference != "" {
			t.Errorf("it differs from a new database, as if a released migration had been edited:\n%s", difference)
		}
		s.openEveryBlob(f)
		t.Run("answers", func(t *testing.T) { s.in(t).answers(f) })
		t.Run("its nodes can still write", func(t *testing.T) { s.in(t).writeAsItsNodes(f) })
		t.Run("its spool is sent", func(t *testing.T) { s.in(t).sendSpool(f) })
	})
	t.Run("newer", func(t *testing.T) { shared.in(t).newerSchema() })
}

func (s site) migrate(f fixture) {
	s.empty()
	// The views of a site that setup has yet to close belong to this account.
	s.exec("CREATE USER commprof_server@'%' IDENTIFIED BY 'unused'; GRANT SELECT ON commprof.* TO commprof_server@'%'")
	s.exec(string(read(s.T, f.path("database.sql.gz"))))
	before := s.contents()
	if f.schema < store.SchemaVersion() {
		if result := s.shell.Run(rig.Commprof(), "server"); result.Status != 1 || !strings.Contains(result.Stderr, "commprof db migrate") {
			s.Errorf("the server on the old schema: %+v", result)
		}
	}
	checkKept(s.T, "the migration", fmt.Appendf(nil, `{"from": %d, "to": %d}`, f.schema, store.SchemaVersion()),
		s.commprof("db", "migrate", "--format", "json"), nil)
	for query, want := range before {
		if got := s.rows(query); !slices.Equal(want, got) && !strings.HasSuffix(query, "schema_version") {
			s.Errorf("%s gave %d rows, and now %d that differ", query, len(want), len(got))
		}
	}
}

// openEveryBlob takes each for a whole profile: a fixture has none of over one chunk.
func (s site) openEveryBlob(f fixture) {
	for _, table := range []string{"run_chunk", "base_chunk"} {
		for _, data := range s.rows("SELECT data FROM commprof_" + table) {
			openWhole(s.T, table, []byte(data))
		}
	}
	text, err := os.ReadFile(f.path("private.key")) // which a build before seals lacks, and does not need
	keys := seal.Parse("private.key", string(text), err)
	for _, table := range []string{"part JOIN commprof_part_chunk ON owner = id", "snapshot"} {
		for _, row := range s.rows("SELECT CONCAT_WS(' ', job_id, uid, cluster), data FROM commprof_" + table) {
			subject, sealed, _ := strings.Cut(row, "\t")
			data, err := keys.Open(subject, []byte(sealed))
			rig.Check(s.T, err)
			openWhole(s.T, table, data)
		}
	}
	// Traces go after the 19 bytes of the profile's first line.
	for _, data := range s.rows("SELECT CONCAT(LEFT(run.data, 19), trace.data, SUBSTRING(run.data, " +
		"20)) FROM commprof_run_chunk AS run JOIN commprof_trace_chunk AS trace USING (owner)") {
		checkReplays(s.T, openWhole(s.T, "a traced profile", []byte(data)))
	}
}

func (s site) serve() {
	server := exec.CommandContext(s.Context(), rig.Commprof(), "server")
	server.Env = append(server.Environ(), s.shell.Environment...)
	rig.Check(s.T, server.Start())
	s.Cleanup(func() { _ = server.Wait() })
	s.eventually("the server answers, and each run has its record and its ledger", func() bool {
		return s.shell.Run(rig.Commprof(), "jobs").Status == 0 &&
			len(s.rows("SELECT 1 FROM commprof_record")) == len(s.rows("SELECT 1 FROM commprof_run")) &&
			len(s.rows("SELECT 1 FROM commprof_ledger_progress WHERE ended_before = 0")) > 0
	})
}

// answers holds today's against the old build's own, and against sums of its reports, as the oldest gave only those.
func (s site) answers(f fixture) {
	s.serve()
	var listing centre.Listing
	listed := s.commprof("jobs", "--all", "--format", "json")
	rig.Check(s.T, json.Unmarshal(listed, &listing))
	var want centre.Figures
	var sent float64
	for _, path := range glob(s.T, f.path("answers/report-*")) {
		old := read(s.T, path)
		report := rig.ParseReport(s.T, string(old))
		now := s.commprof("report", report.Job.DisplayID, "--format", "json")
		checkKept(s.T, filepath.Base(path), old, now, judgements)
		s.checkListed(listing, report)
		if f.schema < 10 { // its records had no ledger
			s.checkDivided(report.Job.ID, now)
		} else {
			s.checkDivided(report.Job.ID, old)
		}
		want.Jobs, want.MPIJobs = want.Jobs+1, want.MPIJobs+uint64(min(len(report.Worlds), 1))
		want.CoreHours += float64(report.Job.CPUs) * report.Job.End.Sub(report.Job.Start).Hours()
		for _, world := range report.Worlds {
			for _, call := range world.Calls {
				sent += float64(call.BytesSent)
			}
		}
	}
	var got centre.Summary
	// The period and the viewer differ, and there is no sacct.
	checkAnswer := func(name string, now []byte) {
		if f.hasTraces() { // the build before traces had neither command
			checkKept(s.T, name, read(s.T, f.path(name)), now,
				regexp.MustCompile(`^\.(from|to|until|viewer|not_measured|all_core_hours|profiled_share)`))
		}
	}
	checkAnswer("answers/jobs.json.gz", listed)
	first, last := listing.Jobs[len(listing.Jobs)-1].Start.UTC(), listing.Jobs[0].End.UTC()
	if last.After(time.Now()) {
		s.Skipf("a summary ends with today, and this machine's clock is behind the fixture's, %v", last)
	}
	summed := s.commprof("summary", "--since", first.Format(time.DateOnly), "--until", last.Format(time.DateOnly), "--format", "json")
	rig.Check(s.T, json.Unmarshal(summed, &got))
	if total := got.Total; len(listing.Jobs) != int(want.Jobs) || total.Jobs != want.Jobs || total.MPIJobs != want.MPIJobs ||
		math.Abs(total.CoreHours-want.CoreHours) > 1e-3 || *total.BytesSent != sent {
		s.Errorf("%d jobs are listed, and the summary is not %+v with %v bytes:\n%s", len(listing.Jobs), want, sent, summed)
	}
	checkAnswer("answers/summary.json.gz", summed)
}

// checkDivided holds the view's buckets against a report's, with no rebuild.
func (s site) checkDivided(job uint32, report []byte) {
	var now struct {
		Time struct{ Shares map[string]float64 }
	}
	rig.Check(s.T, json.Unmarshal(report, &now))
	for bucket, share := range now.Time.Shares {
		query := fmt.Sprintf("SELECT ABS(COALESCE(%s_core_seconds, 0) - %g * core_seconds) < 1e-6 FROM commprof_jobs WHERE job_id = %d",
			bucket, share, job)
		if !slices.Equal(s.rows(query), []string{"1"}) {
			s.Errorf("job %d has %v in %s by its report, and not by the view", job, share, bucket)
		}
	}
}

func (s site) checkListed(listing centre.Listing, report rig.Report) {
	var ranks uint64
	for _, world := range report.Worlds {
		ranks += uint64(world.MeasuredRanks)
	}
	job := report.Job
	if !slices.ContainsFunc(listing.Jobs, func(l centre.ListedJob) bool {
		return l.JobID == job.DisplayID && l.User == job.User && l.State == job.State &&
			l.End.Equal(job.End) && *l.Ranks == ranks && !l.Dropped
	}) {
		s.Errorf("%+v with %d ranks is not among %+v", job, ranks, listing.Jobs)
	}
}

// writeAsItsNodes adds the rows that its collectors wrote, with their columns, under today's grants.
func (s site) writeAsItsNodes(f fixture) {
	node, err := sql.Open("mysql", "commprof_collector:COLLECTOR_PASSWORD@tcp(127.0.0.1:"+s.port+")/commprof")
	rig.Check(s.T, err)
	defer func() { _ = node.Close() }()
	dump := read(s.T, f.path("database.sql.gz"))
	for table, verb := range map[string]string{"part": "INSERT", "part_chunk": "INSERT", "snapshot": "REPLACE", "heartbeat": "REPLACE"} {
		want := len(s.rows("SELECT 1 FROM commprof_" + table))
		s.exec("DELETE FROM commprof_" + table)
		statements := regexp.MustCompile("(?m)^INSERT( INTO `commprof_"+table+"` .*);$").FindAllSubmatch(dump, -1)
		for _, statement := range statements {
			_, err := node.Exec(verb + string(statement[1]))
			rig.Check(s.T, err)
		}
		if len(statements) < want || len(statements) == 0 && bytes.Contains(dump, []byte("TABLE `commprof_"+table+"`")) {
			s.Errorf("the dump has %d rows of %s", len(statements), table)
		}
	}
}

// sendSpool is an upgraded node's first start. The spool has ring.c on two ranks.
func (s site) sendSpool(f fixture) {
	settings, err := config.Load(filepath.Join(s.shell.Folder, "commprof.toml"))
	rig.Check(s.T, err)
	settings.Collector.SpoolDir = s.TempDir()
	rig.Check(s.T, os.CopyFS(settings.Collector.SpoolDir, os.DirFS(f.path("spool"))))
	uploader, err := collector.OpenUploader(settings, slog.New(slog.DiscardHandler))
	rig.Check(s.T, err)
	defer uploader.Close()
	ctx, stop := context.WithCancel(s.Context())
	defer stop()
	go uploader.Run(ctx)
	s.eventually("the spool is empty", func() bool {
		left, _ := os.ReadDir(settings.Collector.SpoolDir)
		return len(left) == 0
	})

	var parts []*profile.Profile
	for _, path := range glob(s.T, f.path("spool/*.part")) {
		header, data, _ := bytes.Cut(read(s.T, path), []byte("\n"))
		h := leaves(s.T, header)
		want := fmt.Sprintf("%v\t%v\t%v\t%v\t%v\t%s", h[".cluster"], h[".job_id"], h[".uid"], h[".node"], h[".at"], data)
		query := fmt.Sprintf("SELECT cluster, job_id, uid, node, at, "+
			"data FROM commprof_part JOIN commprof_part_chunk ON owner = id WHERE id = '%s'", h[".id"])
		if got := s.rows(query); !slices.Equal(got, []string{want}) {
			s.Errorf("%s was stored as %q", header, got)
		}
		parts = append(parts, openWhole(s.T, filepath.Base(path), data))
	}
	merged := profile.Merge(parts...)
	if len(merged.Worlds) != 1 || !slices.Equal(merged.Worlds[0].Ranks[1].Peers, []profile.Peer{{To: 0, Messages: 10, Bytes: 20000}}) {
		s.Fatalf("%+v", merged)
	}
	if f.hasTraces() {
		rig.Check(s.T, replay.Annotate(s.Context(), merged))
		// 10 sends and 10 receives a rank.
		if replayed := merged.Worlds[0].Replay; replayed == nil || replayed.Failure != "" || replayed.Events < 40 {
			s.Errorf("the spool's traces give %+v", replayed)
		}
	}
}

func (s site) newerSchema() {
	s.migrate(fixtures(s.T)[0])
	newer := store.SchemaVersion() + 1
	s.exec(fmt.Sprintf("INSERT INTO commprof_schema_version (version_id, is_applied) VALUES (%d, TRUE)", newer))
	before := s.contents()
	refusal := fmt.Sprintf("it has version %d, and this commprof knows up to %d; use a newer commprof", newer, newer-1)
	for _, command := range []string{"server", "db migrate", "db rebuild", "xdmod export -o feed"} {
		if result := s.shell.Run(append([]string{rig.Commprof()}, strings.Fields(command)...)...); result.Status != 1 ||
			!strings.Contains(result.Stderr, refusal) {
			s.Errorf("%s: %+v", command, result)
		}
	}
	if !cmp.Equal(before, s.contents()) {
		s.Error("the newer database was changed")
	}
}
