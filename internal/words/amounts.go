package words

import (
	"math"
	"strconv"
	"strings"
)

// FloatSize is Bytes for a mean or a rate.
func FloatSize(bytes float64) string {
	return Bytes(uint64(min(max(0, math.Round(bytes)), 1e19)))
}

// Quantity writes a count or a reading of any size.
func Quantity(value float64) string {
	switch size := math.Abs(value); {
	case value < 0:
		return "-" + Quantity(size)
	case size >= 1e21 || size > 0 && size < 1:
		return strconv.FormatFloat(value, 'g', 3, 64)
	case size >= 999_999.5:
		return Prefixed(value, "")
	case size >= 100 || size == math.Trunc(size):
		return Grouped(uint64(math.Round(value)))
	default:
		return ThreeDigits(value)
	}
}

// Prefixed writes a value with k, M, G and so on before its unit.
func Prefixed(value float64, unit string) string {
	prefix := ""
	for _, next := range "kMGTPE" {
		if value >= 999.5 {
			value, prefix = value/1000, string(next)
		}
	}
	if value < 1 && prefix == "" {
		return strings.TrimSpace(strconv.FormatFloat(value, 'g', 2, 64) + " " + unit)
	}
	return strings.TrimSpace(ThreeDigits(value) + " " + prefix + unit)
}

// Roughly writes an estimate with no more digits than it deserves.
func Roughly(value float64) string {
	if value >= 9.95 {
		unit := math.Pow10(max(0, int(math.Log10(value))-2))
		return Grouped(uint64(math.Round(value/unit) * unit))
	}
	return strconv.FormatFloat(value, 'g', 2, 64)
}

// CoreTime writes core-hours roughly, in a unit that suits them.
func CoreTime(hours float64) string {
	switch {
	case hours >= 1:
		return Roughly(hours) + " core-hours"
	case hours >= 2.0/60:
		return Roughly(hours*60) + " core-minutes"
	case Roughly(hours*3600) == "1":
		return "1 core-second"
	default:
		return Roughly(hours*3600) + " core-seconds"
	}
}
