package machine

import (
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"
)

const (
	longestTime = time.Hour
	largestSize = 1 << 50
	infinite    = "infinite"
)

var (
	amountPattern = regexp.MustCompile(`^((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[\s\p{Zs}]*(\pL[\pL/]*)?$`)
	dataPattern   = regexp.MustCompile(`^(?:([kKMGT])(i?))?(B|[bB]ytes?|b|[bB]its?)(/s|/sec|ps)?$`)
)

// amount splits a number from its unit.
func amount(text string) (value float64, unit string, ok bool) {
	match := amountPattern.FindStringSubmatch(strings.TrimSpace(text))
	if match == nil {
		return 0, "", false
	}
	value, err := strconv.ParseFloat(match[1], 64)
	return value, match[2], err == nil
}

// ParseTime reads such as "2us" and "1.5 ms". Only 0 may lack its unit.
func ParseTime(text string) (time.Duration, error) {
	value, unit, ok := amount(text)
	scale, known := map[string]float64{"ns": 1, "us": 1e3, "µs": 1e3, "μs": 1e3, "ms": 1e6, "s": 1e9}[strings.TrimSuffix(unit, "ec")]
	if !ok || !known && (value != 0 || unit != "") {
		return 0, fmt.Errorf("%q is not a time such as 2us or 1.5ms (the units are ns, us, ms and s)", text)
	}
	if value*scale > float64(longestTime) {
		return 0, fmt.Errorf("%q is more than an hour", text)
	}
	return time.Duration(math.Round(value * scale)), nil
}

// data reads an amount of bytes or bits, which may be for each second.
func data(text string) (bytes float64, inBits, perSecond, ok bool) {
	bytes, unit, ok := amount(text)
	match := dataPattern.FindStringSubmatch(unit)
	if !ok || match == nil {
		return 0, false, false, false
	}
	if match[1] != "" {
		step := map[string]float64{"": 1000, "i": 1024}[match[2]]
		bytes *= math.Pow(step, float64(1+strings.Index("KMGT", strings.ToUpper(match[1]))))
	}
	if inBits = match[3] == "b" || strings.Contains(match[3], "it"); inBits {
		bytes /= 8
	}
	return bytes, inBits, match[4] != "", true
}

// ParseRate reads such as "10GB/s", "100Gbit/s", "100Gbps" and "infinite". B is a byte and b a bit.
func ParseRate(text string) (Rate, error) {
	if word := strings.ToLower(strings.TrimSpace(text)); word == infinite || word == "inf" {
		return 0, nil
	}
	bytes, inBits, perSecond, ok := data(text)
	if !ok || !perSecond && !inBits {
		return 0, fmt.Errorf("%q is not a rate such as 10GB/s, 100Gbit/s or infinite (B is a byte, and b a bit)", text)
	}
	if bytes < 1 || bytes > 1e18 {
		return 0, fmt.Errorf("%q is not from 1B/s to 1000000TB/s; for no limit, write infinite", text)
	}
	return Rate(bytes), nil
}

// ParseSize reads such as "64KiB", "1MB" and a plain number of bytes.
func ParseSize(text string) (uint64, error) {
	bytes, inBits, perSecond, ok := data(text)
	if value, unit, plain := amount(text); plain && unit == "" {
		bytes, ok = value, value == math.Trunc(value)
	}
	if !ok || inBits || perSecond || bytes > largestSize {
		return 0, fmt.Errorf("%q is not a size such as 512B, 64KiB or 1MB", text)
	}
	return uint64(math.Round(bytes)), nil
}

// FormatTime writes what ParseTime reads.
func FormatTime(t time.Duration) string {
	return scaled(float64(t), 12, "ns", "us", "ms", "s")
}

// String writes what ParseRate reads, to six digits.
func (r Rate) String() string {
	if r == 0 {
		return infinite
	}
	return scaled(float64(r), 6, "B/s", "kB/s", "MB/s", "GB/s", "TB/s")
}

func scaled(value float64, digits int, units ...string) string {
	for value >= 1000 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return strconv.FormatFloat(value, 'g', digits, 64) + units[0]
}

func formatSize(bytes uint64) string {
	units := []string{"B", "KiB", "MiB", "GiB"}
	for bytes > 0 && bytes%1024 == 0 && len(units) > 1 {
		bytes, units = bytes/1024, units[1:]
	}
	return strconv.FormatUint(bytes, 10) + units[0]
}
