package shape

import (
	"fmt"
	"slices"

	"commprof/analysis/pattern"
	"commprof/internal/words"
	"commprof/report/document"
	"commprof/report/text"
)

// What `commprof pattern` says of a file in which rank 0 is in no row.
const (
	RanksLowered = "Rank 0 is in no row, and the pattern is clearer with the file's ranks counted from 1. So each is 1 lower here."
	RanksKept    = "Rank 0 is in no row. If the file counts ranks from 1, subtract 1 from each."
)

// Text is the answer of `commprof pattern`.
func (p Pattern) Text() string {
	if p.TotalBytes == 0 {
		return p.Description + "\nCollectives are not in the matrix: see them in commprof report.\n"
	}
	table := document.Table{Columns: document.Headings(2, "Share", "Pattern")}
	for _, term := range p.Terms {
		table.AddText(share(term.Share), term.Description)
	}
	if p.Residual > 0 {
		table.AddText(share(p.Residual), "residual: other pairs, and bytes above a pattern's usual amount")
	}
	const uncut = 1000 // columns, for a shift by many distances
	page := text.NewPage(uncut)
	page.Line(p.Description)
	page.Gap()
	page.Table(table, "  ")
	page.Gap()
	page.Line(fmt.Sprintf("Shares are of the %s sent point to point between %d ranks.", words.Bytes(p.TotalBytes), p.Ranks))
	if slices.ContainsFunc(p.Terms, func(term Term) bool { return term.Numbering == pattern.RowMajor && len(term.Dims) > 1 }) {
		page.Line("A grid's last dimension varies fastest with the rank.")
	}
	if p.SelfBytes > 0 {
		page.Line(fmt.Sprintf("Not included: %s that ranks sent to themselves.", words.Bytes(p.SelfBytes)))
	}
	return string(page.Bytes())
}
