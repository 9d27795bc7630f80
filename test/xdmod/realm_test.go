package xdmod_test

import (
	"maps"
	"math"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/test/rig"
)

// TestXDMoD is one site's life, so each part starts from where the one before ended.
func TestXDMoD(t *testing.T) {
	s := emptySite(t)
	w := runWorkload(t)
	s.shred(regexp.MustCompile(`(?m)^`+w.requeued+`\|.*\n`).ReplaceAllString(w.accounting, "")) // that job comes late
	for visitor, role := range map[string]string{"user1": "usr", "user2": "usr", "staff": "cs", "director": "cd"} {
		ask[bool](s, "addVisitor", visitor, role)
	}
	for _, part := range []struct {
		name string
		test func(site, workload)
	}{
		{"a failed install changes nothing", failedInstall}, {"install is repeatable", install},
		{"a profile waits for its job", lateJob}, {"figures are the reports'", sameFigures}, {"every group-by adds up", groupBys},
		{"share of all core-hours", share}, {"access", access}, {"Job Viewer", jobViewer},
		{"an earlier release's feed", earlierFeed}, {"a corrected file", correctedFile}, {"a bad file", badFile}, {"rebuild", rebuild},
		{"a failed upgrade or uninstall changes nothing", failedChange}, {"uninstall", uninstall},
	} {
		if !t.Run(part.name, func(t *testing.T) { part.test(s.in(t), w) }) {
			return
		}
	}
}

func periods() []string { return []string{"day", "month", "quarter", "year"} }

func everyJob(rig.Report) bool { return true }

// reported works the statistics out from the jobs' reports, by way of neither the records nor the feed.
func reported(jobs []rig.Report) map[string]float64 {
	sum := map[string]float64{}
	for _, report := range jobs {
		sum["core"] += report.CoreHours
		sum["compute"] += report.CoreHours * report.Time.Shares.Compute
		sum["startup"] += report.CoreHours * report.Time.Shares.MPIStartup
		for _, finding := range report.Findings {
			sum["lost"] += finding.LostCoreHours
		}
		for _, world := range report.Worlds {
			useful := world.RankSeconds - world.MPISeconds
			for name, value := range map[string]float64{
				"rank": world.RankSeconds, "mpi": world.MPISeconds, "wait": world.WaitSeconds, "useful": useful,
				"slowest": useful / world.Efficiency.LoadBalance, "span": useful / world.Efficiency.Parallel,
			} {
				sum[name] += value
			}
			for _, call := range world.Calls {
				sum["bytes"] += float64(call.BytesSent)
				switch {
				case call.Family == profile.FamilyCollective:
					sum["collective"] += call.Seconds
				case slices.Contains([]string{"MPI_Send", "MPI_Irecv", "MPI_Wait"}, call.Name):
					sum["point to point"] += call.Seconds
				}
			}
			for _, edge := range world.Matrix {
				sum["messages"] += float64(edge.Messages)
				sum["payload"] += float64(edge.Bytes)
			}
		}
	}
	return map[string]float64{
		"profiled_jobs": float64(len(jobs)), "profiled_core_hours": sum["core"], "lost_core_hours": sum["lost"], "bytes_sent": sum["bytes"],
		"mpi_share": 100 * sum["mpi"] / sum["rank"], "wait_share": 100 * sum["wait"] / sum["rank"], "io_share": 0,
		"collective_share": 100 * sum["collective"] / sum["rank"], "point_to_point_share": 100 * sum["point to point"] / sum["rank"],
		"load_balance": 100 * sum["useful"] / sum["slowest"], "parallel_efficiency": 100 * sum["useful"] / sum["span"],
		"message_rate": sum["messages"] / sum["rank"], "mean_message_size": sum["payload"] / sum["messages"],
		"compute_core_hours": sum["compute"], "mpi_startup_core_share": 100 * sum["startup"] / sum["core"],
	}
}

