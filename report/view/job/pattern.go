package job

import (
	"fmt"

	"commprof/analysis/pattern"
	"commprof/analysis/summary"
	"commprof/internal/words"
	"commprof/report/document"
)

func patternLine(world *summary.World) string {
	total := world.Traffic()
	if total.Messages == 0 {
		return "no point-to-point messages"
	}
	name := document.OnlyIf(world.Pattern.TotalBytes > 0, document.Plain(world.Pattern.Name, document.NameLength))
	if terms := world.Pattern.Terms; len(terms) > 0 && !world.Pattern.Irregular && terms[0].Kind == pattern.KindGrid {
		name += " of " + document.Plain(dimensions(terms[0].Dims), document.NameLength)
	}
	return document.Joined("; ", name, document.TrafficWords(total, "point-to-point message"))
}

func patternSection(world *summary.World, e edition) document.Section {
	found := world.Pattern
	if found.TotalBytes == 0 {
		return document.Section{}
	}
	section := document.Section{
		Heading: "Pattern and placement", Blocks: []document.Block{document.Paragraph(document.Plain(found.Description, document.SentenceLength))},
		About: "The shape of the point-to-point traffic, and how much of it leaves its node. Bytes that stay within a node travel faster.",
	}
	if len(found.Terms) > 1 || len(found.Terms) == 1 && found.Residual >= 0.01 {
		table := document.Table{Columns: document.Headings(1, "Part of the pattern", "Sent", "Of bytes")}
		for _, term := range document.First(found.Terms, leastRows) {
			table.Add(document.NameValue(term.Description), document.SizeValue(term.Bytes), document.ShareValue(term.Share)).Bar = []document.Slice{{Share: term.Share, Role: document.Amount}}
		}
		if rest := found.Residual; rest > 0 {
			table.Add(document.Value{Text: "not explained"}, document.SizeValue(uint64(rest*float64(found.TotalBytes))), document.ShareValue(rest)).Bar = []document.Slice{{Share: rest, Role: document.Amount}}
		}
		section.Blocks = append(append(section.Blocks, table), document.LeftOut(leastRows, len(found.Terms))...)
	}
	section.Blocks = append(section.Blocks, placementBlocks(world, e)...)
	return section
}

func placementBlocks(world *summary.World, e edition) []document.Block {
	plan := world.Placement
	if plan == nil {
		return nil
	}
	crossing := func(bytes uint64) float64 { return words.ShareOf(float64(bytes), float64(plan.TotalBytes)) }
	if !e.advises {
		return []document.Block{document.Paragraph(fmt.Sprintf("%s of the bytes cross between nodes.", words.Percent(crossing(plan.CrossingBytes))))}
	}
	blocks := []document.Block{document.Paragraph(document.Plain(plan.Description(), document.SentenceLength))}
	if plan.Distribution == "" {
		return blocks
	}
	table := document.Table{Columns: document.Headings(1, "Placement", "Between nodes", "Of bytes")}
	add := func(name string, bytes uint64) {
		table.Add(document.Value{Text: name}, document.SizeValue(bytes), document.ShareValue(crossing(bytes))).Bar = []document.Slice{{Share: crossing(bytes), Role: document.Amount}}
	}
	add("as it ran", plan.CrossingBytes)
	add("the best found", plan.BestCrossingBytes)
	return append(blocks, table, document.Note("commprof place gives the line for the job script."))
}
