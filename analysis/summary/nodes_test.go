package summary_test

import (
	"testing"

	"commprof/analysis/summary"
	"commprof/profile"
)

func TestWhatMakesALinkBad(t *testing.T) {
	for name, c := range map[string]struct {
		kind, counter string
		count         uint64
		hours         float64
		want          uint64
	}{
		"many errors":          {profile.KindInfiniBand, "symbol_errors", 10, 0.5, 10},
		"few":                  {profile.KindInfiniBand, "symbol_errors", 9, 0.5, 0},
		"few for so long":      {profile.KindInfiniBand, "symbol_errors", 19, 2, 0},
		"it went down":         {profile.KindInfiniBand, profile.LinkDowns, 1, 100, 1},
		"discards, as in jams": {profile.KindInfiniBand, profile.TransmitDiscards, 1000, 1, 0},
		"no fabric":            {profile.KindEthernet, "symbol_errors", 1000, 1, 0},
	} {
		node := summary.Node{
			Seconds: 3600 * c.hours, Devices: []profile.Device{{Kind: c.kind, Counters: map[string]uint64{c.counter: c.count}}},
		}
		if got := node.LinkFaults(10); got[c.counter] != c.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
