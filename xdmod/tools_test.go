package xdmod

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// fakePHP notes each tool or statement, fails the one whose number is in the file "fail", and answers as a site without our schema.
const fakePHP = `#!/bin/sh
cd "$(dirname "$0")"
if [ "$1" = -d ]; then call=$(cut -c 3-24); else call="${1##*/} $5"; fi
echo $call >>calls
if [ "$(wc -l <calls)" = "$(cat fail)" ]; then echo 'it broke' >&2; exit 1; fi
case "$call" in
"SELECT NOW"*) echo '[["now", "then"]]';;
"SELECT (SELECT COUNT"*) echo '[["3", "2"]]';;
"SELECT 1 FROM moddb"* | "SELECT DISTINCT"*) echo '[["hpc"]]';;
*) echo '[]';;
esac
`

// callsWhenFailing gives a site whose numbered call of PHP fails, and a way to read the calls.
func callsWhenFailing(t *testing.T, number int) (Site, func() []string) {
	bin := t.TempDir()
	same(t, "the error", os.WriteFile(filepath.Join(bin, "php"), []byte(fakePHP), 0o755), nil)
	same(t, "the error", os.WriteFile(filepath.Join(bin, "fail"), fmt.Append(nil, number), 0o644), nil)
	t.Setenv("PATH", bin+":/usr/bin:/bin")
	return Site{Config: folderWith(t, sitesOwn()...)}, func() []string {
		calls, _ := os.ReadFile(filepath.Join(bin, "calls"))
		return strings.Split(strings.TrimSpace(string(calls)), "\n")
	}
}

func TestAnIngestStopsAtItsFirstFailure(t *testing.T) {
	want := []string{
		"SELECT NOW(), COALESCE", "DELETE FROM modw_mpico", "SELECT name, sha256 FR", "etl_overseer.php mpicomm.load-files",
		"REPLACE INTO modw_mpic", "etl_overseer.php mpicomm.reset", "etl_overseer.php mpicomm.ingest", "etl_overseer.php mpicomm.aggregate",
		"xdmod-build-filter-lists", "REPLACE INTO modw_mpic", "SELECT (SELECT COUNT(*", "SELECT DISTINCT resour",
	}
	for number := 1; number <= len(want)+1; number++ {
		site, calls := callsWhenFailing(t, number)
		site.Config = folderWith(t, "roles.d/mpicomm.json")
		result, err := site.Ingest(t.Context(), folderWith(t, "a.jsonl"), true)
		same(t, "the calls", calls(), want[:min(number, len(want))])
		if number > len(want) {
			same(t, "the error", err, nil)
			same(t, "the result", result, Ingested{beginning, []string{"a.jsonl"}, 3, 2, []string{"hpc"}})
		} else if err == nil || !strings.Contains(err.Error(), "it broke") {
			t.Errorf("the failure of call %d gave %v", number, err)
		}
	}
}

func TestAFailedInstallIsUndone(t *testing.T) {
	steps := []string{
		"SELECT 1 FROM informat", "etl_overseer.php mpicomm.bootstrap", "etl_overseer.php mpicomm.aggregate",
		"acl-config", "SELECT 1 FROM moddb.re", "xdmod-build-filter-lists",
	}
	undoing := []string{"acl-config", "SELECT CONCAT('modw_fi", "DROP DATABASE IF EXIST"}
	for number, undone := range map[int][]string{1: nil, 2: undoing[1:], 3: undoing[1:], 4: undoing, 5: undoing, 6: undoing} {
		site, calls := callsWhenFailing(t, number)
		err := site.Install(t.Context())
		if err == nil || !strings.Contains(err.Error(), "it broke") || strings.Contains(err.Error(), "put back") != (number > 1) {
			t.Errorf("the failure of call %d gave %v", number, err)
		}
		same(t, "the calls", calls(), append(steps[:number:number], undone...))
		same(t, "what is left", filesIn(t, os.DirFS(site.Config), "."), sitesOwn())
	}

	site, calls := callsWhenFailing(t, 0)
	same(t, "the error", site.Install(t.Context()), nil)
	result, err := site.Uninstall(t.Context(), true)
	same(t, "the error", err, nil)
	same(t, "the result", result, Uninstalled{site, true, true})
	same(t, "the calls", calls(), append(append(steps, steps[0]), undoing...))
}

func TestASitesEditsOutliveAnInstallAndAnUninstall(t *testing.T) {
	site, _ := callsWhenFailing(t, 0)
	edit := func(content string) {
		same(t, "the error", site.Install(t.Context()), nil)
		same(t, "the note", site.EditsNote(), "")
		same(t, "the error", os.WriteFile(filepath.Join(site.Config, "roles.d/mpicomm.json"), []byte(content), 0o644), nil)
	}
	edit("first")
	edit("second")
	same(t, "the note names the folder", strings.Contains(site.EditsNote(), site.editsFolder()), true)
	_, err := site.Uninstall(t.Context(), false)
	same(t, "the error", err, nil)
	for name, want := range map[string]string{"mpicomm.earlier-1.json": "first", "mpicomm.json": "second"} {
		kept, _ := os.ReadFile(filepath.Join(site.editsFolder(), "roles.d", name))
		same(t, name, string(kept), want)
	}
}
