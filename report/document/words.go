package document

import (
	"fmt"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// plain makes users' text safe to show: valid, on one line, free of terminal escapes and
// direction overrides, and no longer than the limit. All of it enters a document through here.
func plain(text string, limit int) string {
	text = strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
	runes := []rune(strings.Join(strings.Fields(text), " "))
	if len(runes) > limit {
		return string(runes[:limit-3]) + "..."
	}
	return string(runes)
}

// Limits for plain.
const (
	nameLength     = 60
	commandLength  = 200
	sentenceLength = 800
)

// threeDigits writes a value of at least 1 with three significant digits.
func threeDigits(value float64) string {
	decimals := 0
	if value < 9.995 {
		decimals = 2
	} else if value < 99.95 {
		decimals = 1
	}
	return strconv.FormatFloat(value, 'f', decimals, 64)
}

func byteSize(bytes uint64) string {
	if bytes < 1000 {
		return fmt.Sprintf("%d B", bytes)
	}
	value, prefix := float64(bytes)/1000, 0
	for ; value >= 999.5; value /= 1000 {
		prefix++
	}
	return fmt.Sprintf("%s %cB", threeDigits(value), "kMGTPE"[prefix])
}

func timeSpan(seconds float64) string {
	whole := int64(math.Round(seconds))
	switch {
	case seconds <= 0:
		return "0 s"
	case seconds < 999.5e-9:
		return fmt.Sprintf("%.0f ns", seconds*1e9)
	case seconds < 999.5e-6:
		return threeDigits(seconds*1e6) + " us"
	case seconds < 999.5e-3:
		return threeDigits(seconds*1e3) + " ms"
	case seconds < 119.5:
		return threeDigits(seconds) + " s"
	case whole < 3600:
		return fmt.Sprintf("%d min %d s", whole/60, whole%60)
	case whole < 100*3600:
		return fmt.Sprintf("%d h %d min", whole/3600, whole%3600/60)
	default:
		return grouped(uint64(math.Round(seconds/3600))) + " h"
	}
}

// percent never rounds a share to none or all.
func percent(share float64) string {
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

func shareOf(part, whole float64) float64 {
	if whole <= 0 {
		return 0
	}
	return max(0, min(1, part/whole))
}

func grouped(count uint64) string {
	digits := strconv.FormatUint(count, 10)
	for at := len(digits) - 3; at > 0; at -= 3 {
		digits = digits[:at] + "," + digits[at:]
	}
	return digits
}

func counted[Count int | uint64](count Count, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return grouped(uint64(count)) + " " + noun + "s"
}
