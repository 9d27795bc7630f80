package manual_test

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"maps"
	"net/http"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	admin "commprof/admin/database"
	"commprof/admin/doctor"
	"commprof/admin/setup"
	"commprof/analysis/centre"
	"commprof/analysis/findings"
	"commprof/analysis/live"
	"commprof/collector"
	"commprof/internal/options"
	"commprof/local/calibrate"
	"commprof/local/mpit"
	"commprof/probe/segment"
	"commprof/profile"
	"commprof/profile/trace"
	"commprof/report/view/advice"
	"commprof/report/view/comparison"
	"commprof/report/view/prediction"
	"commprof/report/view/scale"
	"commprof/report/view/trials"
	"commprof/server"
	"commprof/server/api"
	"commprof/store"
	"commprof/test/database"
	"commprof/test/rig"
	"commprof/xdmod"
	"commprof/xdmod/feed"
)

func checkSame(t *testing.T, code, manual []string) {
	t.Helper()
	slices.Sort(code)
	slices.Sort(manual)
	if difference := cmp.Diff(slices.Compact(code), slices.Compact(manual)); difference != "" {
		t.Errorf("- only in the code, + only in the manual:\n%s", difference)
	}
}

func section(t *testing.T, name, heading string) string {
	_, text, _ := strings.Cut(page(t, name), "\n## "+heading+"\n")
	text, _, _ = strings.Cut(text, "\n## ")
	return text
}

// quoted returns each word that stands between backquotes.
func quoted(text string) []string {
	return matches(`(\w+)`, strings.Join(matches("`([^`]+)`", strings.ReplaceAll(text, "```", "`")), " "))
}

func firstColumn(text string) string { return strings.Join(matches(`(?m)^\|([^|]*)\|`, text), " ") }

func TestEachFindingHasAnEntry(t *testing.T) {
	var want []string
	for _, id := range findings.IDs() {
		title := advice.Title(id)
		if title == "" {
			t.Fatalf("report/view/advice/words/%s.txt is missing, or does not start with a title", id)
		}
		want = append(want, fmt.Sprintf("%s%s\n\n- **Id:** `%s`", strings.ToUpper(title[:1]), title[1:], id))
	}
	checkSame(t, want, matches(`### (.*\n\n.*)\n- \*\*Found when:\*\* .+\n- \*\*Loss:\*\* .+\n- \*\*Do:\*\* .+`, page(t, "findings.md")))
}

func TestEachOptionIsExplained(t *testing.T) {
	checkSame(t, strings.Split(options.Valid, ", "), matches("`([^`]+)`", firstColumn(section(t, "using.md", "Choose what is recorded"))))
}

func TestVersionsAreTodays(t *testing.T) {
	checkSame(t, []string{
		fmt.Sprint("Profile | ", profile.FormatVersion), fmt.Sprint("Database | ", store.SchemaVersion()),
		fmt.Sprint("Segment | ", segment.Version), fmt.Sprint("Trace | ", trace.Format),
	},
		matches(`(?m)^\| (\w+ \| \d+) \|`, page(t, "compatibility.md")))
}

// A test in internal/config holds the example against the code.
func TestKeysThatTheManualNamesExist(t *testing.T) {
	var sections, keys []string
	for _, line := range matches(`(?m)^(\[[\w.]+|#[\w-]+ =)`, read(t, rig.Path("etc", "commprof.toml"))) {
		if line[0] == '[' {
			sections, keys = append(sections, line[1:]), append(keys, line[1:])
		} else if len(sections) > 0 {
			keys = append(keys, sections[len(sections)-1]+"."+strings.Trim(line, "# ="))
		}
	}
	files := []string{"server.password", "collector.password", "slurm.conf", "server.pem", "server.key", "database.pem", "database.key"}
	for _, path := range pages() {
		for _, key := range matches("`((?:"+strings.Join(sections, "|")+`)\.[a-z_]+)[ `+"`]", read(t, path)) {
			if !slices.Contains(keys, key) && !slices.Contains(files, key) {
				t.Errorf("%s names the key %s", filepath.Base(path), key)
			}
		}
	}
}

