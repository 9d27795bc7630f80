package text

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"

	"commprof/report/document"
)

const partLabel = indent + "%-15s "

// Split writes a line for each part.
func (p *Page) Split(split *document.Split) {
	const track = 20
	for _, part := range split.Parts {
		bar := strings.Repeat("#", int(math.Round(part.Share*track)))
		p.Line(fmt.Sprintf(partLabel+"%6s  %-*s  %s", part.Label, part.Value, track, bar, part.Meaning))
	}
}

// Stacked gives each of the largest parts a line of its own, which needs no colours to name it.
func (p *Page) Stacked(stacked document.Stacked) {
	const marks, mostLines, leastPeak = ".:+#", 4, 0.15
	sum := func(key document.Key) (sum float64) {
		for _, share := range stacked.Shares(key.Role) {
			sum += share
		}
		return sum
	}
	largest := slices.DeleteFunc(slices.Clone(stacked.Key), func(key document.Key) bool {
		return key.Role != document.Outside && slices.Max(stacked.Shares(key.Role)) < leastPeak
	})
	slices.SortStableFunc(largest, func(a, b document.Key) int { return cmp.Compare(sum(b), sum(a)) })
	p.Wrap(indent, indent, stacked.Name+" (. up to 25% of them, : 50%, + 75%, # 100%)")
	for _, key := range stacked.Key {
		if !slices.Contains(document.First(largest, mostLines), key) {
			continue
		}
		line := document.Each(stacked.Shares(key.Role), func(share float64) byte {
			// One core that works among hundreds is the serial stretch that the picture is for.
			if share <= 0 || share < 0.02 && key.Role != document.Outside {
				return ' '
			}
			// One core of two or of four lies on a border, and would flicker.
			return marks[min(len(marks)-1, int(max(0, share-0.015)*float64(len(marks))))]
		})
		p.Line(fmt.Sprintf(partLabel+"|%s|", key.Label, line))
	}
	p.Line(fmt.Sprintf(partLabel+" %s", "", ticks(stacked.X, 1)))
}
