package xdmod

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"

	"commprof/xdmod/feed"
)

// Ingested says what an ingest did, and how the realm stands after it.
type Ingested struct {
	Since    string   `json:"since"` // by the clock of XDMoD's database
	Loaded   []string `json:"loaded"`
	Profiles int      `json:"profiles"`
	Matched  int      `json:"matched"` // the profiles whose job XDMoD knows

	UnknownResources []string `json:"unknown_resources"`
}

func (i Ingested) String() string {
	text := fmt.Sprintf("Files loaded: %d. Profiles whose job XDMoD knows: %d of %d.\n", len(i.Loaded), i.Matched, i.Profiles)
	if len(i.UnknownResources) > 0 {
		text += "XDMoD has no resource " + strings.Join(i.UnknownResources, " or ") +
			". Set xdmod.resource to the name in its resources.json, export again, and ingest with --rebuild.\n"
	}
	return text
}

// beginning is earlier than any row's change.
const beginning = "1971-01-01 00:00:00"

// Ingest loads the feed's new and changed files, matches profiles with jobs, and aggregates what changed since the
// last success. With rebuild it loads, matches and aggregates everything anew.
func (s Site) Ingest(ctx context.Context, folder string, rebuild bool) (result Ingested, err error) {
	if installed, err := s.installedFiles(); len(installed) == 0 {
		return result, errors.Join(err, fmt.Errorf("the module is not in %s; run `commprof xdmod install`", s.Config))
	}
	if err := feed.Check(folder); err != nil {
		return result, fmt.Errorf("the feed: %w", err)
	}
	locked, err := s.lock()
	if err != nil {
		return result, err
	}
	defer func() { _ = locked.Close() }()
	t := &tools{Site: s, ctx: ctx}
	// The overlap covers a change to or from summer time, and rows that xdmod-ingestor had not yet committed.
	clock := t.query("SELECT NOW(), COALESCE(MAX(started) - INTERVAL 2 HOUR, ?) FROM "+schema+".last_success", beginning)
	if t.err != nil {
		return result, t.err
	}
	started := clock[0][0]
	result.Since = clock[0][1]
	if rebuild {
		result.Since = beginning
		t.query("DELETE FROM " + schema + ".loaded_file")
	}
	known := map[string]string{}
	for _, row := range t.query("SELECT name, sha256 FROM " + schema + ".loaded_file") {
		known[row[0]] = row[1]
	}
	if result.Loaded, err = t.load(folder, known); err != nil {
		return result, err
	}
	deleted, err := feed.ChangedDeleted(folder, known)
	if err != nil {
		return result, err
	}
	for _, list := range deleted {
		forget(list, t.query)
	}
	if rebuild { // only now, so that a bad feed leaves the realm as it was
		t.pipeline("reset")
	}
	t.pipeline("ingest", "-m", result.Since)
	t.pipeline("aggregate", "-m", result.Since)
	t.buildFilterLists()
	t.query("REPLACE INTO "+schema+".last_success (id, started) VALUES (1, ?)", started)

	counts := t.query("SELECT (SELECT COUNT(*) FROM " + schema + ".staging), (SELECT COUNT(*) FROM " + schema + ".job)")
	unknown := t.query("SELECT DISTINCT resource FROM " + schema +
		".staging WHERE resource NOT IN (SELECT code FROM modw.resourcefact WHERE code IS NOT NULL)")
	if t.err != nil {
		return result, t.err
	}
	result.UnknownResources = append([]string{}, slices.Concat(unknown...)...)
	_, err = fmt.Sscan(strings.Join(counts[0], " "), &result.Profiles, &result.Matched)
	return result, err
}

// load shows XDMoD only the files that it has not had, because it reads all that are in a folder.
func (t *tools) load(folder string, known map[string]string) ([]string, error) {
	if t.err != nil {
		return nil, t.err
	}
	scratch, err := os.MkdirTemp("", "commprof-feed-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	fresh, err := feed.CopyChanged(folder, scratch, known)
	if err != nil || len(fresh) == 0 {
		return []string{}, err
	}
	warnings := t.pipeline("load-files", "-d", "MPICOMM_DIR="+scratch)
	if t.err != nil {
		return nil, errors.New(strings.ReplaceAll(t.err.Error(), scratch, folder))
	}
	names := slices.Sorted(maps.Keys(fresh))
	// XDMoD skips a line that breaks the schema, and still succeeds.
	if skipped := regexp.MustCompile(`Record \d+: .*`).FindAllString(warnings, 3); skipped != nil {
		return nil, fmt.Errorf("XDMoD refused lines of the feed in %s; "+
			"the export and the module must come from one version of commprof\n  %s",
			folder, strings.Join(skipped, "\n  "))
	}
	var values []string
	for _, name := range names {
		values = append(values, name, fresh[name])
	}
	t.query("REPLACE INTO "+schema+".loaded_file (name, sha256) VALUES (?, ?)"+strings.Repeat(", (?, ?)", len(names)-1), values...)
	return names, t.err
}
