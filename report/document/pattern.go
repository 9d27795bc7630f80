package document

import (
	"fmt"

	"commprof/analysis/pattern"
	"commprof/analysis/summary"
	"commprof/internal/words"
)

func patternLine(world *summary.World) string {
	total := totalTraffic(world)
	if total.Messages == 0 {
		return "no point-to-point messages"
	}
	name := onlyIf(world.Pattern.TotalBytes > 0, plain(world.Pattern.Name, nameLength))
	if terms := world.Pattern.Terms; len(terms) > 0 && !world.Pattern.Irregular && terms[0].Kind == pattern.KindGrid {
		name += " of " + plain(dimensions(terms[0].Dims), nameLength)
	}
	return joined("; ", name, trafficWords(total, "point-to-point message"))
}

func patternSection(world *summary.World, e edition) Section {
	found := world.Pattern
	if found.TotalBytes == 0 {
		return Section{}
	}
	section := Section{
		Heading: "Pattern and placement", Blocks: []Block{Paragraph(plain(found.Description, sentenceLength))},
		About: "The shape of the point-to-point traffic, and how much of it leaves its node. Bytes that stay within a node travel faster.",
	}
	if len(found.Terms) > 1 || len(found.Terms) == 1 && found.Residual >= 0.01 {
		table := Table{Columns: Headings(1, "Part of the pattern", "Sent", "Of bytes")}
		for _, term := range first(found.Terms, leastRows) {
			table.add(nameValue(term.Description), sizeValue(term.Bytes), shareValue(term.Share)).Bar = []Slice{{term.Share, Amount}}
		}
		if rest := found.Residual; rest > 0 {
			table.add(Value{Text: "not explained"}, sizeValue(uint64(rest*float64(found.TotalBytes))), shareValue(rest)).Bar = []Slice{{rest, Amount}}
		}
		section.Blocks = append(append(section.Blocks, table), leftOut(leastRows, len(found.Terms))...)
	}
	section.Blocks = append(section.Blocks, placementBlocks(world, e)...)
	return section
}

func placementBlocks(world *summary.World, e edition) []Block {
	plan := world.Placement
	if plan == nil {
		return nil
	}
	crossing := func(bytes uint64) float64 { return words.ShareOf(float64(bytes), float64(plan.TotalBytes)) }
	if !e.advises {
		return []Block{Paragraph(fmt.Sprintf("%s of the bytes cross between nodes.", words.Percent(crossing(plan.CrossingBytes))))}
	}
	blocks := []Block{Paragraph(plain(plan.Description(), sentenceLength))}
	if plan.Distribution == "" {
		return blocks
	}
	table := Table{Columns: Headings(1, "Placement", "Between nodes", "Of bytes")}
	add := func(name string, bytes uint64) {
		table.add(Value{Text: name}, sizeValue(bytes), shareValue(crossing(bytes))).Bar = []Slice{{crossing(bytes), Amount}}
	}
	add("as it ran", plan.CrossingBytes)
	add("the best found", plan.BestCrossingBytes)
	return append(blocks, table, Note("commprof place gives the line for the job script."))
}
