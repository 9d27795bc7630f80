// Package units reads sizes, rates and times as people write them, and writes them back.
package units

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
	largestSize = 1 << 60
	infinite    = "infinite"
)

var (
	amountPattern = regexp.MustCompile(`^((?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)[\s\p{Zs}]*(\pL[\pL/]*)?$`)
	dataPattern   = regexp.MustCompile(`^(?:([kKMGT])([iI]?))?(B|[bB]ytes?|b|[bB]its?|)(/s|/sec|ps)?$`)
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

// data is an amount of bytes or bits, which may be for each second.
type data struct {
	bytes                      float64
	inBytes, inBits, perSecond bool
}

func parseData(text string) (data, bool) {
	value, unit, ok := amount(text)
	match := dataPattern.FindStringSubmatch(unit)
	if !ok || match == nil || unit == "" && value != math.Trunc(value) {
		return data{}, false
	}
	prefix, binary, of := strings.ToUpper(match[1]), match[2] != "", match[3]
	d := data{bytes: value, inBits: of == "b" || strings.Contains(of, "it"), perSecond: match[4] != ""}
	d.inBytes = of != "" && !d.inBits
	step := 1000.0
	if binary || of == "" { // a prefix alone is binary, as in Slurm
		step = 1024
	}
	if prefix != "" {
		d.bytes *= math.Pow(step, float64(1+strings.Index("KMGT", prefix)))
	}
	if d.inBits {
		d.bytes /= 8
	}
	return d, true
}

// Rate is in bytes a second. 0 is infinite.
type Rate float64

// Nanoseconds gives the time that so many bytes take.
func (r Rate) Nanoseconds(bytes float64) float64 {
	if r == 0 {
		return 0
	}
	return bytes * 1e9 / float64(r)
}

// ParseRate reads such as "10GB/s", "100Gbit/s", "100Gbps" and "infinite". B is a byte and b a bit.
func ParseRate(text string) (Rate, error) {
	if word := strings.ToLower(strings.TrimSpace(text)); word == infinite || word == "inf" {
		return 0, nil
	}
	d, ok := parseData(text)
	if isRate := d.inBits || d.inBytes && d.perSecond; !ok || !isRate {
		return 0, fmt.Errorf("%q is not a rate such as 10GB/s, 100Gbit/s or infinite (B is a byte, and b a bit)", text)
	}
	if d.bytes < 1 || d.bytes > 1e18 {
		return 0, fmt.Errorf("%q is not from 1B/s to 1000000TB/s; for no limit, write infinite", text)
	}
	return Rate(d.bytes), nil
}

// ParseSize reads such as "64KiB", "1MB" and a plain number of bytes. "500M" is 500 MiB.
func ParseSize(text string) (uint64, error) {
	d, ok := parseData(text)
	if !ok || d.inBits || d.perSecond || d.bytes > largestSize {
		return 0, fmt.Errorf("%q is not a size such as 512B, 64KiB or 1MB", text)
	}
	return uint64(math.Round(d.bytes)), nil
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

// FormatSize writes what ParseSize reads, exactly.
func FormatSize(bytes uint64) string {
	units := []string{"B", "KiB", "MiB", "GiB"}
	for bytes > 0 && bytes%1024 == 0 && len(units) > 1 {
		bytes, units = bytes/1024, units[1:]
	}
	return strconv.FormatUint(bytes, 10) + units[0]
}
