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
	advises   bool
	zoomCells int  // how many cells of a matrix may be kept for zooming
	crowded   bool // several programs share the report, so their pictures are coarser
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
	groups := groupsOf(report)
	d := &document.Document{
		Title: "MPI profile of " + titleName(report, groups), Front: frontOf(report, groups, e),
		Facts: jobFacts(report.Job), Brief: document.Brief{Gaps: briefGaps(report)},
	}
	if e.advises {
		d.Sections = append(d.Sections, furtherFindings(report))
	}
	if len(groups) == 0 {
		why := gapSection(report)
		why.Heading, why.About = "Why", ""
		d.Sections = document.WithContent(append(d.Sections, why, nodeSection(report.Nodes))...)
		return d
	}

	largest := groups[0].shown
	d.Glance, d.Footer = glance(largest, report.Nodes), footer(report.Job)
	if d.Brief.Extras = briefTimeline(largest); !report.UnseenMPI { // the scores would pass for a verdict
		d.Brief.Extras = slices.Concat(d.Brief.Extras, document.First(efficiencySection(largest).Blocks, 1))
	}
	if len(report.Worlds) == 1 {
		d.Facts = append(d.Facts, commandFact(largest))
		d.Brief.Top = topTables(largest, "Top call sites", len(d.Findings))
		d.Sections = append(d.Sections, worldSections(largest, e)...)
	} else {
		d.Facts = append(d.Facts, document.Fact{Label: "Details", Value: "of " + groups[0].sample() + ":"})
		d.Brief.Top = append([]document.Table{briefGroupTable(groups)}, topTables(largest, "Top call sites of "+document.Plain(largest.Program, document.NameLength), len(d.Findings))...)
		d.Sections = slices.Concat(d.Sections, []document.Section{overview(groups, len(report.Worlds))}, groupSections(groups, e))
	}
	closing := document.WithContent(nodeSection(report.Nodes), gapSection(report))
	if len(closing) > 0 && len(report.Worlds) > 1 {
		d.Sections = append(d.Sections, document.Section{Heading: "The whole job", Major: true})
	}
	d.Sections = document.WithContent(append(d.Sections, closing...)...)
	return d
}

func groupSections(groups []group, e edition) []document.Section {
	detailed := document.First(groups, document.DetailedGroups)
	e.zoomCells, e.crowded = e.zoomCells/len(detailed), len(detailed) > 1
	var sections []document.Section
	for i, g := range detailed {
		facts := document.Facts{{Label: "Details", Value: "of " + g.sample()}, commandFact(g.shown)}
		if i > 0 { // the first has had its glance
			facts = append(facts, glance(g.shown, nil)...)
		}
		sections = append(sections, document.Section{Heading: g.name(), Major: true, Blocks: []document.Block{facts}})
		sections = append(sections, worldSections(g.shown, e)...)
	}
	return sections
}

func worldSections(world *summary.World, e edition) []document.Section {
	return []document.Section{
		efficiencySection(world), waitStateSection(world), criticalPathSection(world), notModelledSection(world),
		matrixSection(world, e), timelineSection(world, e), gridSection(world, e),
		patternSection(world, e), laggardSection(world), sizeSection(world), callSection(world), siteSection(world),
		callerSection(world), treeSection(world), regionSection(world), settingSection(world), variableSection(world),
		eventSection(world), usageSection(world),
	}
}

func glance(world *summary.World, nodes []summary.Node) document.Facts {
	return slices.DeleteFunc(document.Facts{
		{Label: "Ranks", Value: rankLine(world)}, {Label: "MPI time", Value: callLine(world)}, {Label: "Trace", Value: traceLine(world)}, {Label: "Pattern", Value: patternLine(world)}, {Label: "Timeline", Value: timelineLine(world)},
		{Label: "Regions", Value: regionLine(world)}, {Label: "Usage", Value: usageLine(world)}, {Label: "Network", Value: nodeLine(nodes)},
		{Label: "Library", Value: settingLine(world)}, {Label: "MPI_T", Value: variableLine(world)}, {Label: "PAPI", Value: eventLine(world)},
	}, func(fact document.Fact) bool { return fact.Value == "" })
}

func footer(job summary.Job) string {
	name := "DIR"
	if job.ID != 0 {
		name = fmt.Sprint(job.ID)
	}
	return fmt.Sprintf("More: commprof report %s --full (or -o report.html)", name)
}
