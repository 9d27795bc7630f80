// Package job words the report on a job or an array.
package job

import (
	"fmt"
	"slices"

	"commprof/analysis/summary"
	"commprof/report/document"
)

// edition holds what differs between the report that is asked for and the one that is mailed.
type edition struct {
	advises    bool
	zoomCells  int  // how many cells of a matrix may be kept for zooming
	crowded    bool // several programs share the report, so their pictures are coarser
	mpiInFlame bool // so the probe's own tree of MPI's callers would add nothing
}

// Build words a report.
func Build(report *summary.Report) *document.Document {
	return build(report, edition{advises: true, zoomCells: 60_000})
}

// ForMail words a report that no one asked for. It is smaller, and gives no advice on a short run.
func ForMail(report *summary.Report) *document.Document {
	return build(report, edition{advises: !report.TooShort, zoomCells: 9_000})
}

func build(report *summary.Report, e edition) *document.Document {
	groups := report.Groups()
	d := &document.Document{
		Title: "MPI profile of " + named(report, "job", "a run"), Front: frontOf(report, e), Facts: jobFacts(report.Job),
		Glance: sampleGlance(report), Brief: document.Brief{Top: sampleTables(report), Gaps: briefGaps(report)},
	}
	if hasSamples(report) {
		d.Title, d.Footer = "Profile of "+named(report, "job", "a run"), footer(report.Job)
	}
	if len(d.Brief.Top) > 0 && d.Split != nil {
		d.Split.Key = estimateKey
	}
	if e.advises {
		d.Sections = append(d.Sections, furtherFindings(report))
	}
	if d.Sections = append(d.Sections, sampleSections(report)...); len(groups) == 0 {
		d.Sections = document.WithContent(append(d.Sections, jobSections(report)...)...)
		return d
	}

	main := groups[0].Shown
	e.mpiInFlame = showsMPI(report.Breakdown)
	d.Glance, d.Footer = withSamples(report, glance(main, report.Nodes)), footer(report.Job)
	if d.Brief.Extras = briefTimeline(main); !report.UnseenMPI { // the scores would pass for a verdict
		d.Brief.Extras = slices.Concat(d.Brief.Extras, document.First(efficiencySection(main).Blocks, 1))
	}
	if len(report.Worlds) == 1 {
		d.Facts = append(d.Facts, commandFact(main))
		d.Brief.Top = append(d.Brief.Top, briefSites(report, main, "Top call sites", len(d.Findings))...)
		d.Sections = slices.Concat(d.Sections, []document.Section{rankTimeSection(report)}, worldSections(main, e))
	} else {
		d.Facts = append(d.Facts, details(groups[0]))
		d.Facts[len(d.Facts)-1].Value += ":" // the glance follows
		d.Brief.Top = slices.Concat([]document.Table{briefGroupTable(report, groups)}, d.Brief.Top,
			briefSites(report, main, "Top call sites of "+short(main.Program), len(d.Findings)))
		d.Sections = slices.Concat(d.Sections, []document.Section{overview(report, groups), rankTimeSection(report)},
			groupSections(groups, e))
	}
	closing := jobSections(report)
	if len(closing) > 0 && len(report.Worlds) > 1 {
		d.Sections = append(d.Sections, document.Section{Heading: "The whole job", Major: true})
	}
	d.Sections = document.WithContent(append(d.Sections, closing...)...)
	return d
}

// jobSections are those of the whole job. The gaps come last, or first if they are why it has no profile.
func jobSections(report *summary.Report) []document.Section {
	sections := []document.Section{nodeSection(report.Nodes)}
	gaps, at := gapSection(report), len(sections)
	if len(report.Worlds) == 0 && !hasSamples(report) {
		gaps.Heading, gaps.About, at = "Why", "", 0
	}
	return document.WithContent(slices.Insert(sections, at, gaps)...)
}

func groupSections(groups []summary.Group, e edition) []document.Section {
	detailed := document.First(groups, document.DetailedGroups)
	e.zoomCells, e.crowded = e.zoomCells/len(detailed), len(detailed) > 1
	var sections []document.Section
	for i, g := range detailed {
		facts := document.Facts{details(g), commandFact(g.Shown)}
		if i > 0 { // the first has had its glance
			facts = append(facts, glance(g.Shown, nil)...)
		}
		sections = append(sections, document.Section{Heading: worldName(g.Shown), Major: true, Blocks: []document.Block{facts}})
		sections = append(sections, worldSections(g.Shown, e)...)
	}
	return sections
}

func worldSections(world *summary.World, e edition) []document.Section {
	return slices.Concat([]document.Section{efficiencySection(world)}, traceSections(world), []document.Section{
		matrixSection(world, e), timelineSection(world, e), gridSection(world, e),
		patternSection(world, e), laggardSection(world), sizeSection(world), callSection(world), siteSection(world),
		callerSection(world), treeSection(world, e), regionSection(world), settingSection(world), variableSection(world),
		eventSection(world), usageSection(world),
	})
}

func glance(world *summary.World, nodes []summary.Node) document.Facts {
	return document.Facts{
		{Label: "Ranks", Value: rankLine(world)}, {Label: "MPI time", Value: callLine(world)},
		{Label: "Trace", Value: traceLine(world)}, {Label: "Pattern", Value: patternLine(world)},
		{Label: "Timeline", Value: timelineLine(world)}, {Label: "Regions", Value: regionLine(world)},
		{Label: "Usage", Value: usageLine(world)}, {Label: "Network", Value: nodeLine(nodes)},
		{Label: "Library", Value: settingLine(world)}, {Label: "MPI_T", Value: variableLine(world)},
		{Label: "PAPI", Value: eventLine(world)},
	}.Stated()
}

// withSamples adds the lines from samples to those on MPI. They take the place of the line on usage, and of those on the time in MPI where
// that was little.
func withSamples(report *summary.Report, onMPI document.Facts) document.Facts {
	if !hasSamples(report) {
		return onMPI
	}
	return append(slices.DeleteFunc(onMPI, func(fact document.Fact) bool {
		return fact.Label == "Usage" || hasLittleMPI(report) && slices.Contains([]string{"MPI time", "Timeline"}, fact.Label)
	}), sampleGlance(report)...)
}

// briefSites leaves the room to the hot spots where MPI took little of the time.
func briefSites(report *summary.Report, main *summary.World, heading string, findings int) []document.Table {
	if hasLittleMPI(report) {
		return nil
	}
	return topTables(main, heading, findings)
}

func hasLittleMPI(report *summary.Report) bool {
	return hasSamples(report) && report.Totals().Shares().MPI() < briefShare
}

func footer(job summary.Job) string {
	name := "DIR"
	if job.ID != 0 {
		name = fmt.Sprint(job.ID)
	}
	return fmt.Sprintf("More: commprof report %s --full (or -o report.html)", name)
}
