package xdmod_test

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/google/go-cmp/cmp"

	"commprof/test/rig"
)

// state is all that an install touches, and whether the site still shows a job. An empty folder that modules share may stay.
func (s site) state(w workload) map[string]any {
	return map[string]any{
		"files": s.shell.Must("sh", "-c",
			`cd "$0" && find . ! '(' -name '*.d' -empty ')' -printf '%p %m\n' | sort && find . -type f -exec cksum {} + | sort`, s.Config),
		"tables": s.sql(`SELECT CONCAT(table_schema, '.', table_name) FROM information_schema.tables WHERE table_schema LIKE 'mod%'
			UNION SELECT schema_name FROM information_schema.schemata ORDER BY 1`),
		"access": s.sql(`SELECT CONCAT_WS(' ', r.name, a.name, COUNT(*)) FROM moddb.acl_group_bys g JOIN moddb.realms r USING (realm_id)
			JOIN moddb.acls a USING (acl_id) GROUP BY r.name, a.name ORDER BY 1`),
		"job": s.details("staff", w.plain),
	}
}

func (s site) checkState(w workload, when string, want map[string]any) {
	s.t.Helper()
	if difference := cmp.Diff(want, s.state(w)); difference != "" {
		s.t.Fatalf("%s, the site differs:\n%s", when, difference)
	}
}

// sabotaged runs a command whose given call of PHP does its work and then the sabotage.
func (s site) sabotaged(call int, sabotage string, words ...string) rig.Result {
	php, err := exec.LookPath("php")
	if err != nil {
		s.t.Fatal(err)
	}
	shell := rig.NewShell(s.t)
	shell.Write("php", fmt.Sprintf("#!/bin/sh\necho >>%[1]s/calls\n%[2]s \"$@\" || exit\n"+
		"[ $(wc -l <%[1]s/calls) != %[3]d ] || { %[4]s; }\n", shell.Folder, php, call, sabotage))
	return shell.Run(append([]string{"sh", "-c", `PATH=$PWD:$PATH exec "$@"`, "sh"}, s.command(words)...)...)
}

// failEachStep breaks one step after another, until the command has no more and succeeds.
func (s site) failEachStep(w workload, leastSteps int, words ...string) {
	before := s.state(w)
	for call := 1; ; call++ {
		result := s.sabotaged(call, "echo sabotage >&2; exit 3", words...)
		if result.Status == 0 {
			if call <= leastSteps {
				s.t.Errorf("%v ignored a failure of step %d", words, call)
			}
			return
		}
		rig.CheckContains(s.t, result.Stderr, "sabotage")
		s.checkState(w, "after step "+strconv.Itoa(call)+" failed", before)
	}
}

func failedInstall(s site, w workload) {
	before := s.state(w)
	rig.CheckContains(s.t, s.sabotaged(4, "kill -TERM $PPID", "install").Stderr, "put back")
	s.checkState(w, "after a signal", before)

	lastFile := filepath.Join(s.Config, "rawstatistics.d", "25_mpicomm.json")
	rig.CheckContains(s.t, s.sabotaged(6, "mkdir "+lastFile, "install").Stderr, lastFile, "put back as it was")
	s.shell.Must("rmdir", lastFile)
	s.checkState(w, "after a file could not be written", before)
	s.tool("xdmod-ingestor")

	s.failEachStep(w, 6, "install")
	s.must("uninstall", "--drop-data")
	s.checkState(w, "after an uninstall", before)
}

func install(s site, w workload) {
	rig.CheckContains(s.t, s.run("ingest", "-i", w.feed).Stderr, "commprof xdmod install")
	s.shell.Must(append([]string{"sh", "-c", `umask 077; exec "$@"`, "sh"}, s.command([]string{"install"})...)...)
	if hidden := s.shell.Must("find", s.Config, "-path", "*mpicomm*", "!", "-perm", "-o=r"); hidden != "" {
		s.t.Errorf("the web server cannot read:\n%s", hidden)
	}
	first := s.state(w)
	s.must("install")
	s.checkState(w, "after a second install", first)
}

func failedChange(s site, w workload) {
	current := s.state(w)
	s.shell.Must("sh", "-c", `cd "$0" && echo >>datawarehouse.d/mpicomm.json && echo {} >etl/etl_tables.d/mpicomm/obsolete.json`, s.Config)
	s.failEachStep(w, 6, "install")
	s.checkState(w, "after an upgrade", current)
	s.failEachStep(w, 2, "uninstall")
}

func uninstall(s site, w workload) {
	if left := s.shell.Must("find", s.Config, "-path", "*mpicomm*"); left != "" || s.details("user1", w.plain)["MPI Time"] != "" {
		s.t.Errorf("the module is still there: %s", left)
	}
	s.must("install")
	s.total().check(s.t, "from the data that was kept", reported(w.reports(everyJob)))
	access(s, w)

	rig.CheckContains(s.t, s.must("uninstall"), "is removed")
	rig.CheckContains(s.t, s.must("uninstall", "--drop-data"), "was not installed")
	if state := fmt.Sprint(s.state(w)); strings.Contains(strings.ToLower(state), "mpicomm") {
		s.t.Errorf("something is left in %s", state)
	}
	s.tool("xdmod-ingestor")
}
