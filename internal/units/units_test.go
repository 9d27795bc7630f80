package units

import (
	"testing"
	"time"
)

func TestRatesAndTimes(t *testing.T) {
	for text, want := range map[string]Rate{
		"10GB/s": 1e10, "1.5 MiB/s": 1.5 * (1 << 20), "100Gbit/s": 125e8, "100Gb/s": 125e8, "8Mbps": 1e6, "1e3kB/s": 1e6, "inf": 0,
	} {
		if got, err := ParseRate(text); got != want || err != nil {
			t.Errorf("%s is %v: %v", text, got, err)
		}
	}
	for _, text := range []string{"", "10", "10GB", "10G", "10G/s", "10gb/s", "-1GB/s", "0GB/s", "1,5GB/s", "NaN", "1e999GB/s"} {
		if got, err := ParseRate(text); err == nil {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
	for text, want := range map[string]time.Duration{"2us": 2000, "1.5 ms": 1500000, "0": 0, ".5usec": 500, "1e-6s": 1000} {
		if got, err := ParseTime(text); got != want || err != nil {
			t.Errorf("%s is %v: %v", text, got, err)
		}
	}
	for _, text := range []string{"", "2", "2m", "-2us", "1,5us", "9999s"} {
		if got, err := ParseTime(text); err == nil {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}

func TestSizes(t *testing.T) {
	for text, want := range map[string]uint64{
		"4096": 4096, "512B": 512, "64KiB": 64 << 10, "20GB": 20e9, "500M": 500 << 20, "1.5 kB": 1500,
	} {
		got, err := ParseSize(text)
		if again, _ := ParseSize(FormatSize(got)); got != want || again != want || err != nil {
			t.Errorf("%s is %v, and written back %v: %v", text, got, again, err)
		}
	}
	for _, text := range []string{"", "1.5", "4Kb", "1Mbit", "1GB/s", "1,5GB", "-1GB", "1e30B", "1PB"} {
		if got, err := ParseSize(text); err == nil {
			t.Errorf("%q is taken for %v", text, got)
		}
	}
}
