package replay

import "slices"

// channel is a link or a bus. Transfers come in the order of their times, but for those of a rank that was held back.
// These take their turns before the latest busy period, and not behind it.
type channel struct{ earlier, latest period }

type period struct{ from, to float64 }

func newChannel() channel { return channel{period{-never, -never}, period{-never, -never}} }

// free gives the first moment, from the one wanted, at which the channel can be held for so long.
func (c *channel) free(wanted, hold float64) float64 {
	if wanted >= c.latest.to {
		return wanted
	}
	if wanted+hold > c.earlier.from && wanted < c.earlier.to {
		wanted = c.earlier.to
	}
	if wanted < c.latest.from && wanted+hold <= c.latest.from {
		return wanted
	}
	return c.latest.to
}

func (c *channel) take(begin, hold float64) {
	busy := &c.latest
	if begin < c.latest.from {
		busy = &c.earlier
	}
	if begin != busy.to {
		busy.from = begin
	}
	busy.to = begin + hold
}

// group is an end point's links one way, or a network's buses. Those past the first are made as they are needed.
type group struct {
	first channel
	more  *[]channel
}

func newGroups(count int) []group { return slices.Repeat([]group{{first: newChannel()}}, count) }

func (g *group) soonest(most int, wanted, hold float64) *channel {
	if most == 1 {
		return &g.first
	}
	if g.more == nil {
		g.more = new([]channel)
	}
	best, bestAt, more := &g.first, g.first.free(wanted, hold), *g.more
	for i := 0; i < len(more) && bestAt > wanted; i++ {
		if at := more[i].free(wanted, hold); at < bestAt {
			best, bestAt = &more[i], at
		}
	}
	if bestAt > wanted && 1+len(more) < most {
		*g.more = append(*g.more, newChannel())
		return &(*g.more)[len(more)]
	}
	return best
}

// occupy holds the channels from the first moment at which all are free, and returns that.
func occupy(channels []*channel, begin, hold float64) float64 {
	for moved := true; moved; {
		moved = false
		for _, c := range channels {
			if c == nil {
				continue
			}
			if free := c.free(begin, hold); free > begin {
				begin, moved = free, true
			}
		}
	}
	for _, c := range channels {
		if c != nil {
			c.take(begin, hold)
		}
	}
	return begin
}
