// Package agreement_test holds every output against the known answers of the same jobs, through a real database and feed.
package agreement_test

import (
	"bytes"
	"database/sql"
	"encoding/csv"
	"fmt"
	"html"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"commprof/analysis"
	"commprof/analysis/centre"
	"commprof/analysis/ledger"
	"commprof/analysis/summary"
	"commprof/internal/config"
	"commprof/internal/words"
	"commprof/profile"
	"commprof/report"
	"commprof/report/document"
	"commprof/report/export"
	page "commprof/report/html"
	"commprof/report/text"
	view "commprof/report/view/job"
	"commprof/report/view/overview"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
	"commprof/xdmod/feed"
)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// near allows only for rounding, and for the microseconds that the estimate leaves to a call.
func near(t *testing.T, what string, got, want float64) {
	t.Helper()
	if !(math.Abs(got-want) <= 1e-6*max(1, want)) {
		t.Errorf("%s is %v, want %v", what, got, want)
	}
}

// stored is a job after the server's work.
type stored struct {
	job
	*testing.T
	db       *store.Store
	settings *config.Config
	run      store.Run
	id       uint32 // also its owner's, so that a summary can have it alone
	period   centre.Period
	report   *summary.Report
	lost     float64 // the findings' core-seconds
}

func TestEveryOutputHasTheLedgersFigures(t *testing.T) {
	settings, db := database.Start(t)
	settings.Advice.LeastRunTime = 0
	for i, j := range jobs(t) {
		t.Run(j.name, func(t *testing.T) {
			s := &stored{job: j, T: t, db: db, settings: settings, id: uint32(i + 1)}
			s.store(s.profile(), func(*summary.Report) {})
			s.checkJSON()
			s.checkPages()
			s.checkExport()
			s.checkListing()
			s.checkSummary()
			s.checkViews()
			s.checkFeed()
			s.checkCentre()
		})
	}
}

func (s *stored) profile() *profile.Profile {
	start := s.worlds[0].Start
	return &profile.Profile{Worlds: s.worlds, Job: profile.Job{
		Cluster: database.Cluster, ID: s.id, DisplayID: fmt.Sprint(s.id), UID: s.id, State: "COMPLETED",
		CPUs: s.cpus, Start: start, End: start.Add(s.seconds * time.Second),
	}}
}

// store lets a test change the report before the record is made of it.
func (s *stored) store(p *profile.Profile, amend func(*summary.Report)) {
	start := p.Job.Start
	s.period = centre.Period{From: centre.DayOf(start), Before: centre.DayOf(start).Add(centre.Day)}
	s.report = analysis.Of(p, s.settings.Advice)
	amend(s.report)
	record, err := centre.Reduce(p, s.report, centre.Rules{})
	check(s.T, err)
	data, err := p.Encode()
	check(s.T, err)
	s.run, err = s.db.RunOf(s.Context(), p.Job)
	check(s.T, err)
	check(s.T, s.db.SaveResult(s.Context(), s.run, store.Result{Profile: data, Record: record, Mail: store.MailFailed}))
}

func (s *stored) render(format report.Format) string {
	content, err := report.Render(s.report, format)
	check(s.T, err)
	return string(content)
}

func (s *stored) checkTime(where string, got ledger.Time) {
	near(s.T, where+": core_seconds", got.CoreSeconds, float64(s.cpus)*float64(s.seconds))
	near(s.T, where+": the sum of the shares", got.Shares.Sum(), 1)
	for i, share := range got.Shares.All() {
		near(s.T, fmt.Sprintf("%s: bucket %d of %+v", where, i, got.Shares), *share, *s.core.All()[i]/s.core.Sum())
	}
}

func (s *stored) checkRankTime(where string, rank, inMPI, wait float64) {
	near(s.T, where+": rank_seconds", rank, s.ranks.RankSeconds)
	near(s.T, where+": mpi_seconds", inMPI, s.ranks.MPISeconds)
	near(s.T, where+": wait_seconds", wait, s.ranks.WaitSeconds)
}

