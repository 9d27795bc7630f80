package document

// Stacked is a Split over time: a column for each step, with a slice for each part. Its heat map has one row, and gives the
// axes and the read-out.
type Stacked struct {
	Columns
	Length float64  // in columns, as the last may be narrower
	Coarse *Stacked // CoarseColumns equal ones, for text and mail; nil if the picture hardly changes
}

// CoarseColumns fit beside a label in a line of text, and are each a whole percentage of a mail's width.
const CoarseColumns = 50

// Shares gives one part's share of the full height in each column.
func (s Stacked) Shares(role Role) []float64 {
	return Each(s.Bars, func(bar []Slice) (share float64) {
		for _, slice := range bar {
			if slice.Role == role {
				share += slice.Share
			}
		}
		return share
	})
}
