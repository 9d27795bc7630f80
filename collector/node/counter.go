package node

import (
	"math"
	"math/bits"

	"commprof/profile"
	"commprof/profile/reason"
)

// Roots is where the kernel's file systems are.
type Roots struct{ Proc, Sys string }

// origin is where one kind of counters comes from.
type origin struct {
	read    func() ([]reading, error) // gives no device, and no error, where the node has none
	absence reason.Reason
	found   bool
	failure error // the latest
}

// reading is one device at one moment.
type reading struct {
	profile.Device // without counts
	down           bool
	counters       map[string]counter
}

type counter struct {
	value uint64
	limit uint64 // the greatest value where the counter is narrow; the kernel does not say whether it is
	wraps bool   // or else it sticks at its limit
}

// growth gives the change since an earlier value. A fall is a wrap if it began close to the limit, and otherwise a
// reset, after which the growth is a lower bound.
func (c counter) growth(earlier uint64) (growth uint64, exact bool) {
	switch {
	case c.value >= earlier:
		return c.value - earlier, c.value != c.limit
	case earlier > math.MaxUint64/4*3:
		return c.value - earlier, true
	case c.wraps && earlier <= c.limit && earlier > c.limit/4*3 && c.value < c.limit/2:
		return 1<<bits.Len64(c.limit) - earlier + c.value, false
	default:
		return c.value, false
	}
}