// check takes NaN to mean null.
func (f figures) check(t *testing.T, group string, want map[string]float64) {
	t.Helper()
	for id, value := range want {
		switch got, present := f[id]; {
		case !present, got == nil && !math.IsNaN(value):
			t.Errorf("%s: no %s, want %v", group, id, value)
		case got != nil && (math.IsNaN(value) || math.Abs(*got-value) > 1e-6*value):
			t.Errorf("%s: %s is %v, want %v", group, id, *got, value)
		}
	}
}

func lateJob(s site, w workload) {
	// The run that was requeued is in the feed, but XDMoD never learns of it.
	first := s.ingest(w.feed)
	if first.Profiles != len(w.profiled)+1 || first.Matched != len(w.profiled)-1 || len(first.Loaded) == 0 {
		s.t.Errorf("before its job is known: %+v", first)
	}
	s.letTimePass()
	s.shred(w.accounting)
	second := s.ingest(w.feed)
	if second.Matched != len(w.profiled) || len(second.Loaded) != 0 || second.Since <= first.Since {
		s.t.Errorf("after: %+v", second)
	}
}

func sameFigures(s site, w workload) {
	want := reported(w.reports(everyJob))
	if want["lost_core_hours"] == 0 {
		s.t.Error("no job has a finding, so the test shows too little")
	}
	s.t.Logf("the reports give %v", want)
	for _, unit := range periods() {
		for _, all := range ask[map[string]figures](s, "figures", unit, "none") {
			all.check(s.t, "all, by "+unit, want)
		}
	}
	s.total().check(s.t, "all", want)
	users, applications := s.figuresBy("username"), s.figuresBy("application")
	for _, user := range []string{"user1", "user2"} {
		users[user].check(s.t, user, reported(w.reports(func(r rig.Report) bool { return r.Job.User == user })))
	}
	own := w.user2.Total
	users["user2"].check(s.t, "user2's summary", map[string]float64{
		"profiled_core_hours": own.CoreHours, "mpi_share": 100 * *own.MPIShare, "wait_share": 100 * *own.WaitShare,
		"load_balance": 100 * *own.LoadBalance, "parallel_efficiency": 100 * *own.ParallelEfficiency,
		"bytes_sent": *own.BytesSent, "message_rate": *own.MessageRate, "mean_message_size": *own.MeanMessageBytes,
	})
	for program, name := range map[string]string{"ring": "ring", "losses": "losses", hostileName: harmlessName} {
		applications[name].check(s.t, name, reported(w.reports(func(r rig.Report) bool { return r.Worlds[0].Program == program })))
	}
	imbalanced := w.profiled[w.imbalanced]
	s.figuresBy("library")[imbalanced.Worlds[0].Library].check(s.t, "MPICH", reported([]rig.Report{imbalanced}))
	if top := imbalanced.Findings[0].ID; s.figuresBy("top_finding")[top] == nil || s.figuresBy("pattern")["ring"] == nil {
		s.t.Errorf("no group for %s, or none for the ring", top)
	}
}

func groupBys(s site, w workload) {
	for _, groupBy := range ask[[]string](s, "groupBys") {
		jobs, unit := 0.0, "day"
		if slices.Contains(periods(), groupBy) {
			unit = groupBy
		}
		for _, group := range ask[map[string]figures](s, "figures", unit, groupBy) {
			jobs += *group["profiled_jobs"]
		}
		if int(jobs) != len(w.profiled) {
			s.t.Errorf("by %s there are %v jobs, want %d", groupBy, jobs, len(w.profiled))
		}
	}
}

func share(s site, w workload) {
	seconds := func(condition string) float64 {
		value, _ := strconv.ParseFloat(s.sql("SELECT SUM(cpu_time) FROM modw.job_tasks WHERE " + condition)[0], 64)
		return value
	}
	all, unprofiled := seconds("TRUE"), seconds("local_job_id_raw NOT IN ("+strings.Join(slices.Collect(maps.Keys(w.profiled)), ",")+")")
	if unprofiled < 6 {
		s.t.Fatalf("three cores for two seconds make %v core-seconds", unprofiled)
	}
	s.total().check(s.t, "all", map[string]float64{"all_core_hours": all / 3600, "profiled_share": 100 * (1 - unprofiled/all)})
	s.figuresBy("application")["Not profiled"].check(s.t, "not profiled", map[string]float64{
		"all_core_hours": unprofiled / 3600, "profiled_jobs": 0, "profiled_share": 0,
		"mpi_share": math.NaN(), "lost_core_hours": math.NaN(),
	})
}

