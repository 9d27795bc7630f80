package words

import "testing"

func TestAmounts(t *testing.T) {
	for _, pair := range [][2]string{
		{Quantity(0), "0"}, {Quantity(0.25), "0.25"}, {Quantity(2.5), "2.50"}, {Quantity(12345), "12,345"}, {Quantity(-4.2e9), "-4.20 G"},
		{Prefixed(999.7e9, "flop/s"), "1.00 Tflop/s"}, {Prefixed(0.5, ""), "0.5"}, {Prefixed(12, ""), "12.0"},
		{CoreTime(1234.5), "1,230 core-hours"}, {CoreTime(0.1), "6 core-minutes"}, {CoreTime(0.001), "3.6 core-seconds"},
	} {
		if pair[0] != pair[1] {
			t.Errorf("got %q, want %q", pair[0], pair[1])
		}
	}
}
