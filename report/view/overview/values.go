package overview

import (
	"cmp"
	"fmt"
	"math"
	"time"

	"commprof/internal/words"
	"commprof/report/document"
)

func percent(share *float64) document.Value  { return document.Measured(share, words.Percent) }
func quantity(value *float64) document.Value { return document.Measured(value, words.Quantity) }

func hours(value *float64) document.Value {
	return document.Measured(value, func(hours float64) string {
		switch {
		case hours >= 9999.5:
			return words.Prefixed(hours, "")
		case hours == 0 || hours >= 9.95:
			return words.Quantity(math.Round(hours))
		case hours < 0.01:
			return "<0.01"
		default:
			return fmt.Sprintf("%.2f", hours)
		}
	})
}

// coreTime is for a sentence.
func coreTime(hours float64) string {
	if hours >= 999_500 {
		return words.ThreeDigits(hours/1e6) + " million core-hours"
	}
	return words.CoreTime(hours)
}

func size(bytes *float64) document.Value {
	return document.Measured(bytes, func(bytes float64) string {
		if bytes < 1000 {
			return words.Bytes(uint64(math.Round(bytes)))
		}
		return words.Prefixed(bytes, "B")
	})
}

func orZero(value *float64) float64 { return *cmp.Or(value, new(0.0)) }

func date(day time.Time) string { return day.Format("2 Jan 2006") }

func dates(first, last time.Time) string {
	switch {
	case first.Equal(last):
		return date(last)
	case first.Year() == last.Year():
		return first.Format("2 Jan") + " to " + date(last)
	default:
		return date(first) + " to " + date(last)
	}
}