func (s *stored) checkJSON() {
	parsed := rig.ParseReport(s.T, s.render(report.JSON))
	s.checkTime("JSON", parsed.Time)
	near(s.T, "core_hours", parsed.CoreHours*3600, s.core.Sum())
	var all ledger.RankTime
	var calls, sites, ranks float64
	for _, world := range parsed.Worlds {
		all.Add(world.RankTime)
		if world.WaitSource == ledger.Traced && world.WaitSeconds != world.Trace.WaitSeconds {
			s.Errorf("wait_seconds is %v, and the trace's %v", world.WaitSeconds, world.Trace.WaitSeconds)
		}
		run := world.RunCalls()
		for _, call := range run.Calls {
			calls += *call.WaitSeconds
		}
		for _, site := range run.Sites {
			sites += *site.WaitSeconds
		}
		for _, rank := range world.PerRank {
			ranks += rank.WaitSeconds
		}
	}
	for where, wait := range map[string]float64{"worlds": all.WaitSeconds, "calls": calls, "sites": sites, "per_rank": ranks} {
		s.checkRankTime(where, all.RankSeconds, all.MPISeconds, wait)
	}
	if all.WaitSource != s.ranks.WaitSource || parsed.Time.WaitSource != s.ranks.WaitSource {
		s.Errorf("the waiting is from %q and %q", all.WaitSource, parsed.Time.WaitSource)
	}
	var found []string
	for _, finding := range parsed.Findings {
		near(s.T, finding.ID+": lost_share", finding.LostShare, finding.LostCoreHours*3600/s.core.Sum())
		s.lost, found = s.lost+finding.LostCoreHours*3600, append(found, finding.ID)
	}
	if !slices.Contains(found, s.findIn) || s.lost > s.core.Sum()-s.core.Compute-s.core.Unknown+1e-6 {
		s.Errorf("%q lose %v core-seconds; want %s, and no second twice", found, s.lost, s.findIn)
	}
}

// checkSplit finds each row of the split, whose share stands before its label or after it.
func (s *stored) checkSplit(where, shown string) {
	flat := strings.Join(strings.Fields(html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(shown, " "))), " ")
	for label, seconds := range map[string]float64{
		"Outside MPI": s.core.Compute, "Waiting in MPI": s.core.MPIWait, "Transfer in MPI": s.core.MPITransfer,
		"Starting MPI": s.core.MPIStartup, "Unused": s.core.Unused, "Not seen": s.core.Unknown,
	} {
		share := document.ShareValue(seconds / s.core.Sum()).
			EstimatedIf(s.ranks.WaitSource == ledger.Estimated && strings.HasSuffix(label, " in MPI")).Text
		if seconds > 0 && !strings.Contains(flat, label+" "+share) && !strings.Contains(flat, " "+share+" "+label) {
			s.Errorf("%s lacks %s at %s: %.900s", where, label, share, flat[max(0, strings.Index(flat, "Outside MPI")-20):])
		}
	}
	rig.CheckContains(s.T, flat, "hares are of the "+words.CoreTime(s.core.Sum()/3600))
}

func (s *stored) checkPages() {
	mail := view.ForMail(s.report)
	body, err := page.MailBody(mail)
	check(s.T, err)
	records, err := s.db.MailedRecords(s.Context(), s.run)
	check(s.T, err)
	shell := rig.NewShell(s.T)
	for where, shown := range map[string]string{
		"the text": s.render(report.Text), "the HTML": s.render(report.HTML),
		"the PDF":  shell.Must("pdftotext", "-layout", shell.Write("report.pdf", s.render(report.PDF)), "-"),
		"the mail": string(text.Brief(mail)), "the mail's HTML": string(body),
		"an array's mail": string(text.Brief(view.ForArray(centre.ArrayOf(records, nil), s.report))),
	} {
		s.checkSplit(where, shown)
	}
	rig.CheckContains(s.T, mail.Verdict, "lost "+words.Percent(s.report.Findings[0].LostCoreHours*3600/s.core.Sum()))
	rig.CheckContains(s.T, s.render(report.FullText), words.Percent(s.ranks.MPISeconds/s.ranks.RankSeconds)+" is in MPI",
		words.Percent(s.ranks.WaitSeconds/s.ranks.RankSeconds)+" that is waiting")
}

