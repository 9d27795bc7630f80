package words_test

import (
	"testing"

	"commprof/internal/words"
)

func TestWords(t *testing.T) {
	for _, pair := range [][2]string{
		{words.Listed("or"), ""}, {words.Listed("or", "", "a"), "a"}, {words.Listed("or", "a", "b", "", "c"), "a, b or c"},
		{words.Bytes(999), "999 B"}, {words.Bytes(1000), "1.00 kB"}, {words.Bytes(999_600), "1.00 MB"}, {words.Bytes(1<<64 - 1), "18.4 EB"},
		{words.Time(0), "0 s"}, {words.Time(35e-9), "35 ns"}, {words.Time(0.0009996), "1.00 ms"}, {words.Time(99.96), "100 s"},
		{words.Time(119.6), "2 min"}, {words.Time(121), "2 min 1 s"}, {words.Time(3599.7), "1 h"},
		{words.Time(3660), "1 h 1 min"}, {words.Time(5e6), "1,389 h"},
		{words.Percent(0), "0%"}, {words.Percent(1e-6), "<0.1%"}, {words.Percent(0.0421), "4.2%"}, {words.Percent(0.421), "42%"},
		{words.Percent(0.996), "99.6%"}, {words.Percent(0.99999), ">99.9%"}, {words.Percent(1), "100%"},
		{words.Grouped(999), "999"}, {words.Grouped(1234567), "1,234,567"},
		{words.Counted(1, "node"), "1 node"}, {words.Counted(0, "node"), "0 nodes"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
