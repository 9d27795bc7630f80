package document

import (
	"fmt"
	"slices"

	"commprof/analysis/summary"
)

// How many kinds of run get their own part of the report.
const detailedGroups = 3

// edition holds what differs between the report that is asked for and the one that is mailed.
type edition struct {
	advises   bool
	zoomCells int  // how many cells of a matrix may be kept for zooming
	crowded   bool // several programs share the report, so their pictures are coarser
}

// Build words a report.
func Build(report *summary.Report) *Document {
	return build(report, edition{advises: true, zoomCells: 60_000})
}

// ForMail words a report that no one asked for. It is smaller, and gives no advice on a short run.
func ForMail(report *summary.Report) *Document {
	return build(report, edition{advises: !report.TooShort, zoomCells: 9_000})
}

func build(report *summary.Report, e edition) *Document {
	groups := groupsOf(report)
	d := &Document{
		Title: "MPI profile of " + titleName(report, groups), Front: frontOf(report, groups, e),
		Facts: jobFacts(report.Job), Brief: Brief{Gaps: briefGaps(report)},
	}
	if e.advises {
		d.Sections = append(d.Sections, furtherFindings(report))
	}
	if len(groups) == 0 {
		why := gapSection(report)
		why.Heading, why.About = "Why", ""
		d.Sections = withContent(append(d.Sections, why, nodeSection(report.Nodes))...)
		return d
	}

	largest := groups[0].shown
	d.Glance, d.Footer = glance(largest, report.Nodes), footer(report.Job)
	if d.Brief.Extras = briefTimeline(largest); !report.UnseenMPI { // the scores would pass for a verdict
		d.Brief.Extras = slices.Concat(d.Brief.Extras, first(efficiencySection(largest).Blocks, 1))
	}
	if len(report.Worlds) == 1 {
		d.Facts = append(d.Facts, commandFact(largest))
		d.Brief.Top = topTables(largest, "Top call sites", len(d.Findings))
		d.Sections = append(d.Sections, worldSections(largest, e)...)
	} else {
		d.Facts = append(d.Facts, Fact{"Details", "of " + groups[0].sample() + ":"})
		d.Brief.Top = append([]Table{briefGroupTable(groups)}, topTables(largest, "Top call sites of "+plain(largest.Program, nameLength), len(d.Findings))...)
		d.Sections = slices.Concat(d.Sections, []Section{overview(groups, len(report.Worlds))}, groupSections(groups, e))
	}
	closing := withContent(nodeSection(report.Nodes), gapSection(report))
	if len(closing) > 0 && len(report.Worlds) > 1 {
		d.Sections = append(d.Sections, Section{Heading: "The whole job", Major: true})
	}
	d.Sections = withContent(append(d.Sections, closing...)...)
	return d
}

func withContent(sections ...Section) []Section {
	return slices.DeleteFunc(sections, func(section Section) bool { return len(section.Blocks) == 0 && !section.Major })
}

func groupSections(groups []group, e edition) []Section {
	detailed := first(groups, detailedGroups)
	e.zoomCells, e.crowded = e.zoomCells/len(detailed), len(detailed) > 1
	var sections []Section
	for i, g := range detailed {
		facts := Facts{{"Details", "of " + g.sample()}, commandFact(g.shown)}
		if i > 0 { // the first has had its glance
			facts = append(facts, glance(g.shown, nil)...)
		}
		sections = append(sections, Section{Heading: g.name(), Major: true, Blocks: []Block{facts}})
		sections = append(sections, worldSections(g.shown, e)...)
	}
	return sections
}

func worldSections(world *summary.World, e edition) []Section {
	return []Section{
		efficiencySection(world), waitStateSection(world), criticalPathSection(world), notModelledSection(world),
		matrixSection(world, e), timelineSection(world, e), gridSection(world, e),
		patternSection(world, e), laggardSection(world), sizeSection(world), callSection(world), siteSection(world),
		callerSection(world), treeSection(world), regionSection(world), settingSection(world), variableSection(world),
		eventSection(world), usageSection(world),
	}
}

func glance(world *summary.World, nodes []summary.Node) Facts {
	return slices.DeleteFunc(Facts{
		{"Ranks", rankLine(world)}, {"MPI time", callLine(world)}, {"Trace", traceLine(world)}, {"Pattern", patternLine(world)}, {"Timeline", timelineLine(world)},
		{"Regions", regionLine(world)}, {"Usage", usageLine(world)}, {"Network", nodeLine(nodes)},
		{"Library", settingLine(world)}, {"MPI_T", variableLine(world)}, {"PAPI", eventLine(world)},
	}, func(fact Fact) bool { return fact.Value == "" })
}

func footer(job summary.Job) string {
	name := "DIR"
	if job.ID != 0 {
		name = fmt.Sprint(job.ID)
	}
	return fmt.Sprintf("More: commprof report %s --full (or -o report.html)", name)
}
