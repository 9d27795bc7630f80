package xdmod

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"
)

func folderWith(t *testing.T, names ...string) string {
	folder, content := t.TempDir(), fstest.MapFS{}
	for _, name := range names {
		content[name] = &fstest.MapFile{}
	}
	if err := os.CopyFS(folder, content); err != nil {
		t.Fatal(err)
	}
	return folder
}

func TestFindKnowsBothLayouts(t *testing.T) {
	for _, want := range []Site{{"etc", "share", "bin"}, {"etc/xdmod", "usr/share/xdmod", "usr/bin"}} {
		home := folderWith(t, want.Config+"/etl/etl.json", want.Share+"/tools/etl/etl_overseer.php")
		site, err := Find(home)
		same(t, "the error", err, nil)
		same(t, "the site", site, Site{filepath.Join(home, want.Config), filepath.Join(home, want.Share), filepath.Join(home, want.Bin)})
	}
	if _, err := Find(t.TempDir()); err == nil || !strings.Contains(err.Error(), "--home") {
		t.Errorf("in an empty folder: %v", err)
	}
}

func filesIn(t *testing.T, folder fs.FS, root string) (names []string) {
	same(t, "the walk's error", fs.WalkDir(folder, root, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			names = append(names, strings.TrimPrefix(name, root+"/"))
		}
		return err
	}), nil)
	return names
}

// sitesOwn are files that XDMoD has beside the module's.
func sitesOwn() []string {
	return []string{
		"etl/etl.d/jobs.json", "etl/etl_action_defs.d/a.json", "etl/etl_schemas.d/a.json", "etl/etl_sql.d/a.sql", "etl/etl_tables.d/a.json",
	}
}

func TestPlaceTouchesAllOfOursAndNoOthers(t *testing.T) {
	others := sitesOwn()
	site := Site{Config: folderWith(t, append(others, "etl/etl_tables.d/mpicomm/obsolete.json")...)}
	shipped, err := shippedFiles()
	same(t, "the error", err, nil)
	same(t, "the number of files", len(shipped), len(filesIn(t, embedded, "module")))

	same(t, "the error", site.place(shipped, definitions, pipelines, realmFiles, jobViewer), nil)
	installed, _ := site.installedFiles()
	same(t, "installed", installed, shipped)
	same(t, "the error", site.place(nil, jobViewer, realmFiles, pipelines, definitions), nil)
	same(t, "what is left", filesIn(t, os.DirFS(site.Config), "."), others)
}

func TestRemovalSparesTheSitesFolders(t *testing.T) {
	site := Site{Config: folderWith(t, "modules.d/mpicomm.json", "etl/etl_sql.d/mpicomm/a.sql", "etl/etl_tables.d/a.json")}
	for link, file := range map[string]string{"roles.d": "mpicomm.json", "etl/etl_tables.d/mpicomm": "job.json"} {
		same(t, "the error", os.Symlink(folderWith(t, file), filepath.Join(site.Config, link)), nil)
	}
	same(t, "the error", site.place(nil, jobViewer, realmFiles, pipelines, definitions), nil)
	for name, want := range map[string]bool{
		"roles.d": true, "modules.d": true, "etl/etl_tables.d/mpicomm": true, "roles.d/mpicomm.json": false, "etl/etl_sql.d/mpicomm": false,
	} {
		same(t, name+" exists", exists(filepath.Join(site.Config, name)), want)
	}
}

func TestNewLogsGoToXDMoD(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Skip("needs root")
	}
	for _, model := range []string{".", "query.log"} {
		site, logs := Site{Share: folderWith(t, "configuration/constants.php")}, folderWith(t, "a.log", "query.log")
		same(t, "the error", os.WriteFile(filepath.Join(site.Share, "configuration", "constants.php"),
			[]byte("define('LOG_DIR', '"+logs+"');"), 0o644), nil)
		same(t, "the error", os.Chown(filepath.Join(logs, model), 48, 990), nil)
		handOver := site.WatchLogs()
		same(t, "the error", os.WriteFile(filepath.Join(logs, "etl_overseer.log"), nil, 0o660), nil)
		same(t, "the error", handOver(), nil)
		for name, want := range map[string][2]int{"etl_overseer.log": {48, 990}, "a.log": {-1, -1}} {
			uid, gid := ownerOf([]string{filepath.Join(logs, name)})
			same(t, "the owner of "+name, [2]int{uid, gid}, want)
		}
	}
}

func TestIngestRefusesNoFeedAndAnOverlap(t *testing.T) {
	site := Site{Config: folderWith(t, "roles.d/mpicomm.json")}
	locked, err := site.lock()
	same(t, "the error", err, nil)
	defer func() { _ = locked.Close() }()
	for file, want := range map[string]string{".a.jsonl": "has no .jsonl file", "a.jsonl": "ingest is at work"} {
		if _, err := site.Ingest(t.Context(), folderWith(t, file), true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("with %s: %v, want %q", file, err, want)
		}
	}
}
