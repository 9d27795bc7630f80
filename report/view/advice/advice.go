// Package advice puts findings into words. Those are in words/, a file for each finding, which words/README.md explains.
package advice

import (
	"embed"
	"fmt"
	"maps"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"commprof/analysis/findings"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/wording"
)

//go:embed words/*.txt
var files embed.FS

// Finding is a finding with its words, as the report's JSON has it. Its texts hold users' names and paths as they are.
// The order of its fields is that of the columns in CSV.
type Finding struct {
	ID            string        `json:"id"`
	Title         string        `json:"title"` // fits "lost 30% to …": "load imbalance"
	World         int           `json:"world"`
	Runs          int           `json:"runs"`
	LostCoreHours float64       `json:"lost_core_hours"`
	LostShare     float64       `json:"lost_share"`
	Text          string        `json:"text"`     // a sentence or two, with the main evidence
	Evidence      []string      `json:"evidence"` // further sentences
	Site          *summary.Site `json:"site"`
	Action        string        `json:"action"`          // leads to Paste, if there is one
	Paste         string        `json:"paste,omitempty"` // lines for the job script
	Link          string        `json:"link,omitempty"`
	Nodes         []string      `json:"nodes,omitempty"`
}

// Of words a report's findings. A mistake in a file of words costs only the rest of that finding's.
func Of(report *summary.Report) []Finding {
	return document.Each(report.Findings, func(found summary.Finding) Finding {
		finding, err := worded(report, found)
		if err != nil {
			finding.Evidence = append(finding.Evidence, "Some words are missing here, by a fault in commprof: "+err.Error())
		}
		return finding
	})
}

// Title gives the words that end "lost 30% to". It is empty for what is no finding's id.
func Title(id string) string {
	source, _ := files.ReadFile("words/" + id + ".txt")
	first, _, _ := strings.Cut(string(source), "\n")
	return strings.TrimSpace(strings.TrimPrefix(first, "title:"))
}

func worded(report *summary.Report, found summary.Finding) (Finding, error) {
	said, err := book.Say(found.ID, valuesOf(report, found))
	action := document.Capitalised(said.One("action"))
	// The change to the code comes first only where the site has a source line, as the reader may then be its author.
	if inCode := said.One("in_code"); inCode != "" && found.Site != nil && found.Site.File != "" {
		action = document.Capitalised(inCode) + " Or " + said.One("action")
	} else if inCode != "" {
		action += " If the code is yours, " + inCode
	}
	if found.CutTo != nil {
		said["text"] = append(said["text"],
			fmt.Sprintf("The trace cuts this estimate to %s a rank, as a faster network would save no more.", words.Time(*found.CutTo)))
	}
	return Finding{
		ID: found.ID, World: found.World, Runs: found.Runs, LostCoreHours: found.LostCoreHours, LostShare: found.LostShare,
		Site: found.Site, Link: found.Link, Nodes: found.Nodes,
		Title: Title(found.ID), Text: said.One("text"), Evidence: append([]string{}, said["evidence"]...),
		Action: action, Paste: strings.Join(said["paste"], "\n"),
	}, err
}

// valuesOf gives the names that a file of words can use: the fields of the finding's evidence, and a few that all have.
func valuesOf(report *summary.Report, found summary.Finding) map[string]any {
	values := map[string]any{"Job": report.Job, "Runs": len(report.Worlds), "RunNumber": found.World + 1, "Site": found.Site}
	if found.World >= 0 && found.World < len(report.Worlds) {
		values["Run"] = &report.Worlds[found.World]
	}
	if evidence := reflect.ValueOf(found.Evidence); evidence.Kind() == reflect.Struct {
		for _, field := range reflect.VisibleFields(evidence.Type()) {
			if field.IsExported() {
				values[field.Name] = evidence.FieldByIndex(field.Index).Interface()
			}
		}
	}
	return values
}

var (
	plainWord    = regexp.MustCompile(`^[\w./][\w./=,:+-]*$`)
	plainCommand = regexp.MustCompile(`^[\w./][\w./=,:+ -]*$`)
)

var book = wording.Open(files, template.FuncMap{
	"starts":       strings.HasPrefix,
	"base":         filepath.Base,
	"plainWord":    plainWord.MatchString,
	"plainCommand": plainCommand.MatchString,
	"hasFunction": func(run *summary.World, prefix string) bool {
		return slices.ContainsFunc(run.Sites, func(site summary.Site) bool { return strings.HasPrefix(site.Function, prefix) })
	},
	"inCalls": func(waiting []findings.RanksInCall) []string {
		return document.Each(waiting, func(w findings.RanksInCall) string { return words.Counted(w.Ranks, "rank") + " in " + w.Call })
	},
	"counters": func(counts map[string]uint64) []string {
		return document.Each(slices.Sorted(maps.Keys(counts)), func(name string) string {
			return strings.ReplaceAll(name, "_", " ") + ": " + words.Grouped(counts[name])
		})
	},
})
