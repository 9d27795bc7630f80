package agreement_test

import (
	"bytes"
	"database/sql"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/centre"
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/report"
	"commprof/report/text"
	view "commprof/report/view/job"
	"commprof/report/view/overview"
	"commprof/test/database"
	"commprof/test/rig"
)

// figures are by their keys in JSON or their columns. One that was not measured is nil.
type figures map[string]any

func decoded[Shape any](t *testing.T, data []byte) (content Shape) {
	t.Helper()
	check(t, json.Unmarshal(data, &content))
	return content
}

func (s *stored) queryRow(statement string, arguments ...any) figures {
	s.Helper()
	db, err := sql.Open("mysql", "unix("+s.settings.Database.Address+")/"+s.settings.Database.Name)
	check(s.T, err)
	defer func() { _ = db.Close() }()
	var object []byte
	check(s.T, db.QueryRowContext(s.Context(), statement, arguments...).Scan(&object))
	return decoded[figures](s.T, object)
}

// objectOf is SQL for a JSON object of expressions, by their names.
func objectOf(expressions map[string]string) string {
	var pairs []string
	for name, expression := range expressions {
		pairs = append(pairs, "'"+name+"', "+expression)
	}
	return "JSON_OBJECT(" + strings.Join(pairs, ", ") + ")"
}

// reportedShares are under the report's own keys, with one more for the share that was sampled.
func (s *stored) reportedShares() figures {
	spent := decoded[struct {
		Time struct {
			Shares  figures
			Sampled bool
		}
	}](s.T, []byte(s.render(report.JSON))).Time
	if len(spent.Shares) != 10 {
		s.Fatalf("the report's buckets are %v", spent.Shares)
	}
	if spent.Shares["sampled"] = 1.0; !spent.Sampled {
		spent.Shares["sampled"] = 0.0
		for _, bucket := range []string{"thread_wait", "io", "asleep", "queued"} {
			if spent.Shares[bucket] == 0.0 {
				spent.Shares[bucket] = nil
			}
		}
	}
	return spent.Shares
}

func (s *stored) checkFigure(where string, got figures, key string, share any, whole float64) {
	s.Helper()
	value, has := got[key]
	if number, isNumber := value.(float64); isNumber && share != nil {
		near(s.T, where+": "+key, number, share.(float64)*whole)
	} else if !has || value != share {
		s.Errorf("%s: %s is %v, and the report's share %v", where, key, value, share)
	}
}

func (s *stored) checkBuckets(where string, got figures, suffix string, whole float64) {
	s.Helper()
	for bucket, share := range s.reportedShares() {
		s.checkFigure(where, got, bucket+suffix, share, whole)
	}
}

// checkCentre holds all ten buckets of each of the centre's outputs against the report.
func (s *stored) checkCentre() {
	columns := map[string]string{}
	for bucket := range s.reportedShares() {
		columns[bucket+"_core_seconds"], columns[bucket+"_core_share"] = bucket+"_core_seconds", bucket+"_core_share"
	}
	columns["sampled_core_share"] = "is_sampled"
	row := s.queryRow("SELECT "+objectOf(columns)+" FROM commprof_jobs WHERE job_id = ? AND end_day = ?", s.id, s.period.From.Unix())
	s.checkBuckets("commprof_jobs", row, "_core_seconds", s.core.Sum())
	s.checkBuckets("commprof_jobs", row, "_core_share", 1)

	line := decoded[figures](s.T, s.feedLine())
	s.checkBuckets("the feed", line, "_core_seconds", s.core.Sum())
	s.checkRealm(line)

	summed := s.summed()
	for _, table := range []string{"total", "groups", "findings", "days"} {
		s.checkBuckets("the summary's CSV of "+table, s.firstRow(summed, table), "_core_share", 1)
	}
	content, err := overview.Render(summed, report.JSON, 0, "")
	check(s.T, err)
	answer := decoded[struct {
		Total        figures
		Groups, Days []figures
	}](s.T, content)
	for where, got := range map[string]figures{"total": answer.Total, "group": answer.Groups[0], "day": answer.Days[0]} {
		s.checkBuckets("the summary's "+where, got, "_core_share", 1)
	}
}

func (s *stored) firstRow(summed *centre.Summary, table string) figures {
	content, err := overview.Render(summed, report.CSV, 0, table)
	check(s.T, err)
	rows, err := csv.NewReader(bytes.NewReader(content)).ReadAll()
	check(s.T, err)
	row := figures{}
	for i, name := range rows[0] {
		var value any
		_ = json.Unmarshal([]byte(rows[1][i]), &value) // it stays nil for an empty cell, or a name
		row[name] = value
	}
	return row
}

func moduleFile[Shape any](t *testing.T, name string) Shape {
	t.Helper()
	content, err := os.ReadFile(rig.Path("xdmod", "module", name))
	check(t, err)
	return decoded[Shape](t, content)
}