func access(s site, w workload) {
	all := ask[[]string](s, "groupBys")
	for groupBy, jobs := range ask[map[string]*int](s, append([]string{"visibleJobs", "anonymous"}, all...)...) {
		if jobs != nil {
			s.t.Errorf("an anonymous visitor sees %d jobs by %s", *jobs, groupBy)
		}
	}
	for _, visitor := range []string{"user1", "user2", "staff", "director"} {
		want := len(w.reports(func(r rig.Report) bool { return r.Job.User == visitor || !strings.HasPrefix(visitor, "user") }))
		for groupBy, jobs := range ask[map[string]int](s, "visibleJobs", visitor, "none", "person",
			"username", "pi", "queue", "application", "library", "pattern", "top_finding") {
			if jobs != want {
				s.t.Errorf("%s sees %d jobs by %s, want %d", visitor, jobs, groupBy, want)
			}
		}
	}
}

func jobViewer(s site, w workload) {
	for id, report := range w.profiled {
		shown, want := s.details(report.Job.User, id), reported([]rig.Report{report})
		for field, statistic := range map[string]string{
			"MPI Time": "mpi_share", "MPI Waiting": "wait_share", "MPI Load Balance": "load_balance",
			"MPI Parallel Efficiency": "parallel_efficiency", "MPI Bytes Sent": "bytes_sent",
		} {
			if value, err := strconv.ParseFloat(shown[field], 64); err != nil || math.Abs(value-want[statistic]) > 0.051 {
				s.t.Errorf("job %s: %s is %q, want %v", id, field, shown[field], want[statistic])
			}
		}
	}
	for id, ranks := range map[string]string{w.plain: "4", w.requeued: "3", w.heterogeneous: "5"} {
		if shown := s.details("staff", id); shown["MPI Ranks"] != ranks || shown["MPI Application"] != "ring" {
			s.t.Errorf("job %s had %s ranks of ring, but staff see %v", id, ranks, shown)
		}
	}
	if shown := s.details("user2", w.plain); len(shown) > 0 {
		s.t.Errorf("another user sees %v", shown)
	}
	if shown := s.details("user1", w.unprofiled); shown["Local Job Id"] != w.unprofiled || shown["MPI Time"] != "" {
		s.t.Errorf("a job without a profile shows %v", shown)
	}
}

// editedFeed returns the feed with one job's line changed, and a file for each line, so that a load reads many.
func editedFeed(s site, w workload, id string, edit func(line string) string) string {
	folder := s.t.TempDir()
	for i, line := range strings.Split(strings.TrimSpace(s.shell.Must("sh", "-c", `cat "$0"/*.jsonl`, w.feed)), "\n") {
		if strings.Contains(line, `"job_id_raw":`+id+",") {
			line = edit(line)
		}
		if err := os.WriteFile(filepath.Join(folder, strconv.Itoa(i)+".jsonl"), []byte(line+"\n"), 0o644); err != nil {
			s.t.Fatal(err)
		}
	}
	return folder
}

// earlierFeed has a line without buckets. Then the module is upgraded from one that had other fields.
func earlierFeed(s site, w workload) {
	s.letTimePass()
	s.ingest(editedFeed(s, w, w.imbalanced, func(line string) string {
		others, _, _ := strings.Cut(line, `,"compute_core_seconds"`)
		return others + "}"
	}))
	s.figuresBy("application")["losses"].check(s.t, "without buckets", map[string]float64{
		"profiled_jobs": 1, "sampled_core_share": 0, "compute_core_share": math.NaN(), "asleep_core_hours": math.NaN(),
	})
	s.letTimePass()
	s.shell.Must("sh", "-c", `echo >>"$0"/etl/etl_tables.d/mpicomm/staging.json`, s.Config)
	s.must("install")
	if len(s.ingest(w.feed).Loaded) == 0 {
		s.t.Error("the feed was not read again")
	}
	s.total().check(s.t, "after an upgrade", reported(w.reports(everyJob)))
}