func addKeys(keys map[string]bool, kind reflect.Type, within ...reflect.Type) {
	switch {
	case slices.Contains(within, kind):
	case slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Array, reflect.Map}, kind.Kind()):
		addKeys(keys, kind.Elem(), within...)
	case kind.Kind() == reflect.Struct:
		for field := range kind.Fields() {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			if key != "-" && (field.IsExported() || field.Anonymous) {
				keys[key] = true
				addKeys(keys, field.Type, append(within, kind)...)
			}
		}
	}
	delete(keys, "")
}

func TestEachJSONKeyIsListed(t *testing.T) {
	for name, list := range map[string]struct {
		text, more string
		results    []any
	}{
		"report": {section(t, "json.md", "commprof report"), page(t, "patterns.md"), []any{rig.Report{}}},
		"jobs":   {section(t, "json.md", "commprof jobs"), "", []any{centre.Listing{}}},
		"summary": {section(t, "json.md", "commprof summary") + section(t, "summary.md", "The figures"),
			"`what` `why` `lost_ranks` `unseen`", []any{centre.Summary{}}},
		"top":     {"", section(t, "live.md", "commprof top") + section(t, "json.md", "commprof report"), []any{live.View{}}},
		"scale":   {section(t, "scaling.md", "JSON"), "", []any{scale.JSON{}}},
		"compare": {section(t, "compare.md", "JSON"), section(t, "json.md", "commprof report"), []any{comparison.JSON{}}},
		"predict": {section(t, "predict.md", "JSON"), "", []any{prediction.JSON{}, calibrate.Result{}}},
		"tune":    {section(t, "tune.md", "JSON"), "", []any{trials.JSON{}}},
		"doctor":  {"", page(t, "troubleshooting.md"), []any{doctor.Diagnosis{}}},
		"others": {section(t, "json.md", "Other commands"), "",
			[]any{api.MailChoice{}, mpit.Listing{}, setup.Outcome{}, admin.Deletion{}, feed.Result{}, xdmod.Site{}, xdmod.Ingested{}}},
	} {
		keys := map[string]bool{}
		for _, result := range list.results {
			addKeys(keys, reflect.TypeOf(result))
		}
		named := quoted(list.text + list.more)
		for _, key := range slices.Sorted(maps.Keys(keys)) {
			if !slices.Contains(named, key) {
				t.Errorf("%s: the manual lacks %s", name, key)
			}
		}
		for _, key := range quoted(firstColumn(list.text)) {
			if !keys[key] && key != strings.ToUpper(key) {
				t.Errorf("%s: the code lacks %s", name, key)
			}
		}
	}
}

// scrape waits for a metric that appears only after its first event.
func scrape(address, last string) (names []string) {
	for deadline := time.Now().Add(time.Minute); !slices.Contains(names, last) &&
		time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if response, err := http.Get("http://" + address + "/metrics"); err == nil {
			text, _ := io.ReadAll(response.Body)
			_ = response.Body.Close()
			names = matches(`(?m)^# TYPE commprof_(\w+)`, string(text))
		}
	}
	return names
}

func TestEachMetricIsListed(t *testing.T) {
	settings, _ := database.Start(t)
	settings.RunDir, settings.Collector.SpoolDir, settings.Slurm.BinDir = t.TempDir(), t.TempDir(), t.TempDir()
	settings.Metrics.ServerListen = "127.0.0.1:" + rig.FreePort(t)
	log := slog.New(slog.NewTextHandler(io.Discard, nil))
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan error)
	go func() { ended <- server.Run(ctx, settings, log) }()
	offered := slices.Concat(scrape(settings.Metrics.ServerListen, "last_success_timestamp_seconds"),
		scrape(settings.Metrics.ServerListen, "rounds_total"))
	stop()
	rig.Check(t, <-ended)

	node, address := collector.NewMonitor(settings, log), "127.0.0.1:"+rig.FreePort(t)
	stopNode, err := node.Listen(address, "")
	rig.Check(t, err)
	defer stopNode()
	node.Log.Warn("something")

	tables, alerts, _ := strings.Cut(section(t, "operations.md", "Metrics"), "worth an alert")
	checkSame(t, append(offered, scrape(address, "logged_total")...),
		append(matches("`(\\w+)", firstColumn(tables)), matches(`commprof_(\w+)`, alerts)...))
}
