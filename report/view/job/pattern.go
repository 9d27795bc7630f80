package job

import (
	"commprof/analysis/pattern"
	"commprof/analysis/summary"
	"commprof/internal/stats"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/view/shape"
)

func patternLine(world *summary.World) string {
	total := world.Traffic()
	if total.Messages == 0 {
		return "no point-to-point messages"
	}
	name := document.OnlyIf(world.Pattern.TotalBytes > 0, short(world.Pattern.Name))
	if terms := world.Pattern.Terms; len(terms) > 0 && !world.Pattern.Irregular && terms[0].Kind == pattern.KindGrid {
		name += " of " + shape.Dimensions(terms[0].Dims)
	}
	return document.Joined("; ", name, TrafficWords(total, "point-to-point message"))
}

func patternSection(world *summary.World, e edition) document.Section {
	found := shape.PatternOf(world.Pattern)
	if found.TotalBytes == 0 {
		return document.Section{}
	}
	blocks := []document.Block{document.Paragraph(document.Sentence(found.Description))}
	if len(found.Terms) > 1 || len(found.Terms) == 1 && found.Residual >= 0.01 {
		table := document.Table{Columns: document.Headings(1, "Part of the pattern", "Sent", "Of bytes")}
		for _, term := range found.Terms {
			addBytes(&table, term.Description, term.Bytes, term.Share)
		}
		if rest := found.Residual; rest > 0 {
			addBytes(&table, "not explained", uint64(rest*float64(found.TotalBytes)), rest)
		}
		blocks = append(blocks, table)
	}
	if world.Placement != nil {
		blocks = append(blocks, placementBlocks(shape.PlacementOf(*world.Placement), e)...)
	}
	return document.Section{
		Heading: "Pattern and placement", Blocks: blocks,
		About: "The shape of the point-to-point traffic, and how much of it leaves its node. Bytes that stay within a node travel faster.",
	}
}

func placementBlocks(plan shape.Placement, e edition) []document.Block {
	crossing := func(bytes uint64) float64 { return stats.ShareOf(float64(bytes), float64(plan.TotalBytes)) }
	if !e.advises {
		return []document.Block{document.Paragraph(words.Percent(crossing(plan.CrossingBytes)) + " of the bytes cross between nodes.")}
	}
	blocks := []document.Block{document.Paragraph(document.Sentence(plan.Description))}
	if plan.Distribution == "" {
		return blocks
	}
	table := document.Table{Columns: document.Headings(1, "Placement", "Between nodes", "Of bytes")}
	addBytes(&table, "as it ran", plan.CrossingBytes, crossing(plan.CrossingBytes))
	addBytes(&table, "the best found", plan.BestCrossingBytes, crossing(plan.BestCrossingBytes))
	return append(blocks, table, document.Note("commprof place gives the line for the job script."))
}

func addBytes(table *document.Table, name string, bytes uint64, share float64) {
	row := table.Add(document.NameValue(name), document.SizeValue(bytes), document.ShareValue(share))
	row.Bar = []document.Slice{{Share: share, Role: document.Amount}}
}