// correctedFile also stands in for hardware counters, which the cluster's machine may lack.
func correctedFile(s site, w workload) {
	withEvents := func(events string) func(string) string {
		return func(line string) string {
			return regexp.MustCompile(`"instructions".*"flop_seconds":[^,]*`).ReplaceAllLiteralString(line, events)
		}
	}
	s.letTimePass()
	s.ingest(editedFeed(s, w, w.imbalanced, withEvents(`"instructions":3e19,"cycles":2e19,"flops":8e9,"flop_seconds":4`)))
	s.figuresBy("application")["losses"].check(s.t, "counted", map[string]float64{"ipc": 1.5, "flop_rate": 2e9})
	if ring := s.figuresBy("application")["ring"]; ring["flop_rate"] == nil {
		s.total().check(s.t, "among jobs that were not counted", map[string]float64{"flop_rate": 2e9})
	}
	s.letTimePass()
	s.ingest(editedFeed(s, w, w.imbalanced, withEvents(`"instructions":null,"cycles":null,"flops":null,"flop_seconds":null`)))
	s.figuresBy("application")["losses"].check(s.t, "not counted",
		map[string]float64{"ipc": math.NaN(), "flop_rate": math.NaN(), "profiled_jobs": 1})
}

func badFile(s site, w workload) {
	lastSuccess := s.sql("SELECT started FROM modw_mpicomm.last_success")
	for cause, edit := range map[string]func(string) string{
		"mpi_seconds": func(line string) string { return strings.Replace(line, `"mpi_seconds"`, `"renamed"`, 1) },
		".jsonl":      func(line string) string { return line[:40] },
	} {
		result := s.run("ingest", "-i", editedFeed(s, w, w.plain, edit), "--rebuild")
		if rig.CheckContains(s.t, result.Stderr, cause); result.Status != 1 {
			s.t.Errorf("status %d", result.Status)
		}
	}
	if now := s.sql("SELECT started FROM modw_mpicomm.last_success"); !slices.Equal(now, lastSuccess) {
		s.t.Errorf("a failure moved the last success from %v to %v", lastSuccess, now)
	}
	s.total().check(s.t, "after a failed rebuild", reported(w.reports(everyJob)))
	elsewhere := editedFeed(s, w, w.plain, func(line string) string { return strings.Replace(line, resource, "misspelt", 1) })
	rig.CheckContains(s.t, s.must("ingest", "-i", elsewhere), "no resource misspelt")
	rig.CheckContains(s.t, s.must("ingest", "-i", elsewhere, "--rebuild"), "no resource misspelt")
	s.ingest(w.feed, "--rebuild")
	if result := s.ingest(w.feed); len(result.UnknownResources) > 0 {
		s.t.Errorf("a rebuild left %v", result.UnknownResources)
	}
	s.total().check(s.t, "all", reported(w.reports(everyJob)))
}

// rebuild gives XDMoD its jobs again in another order, and so under other ids.
func rebuild(s site, w workload) {
	const key = "SELECT job_id FROM modw.job_tasks WHERE local_job_id_raw = ?"
	before := s.sql(key, w.imbalanced)
	s.truncateJobs()
	lines := slices.Collect(strings.Lines(w.accounting))
	s.shred(lines[len(lines)-1])
	s.shred(w.accounting)
	if slices.Equal(s.sql(key, w.imbalanced), before) {
		s.t.Fatal("the job kept its id, so the test shows nothing")
	}
	s.ingest(w.feed, "--rebuild")
	sameFigures(s, w)
}
