package document

import "testing"

func TestWords(t *testing.T) {
	for _, pair := range [][2]string{
		{byteSize(999), "999 B"}, {byteSize(1000), "1.00 kB"}, {byteSize(999_600), "1.00 MB"}, {byteSize(1<<64 - 1), "18.4 EB"},
		{timeSpan(0), "0 s"}, {timeSpan(35e-9), "35 ns"}, {timeSpan(0.0009996), "1.00 ms"}, {timeSpan(99.96), "100 s"},
		{timeSpan(119.6), "2 min 0 s"}, {timeSpan(3599.7), "1 h 0 min"}, {timeSpan(5e6), "1,389 h"},
		{percent(0), "0%"}, {percent(1e-6), "<0.1%"}, {percent(0.0421), "4.2%"}, {percent(0.421), "42%"},
		{percent(0.996), "99.6%"}, {percent(0.99999), ">99.9%"}, {percent(1), "100%"},
		{grouped(999), "999"}, {grouped(1234567), "1,234,567"}, {counted(1, "node"), "1 node"}, {counted(0, "node"), "0 nodes"},
		{plain(" a\r\n\tb\x1b[2J\xff\u202e", 20), "a b\ufffd[2J\ufffd\ufffd"}, {plain("éééééééé", 6), "ééé..."},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
