// Package xdmod_test takes jobs from the test cluster through a real Open XDMoD. `make test-xdmod` runs it.
package xdmod_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"commprof/test/rig"
	"commprof/xdmod"
)

// resource also marks an XDMoD as one whose jobs the test may delete.
const resource = "commprof-test"

// site is a real XDMoD, as seen by one test.
type site struct {
	xdmod.Site
	t     *testing.T
	shell rig.Shell
	home  string
}

// emptySite refuses an XDMoD that has anything to lose.
func emptySite(t *testing.T) site {
	home := os.Getenv("XDMOD_HOME")
	if home == "" {
		t.Skip("needs a throwaway Open XDMoD; `make test-xdmod` says how to give one")
	}
	found, err := xdmod.Find(home)
	if err != nil {
		t.Fatal(err)
	}
	s := site{found, t, rig.NewShell(t), home}
	var resources []struct{ Resource string }
	s.decode(s.shell.Must("cat", filepath.Join(s.Config, "resources.json")), &resources)
	if others := s.sql("SELECT code FROM modw.resourcefact WHERE code <> ?",
		resource); len(resources) != 1 || resources[0].Resource != resource || len(others) > 0 {
		t.Fatalf("this test deletes all jobs, so %s must be XDMoD's only resource; it has %v %v", resource, resources, others)
	}
	s.must("uninstall", "--drop-data")
	s.truncateJobs()
	return s
}

func (s site) in(t *testing.T) site {
	s.t, s.shell.T = t, t
	return s
}

func (s site) command(words []string) []string {
	return slices.Concat([]string{rig.Commprof(), "xdmod"}, words, []string{"--home", s.home})
}

func (s site) run(words ...string) rig.Result {
	s.t.Helper()
	return s.shell.Run(s.command(words)...)
}

func (s site) must(words ...string) string {
	s.t.Helper()
	return s.shell.Must(s.command(words)...)
}

func (s site) ingest(feed string, options ...string) (result xdmod.Ingested) {
	s.t.Helper()
	s.decode(s.must(append([]string{"ingest", "-i", feed, "--format", "json"}, options...)...), &result)
	return result
}

func (s site) tool(name string, arguments ...string) {
	s.t.Helper()
	s.shell.Must(append([]string{"php", filepath.Join(s.Bin, name), "--quiet"}, arguments...)...)
}

// truncateJobs answers the tool's question, which 11.0.4 asks even with --force.
func (s site) truncateJobs() {
	s.t.Helper()
	s.shell.Must("sh", "-c", `echo yes | php "$0" --jobs --truncate`, filepath.Join(s.Bin, "xdmod-admin"))
	if left := s.sql("SELECT job_id FROM modw.job_tasks"); len(left) > 0 {
		s.t.Fatalf("xdmod-admin left %d jobs", len(left))
	}
}

func (s site) shred(accounting string) {
	s.t.Helper()
	s.tool("xdmod-shredder", "-r", resource, "-f", "slurm", "-i", s.shell.Write("sacct.log", accounting))
	s.tool("xdmod-ingestor")
}

func (s site) decode(text string, into any) {
	s.t.Helper()
	if err := json.Unmarshal([]byte(text), into); err != nil {
		s.t.Fatalf("%v in:\n%s", err, text)
	}
}

// ask calls a function of ask.php.
func ask[Answer any](s site, question ...string) (answer Answer) {
	s.t.Helper()
	script := []string{
		"php", "-d", "display_errors=stderr", rig.Path("test", "xdmod", "ask.php"), filepath.Join(s.Share, "configuration", "linker.php"),
	}
	s.decode(s.shell.Must(append(script, question...)...), &answer)
	return answer
}

func (s site) sql(statement ...string) []string {
	s.t.Helper()
	return ask[[]string](s, append([]string{"sql"}, statement...)...)
}

// figures are the realm's statistics, by id. Null is nil.
type figures map[string]*float64

func (s site) figuresBy(groupBy string) map[string]figures {
	s.t.Helper()
	return ask[map[string]figures](s, "figures", "day", groupBy)
}

func (s site) total() figures {
	s.t.Helper()
	for _, all := range s.figuresBy("none") {
		return all
	}
	return nil
}

func (s site) details(visitor, job string) map[string]string {
	s.t.Helper()
	return ask[map[string]string](s, "jobDetails", visitor, job)
}

// letTimePass makes all that has happened a day older, and so older than the overlap between ingests.
func (s site) letTimePass() {
	for _, table := range []string{"modw.job_tasks", "modw_mpicomm.staging", "modw_mpicomm.job", "modw_mpicomm.end_day"} {
		s.sql("UPDATE " + table + " SET last_modified = last_modified - INTERVAL 1 DAY")
	}
}