// realmOf evaluates the realm's own SQL on lines of the feed: the aggregate's sums, and then the statistics.
func (s *stored) realmOf(lines ...figures) figures {
	var jobs, sums []string
	for _, line := range lines {
		values := []string{"1 AS job_id"}
		for _, name := range slices.Sorted(maps.Keys(lines[0])) {
			if number, isNumber := line[name].(float64); isNumber {
				values = append(values, fmt.Sprintf("%.17e AS %s", number, name))
			} else {
				values = append(values, "NULL AS `"+name+"`")
			}
		}
		jobs = append(jobs, "SELECT "+strings.Join(values, ", "))
	}
	for name, sum := range moduleFile[struct {
		Query struct{ Records map[string]string } `json:"source_query"`
	}](s.T, "etl/etl_action_defs.d/mpicomm/aggregate.json").Query.Records {
		if strings.HasPrefix(sum, "SUM(") {
			sums = append(sums, sum+" AS "+name)
		}
	}
	formulas := map[string]string{}
	for id, statistic := range moduleFile[map[string]struct {
		Statistics map[string]struct{ Formula string }
	}](s.T, "datawarehouse.d/mpicomm.json")["MPIComm"].Statistics {
		formulas[id] = statistic.Formula
	}
	return s.queryRow(fmt.Sprintf("SELECT %s FROM (SELECT %s FROM (%s) AS j, (SELECT 1 AS cpu_time) AS jt) AS agg",
		objectOf(formulas), strings.Join(sums, ", "), strings.Join(jobs, " UNION ALL ")))
}

// checkRealm adds a line as earlier releases wrote it, which must dilute no bucket.
func (s *stored) checkRealm(line figures) {
	shares, earlier := s.reportedShares(), maps.Clone(line)
	for bucket := range shares {
		delete(earlier, bucket+"_core_seconds")
	}
	realm := s.realmOf(line, earlier)
	s.checkBuckets("the realm", realm, "_core_hours", s.core.Sum()/3600)
	for bucket, share := range shares {
		switch _, isOfSampled := realm[bucket+"_sampled_share"]; {
		case bucket == "sampled":
			s.checkFigure("the realm", realm, "sampled_core_share", share, 50)
		case isOfSampled && shares["sampled"] == 0.0:
			s.checkFigure("the realm", realm, bucket+"_sampled_share", nil, 0)
		case isOfSampled:
			s.checkFigure("the realm", realm, bucket+"_sampled_share", share, 100)
		default:
			s.checkFigure("the realm", realm, bucket+"_core_share", share, 100)
		}
	}
}

func TestAJobWithoutMPIReachesTheCentre(t *testing.T) {
	settings, db := database.Start(t)
	s := &stored{job: jobs(t)[0], T: t, db: db, settings: settings, id: 1}
	s.cpus, s.core = 8, ledger.Buckets{Compute: 296, ThreadWait: 152, IO: 96, Asleep: 48, Queued: 24, Unused: 184}
	p := s.profile()
	watch := profile.Watch{Node: "n", Start: p.Job.Start, End: p.Job.End, Method: profile.ByCgroup}
	for series, seconds := range map[profile.State]float64{
		profile.SeriesWatched: 100, profile.SeriesInUse: 616, profile.StateCompute: 296, profile.StateThreadWait: 152,
		profile.StateIO: 96, profile.StateAsleep: 48, profile.StateQueued: 24,
	} {
		watch.Add(string(series), watch.Start, watch.End, seconds)
	}
	p.Worlds = nil
	p.Add(profile.Samples{Watches: []profile.Watch{watch}, Programs: []profile.Program{{Name: "solver", CPU: 296}}})
	s.store(p, func(*summary.Report) {})
	s.checkCentre()
	summed := s.summed()
	s.checkTime("the summary", summed.Time)
	near(t, "the time that was judged", summed.Total.JudgedCoreHours*3600, 0) // as its loss is in no finding
	shown, err := overview.Render(summed, report.Text, 0, "")
	check(t, err)
	rig.CheckContains(t, strings.Join(strings.Fields(string(shown)), " "), "Threads waiting 19%", "1 100% 19% 12% 6.0% 3.0%")
	if name := decoded[figures](t, s.feedLine())["application"]; name != "solver" {
		t.Errorf("its application is %v", name)
	}
}

// The ledgers are given here, so that every bucket differs from every other.
func TestTheCentreKeepsEveryBucket(t *testing.T) {
	settings, db := database.Start(t)
	settings.Advice.LeastRunTime = 0
	var all []*stored
	var lines []figures
	var records []centre.Record
	for i, given := range []ledger.Time{
		{Sampled: true, Shares: ledger.Buckets{
			Compute: 56, MPIWait: 30, MPITransfer: 26, MPIStartup: 2, ThreadWait: 22, IO: 20, Asleep: 18, Queued: 12, Unused: 8, Unknown: 6,
		}},
		{Sampled: true, Shares: ledger.Buckets{Compute: 200}},
		{Shares: ledger.Buckets{Compute: 100, MPIWait: 60, IO: 40}},
	} {
		s := &stored{job: jobs(t)[0], T: t, db: db, settings: settings, id: uint32(i + 1)}
		s.core = given.Shares
		s.store(s.profile(), func(r *summary.Report) {
			r.Time.Shares, r.Time.Sampled = ledger.TimeOf(200, s.core).Shares, given.Sampled
		})
		s.checkCentre()
		mailed, err := db.MailedRecords(t.Context(), s.run)
		check(t, err)
		s.checkTime("an array", centre.ArrayOf(mailed, nil).Time)
		all, lines, records = append(all, s), append(lines, decoded[figures](t, s.feedLine())), append(records, mailed...)
	}

	s, realm := all[0], all[0].realmOf(lines...)
	for id, want := range map[string]float64{
		"sampled_core_share": 200.0 / 3, "asleep_sampled_share": 4.5, "io_sampled_share": 5, "io_core_hours": 60.0 / 3600,
	} {
		s.checkFigure("the realm of all", realm, id, want, 1)
	}
	mail := string(text.Brief(view.ForArray(centre.ArrayOf(records, nil), s.report)))
	rig.CheckContains(t, strings.Join(strings.Fields(mail), " "), "Asleep 3.0%", "Only 67% of that time was sampled")
}