func (s *stored) checkExport() {
	for _, table := range export.Tables() {
		if !slices.Contains([]string{"worlds", "calls", "sites", "ranks"}, table.Name) {
			continue
		}
		var out bytes.Buffer
		check(s.T, table.Write(&out, s.report, 0))
		rows, err := csv.NewReader(&out).ReadAll()
		check(s.T, err)
		var wait float64
		for _, row := range rows[1:] {
			seconds, _ := strconv.ParseFloat(row[slices.Index(rows[0], "wait_seconds")], 64) // an empty cell is none
			wait += seconds
		}
		near(s.T, "the exported waiting of "+table.Name, wait, s.ranks.WaitSeconds)
	}
}

func (s *stored) sight() store.Sight { return store.Sight{Cluster: database.Cluster, Owner: s.id} }

func (s *stored) checkListing() {
	listed, err := s.db.ListJobs(s.Context(), s.sight(), centre.JobFilter{Limit: 1})
	check(s.T, err)
	near(s.T, "jobs: core_hours", *listed[0].CoreHours*3600, s.core.Sum())
	near(s.T, "jobs: lost_share", *listed[0].LostShare, s.lost/s.core.Sum())
}

func (s *stored) summed() *centre.Summary {
	tally := centre.NewTally(centre.Query{Period: s.period, By: centre.ByUser}, false)
	check(s.T, s.db.EachDetailedRecord(s.Context(), s.sight(), s.period, tally.Add))
	return tally.Summary()
}

func (s *stored) checkSummary() {
	summed := s.summed()
	s.checkTime("summary", summed.Time)
	all := s.ranks.RankSeconds
	s.checkRankTime("summary", all, *summed.Total.MPIShare*all, *summed.Total.WaitShare*all)
	near(s.T, "summary: lost_share", *summed.Total.LostShare, s.lost/s.core.Sum())
	shown, err := overview.Render(summed, report.Text, 0, "")
	check(s.T, err)
	s.checkSplit("the summary", string(shown))
}

func (s *stored) checkViews() {
	db, err := sql.Open("mysql", "unix("+s.settings.Database.Address+")/"+s.settings.Database.Name)
	check(s.T, err)
	defer func() { _ = db.Close() }()
	var core, judged, lost, losses, rank, inMPI, wait float64
	check(s.T, db.QueryRowContext(s.Context(),
		`SELECT core_hours, judged_core_hours, lost_core_hours, rank_seconds, mpi_seconds, wait_seconds,
		(SELECT SUM(lost_core_hours) FROM commprof_losses WHERE job_id = ?) FROM commprof_jobs WHERE job_id = ?`, s.id, s.id).
		Scan(&core, &judged, &lost, &rank, &inMPI, &wait, &losses))
	s.checkRankTime("commprof_jobs", rank, inMPI, wait)
	near(s.T, "commprof_jobs: core_hours", core*3600, s.core.Sum())
	near(s.T, "commprof_jobs: the share lost", lost/judged, s.lost/s.core.Sum())
	near(s.T, "commprof_losses", losses*3600, s.lost)
}

func (s *stored) feedLine() []byte {
	folder := s.TempDir()
	result, err := feed.Export{Source: s.db, Cluster: database.Cluster, Resource: "r", Folder: folder}.Run(s.Context())
	check(s.T, err)
	content, err := os.ReadFile(filepath.Join(folder, result.Written[0].Name))
	check(s.T, err)
	return slices.Collect(bytes.Lines(content))[s.id-1]
}

func (s *stored) checkFeed() {
	line := decoded[feed.Line](s.T, s.feedLine())
	s.checkRankTime("the feed", line.RankSeconds, line.MPISeconds, line.WaitSeconds)
	near(s.T, "the feed: core_seconds", line.CoreSeconds, s.core.Sum())
	near(s.T, "the feed: the share lost", line.LostCoreSeconds/line.JudgedCoreSeconds, s.lost/s.core.Sum())
}
