// Package words writes numbers for people, in the same way everywhere.
package words

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// ThreeDigits writes a value of at least 1 with three significant digits.
func ThreeDigits(value float64) string {
	decimals := 0
	if value < 9.995 {
		decimals = 2
	} else if value < 99.95 {
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

// Bytes uses powers of 1,000.
func Bytes(bytes uint64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	return Prefixed(float64(bytes), "B")
}

// Time writes seconds in the unit that suits them.
func Time(seconds float64) string {
	whole := int64(math.Round(seconds))
	switch {
	case seconds <= 0:
		return "0 s"
	case seconds < 999.5e-9:
		return fmt.Sprintf("%.0f ns", seconds*1e9)
	case seconds < 999.5e-6:
		return ThreeDigits(seconds*1e6) + " us"
	case seconds < 999.5e-3:
		return ThreeDigits(seconds*1e3) + " ms"
	case seconds < 119.5:
		return ThreeDigits(seconds) + " s"
	case seconds > 1e15: // a wild forecast, which may not fit an integer
		return fmt.Sprintf("%.3g h", seconds/3600)
	case whole < 3600 && whole%60 == 0:
		return fmt.Sprintf("%d min", whole/60)
	case whole < 3600:
		return fmt.Sprintf("%d min %d s", whole/60, whole%60)
	case whole < 100*3600 && whole%3600 < 60:
		return fmt.Sprintf("%d h", whole/3600)
	case whole < 100*3600:
		return fmt.Sprintf("%d h %d min", whole/3600, whole%3600/60)
	default:
		return Grouped(uint64(math.Round(seconds/3600))) + " h"
	}
}

// Percent never rounds a share to none or all.
func Percent(share float64) string {
	switch {
	case share > 0 && share < 0.001:
		return "<0.1%"
	case share > 0.999 && share < 1:
		return ">99.9%"
	case share > 0 && share < 0.0995, share >= 0.995 && share < 1:
		return fmt.Sprintf("%.1f%%", 100*share)
	default:
		return fmt.Sprintf("%.0f%%", 100*share)
	}
}

// Grouped puts commas between thousands.
func Grouped(count uint64) string {
	digits := strconv.FormatUint(count, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

// Counted writes a count and its noun.
func Counted[Count int | uint64](count Count, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return Grouped(uint64(count)) + " " + noun + "s"
}

// Listed writes "a, b and c", with a word such as "and" before the last. It leaves out empty items.
func Listed(conjunction string, items ...string) string {
	items = slices.DeleteFunc(slices.Clone(items), func(item string) bool { return item == "" })
	if last := len(items) - 1; last > 0 {
		return strings.Join(items[:last], ", ") + " " + conjunction + " " + items[last]
	}
	return strings.Join(items, "")
}
