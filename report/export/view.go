package export

import (
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"
)

// View is the part of a run that a timeline shows.
type View struct {
	Shows       func(rank int) bool // nil for all
	From, Until time.Duration       // Until is 0 for the end
}

// SetRanks reads a list such as "0-7,64".
func (v *View) SetRanks(list string) error {
	var spans [][2]int
	for part := range strings.SplitSeq(list, ",") {
		from, to, isSpan := strings.Cut(strings.TrimSpace(part), "-")
		if !isSpan {
			to = from
		}
		first, firstErr := strconv.Atoi(from)
		last, lastErr := strconv.Atoi(to)
		if firstErr != nil || lastErr != nil || last < first {
			return errors.New("give ranks and spans of ranks, such as 0-7,64")
		}
		spans = append(spans, [2]int{first, last})
	}
	v.Shows = func(rank int) bool {
		return slices.ContainsFunc(spans, func(span [2]int) bool { return span[0] <= rank && rank <= span[1] })
	}
	return nil
}

func (v View) full(now time.Duration) bool { return v.Until > 0 && now > v.Until }

func (v View) shows(start, end time.Duration) bool { return end >= v.From && !v.full(start) }
