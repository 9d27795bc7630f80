package store

import (
	"fmt"
	"net/netip"
	"slices"
	"strings"
	"testing"
)

func TestManyNetworksAreJoined(t *testing.T) {
	for _, c := range []struct {
		format, stranger string // of the nodes' networks; and an address that must stay outside
		count, want      int
	}{
		{"10.%d.0.1/24", "10.1.0.1", 16, 16},
		{"10.%d.0.1/24", "11.0.0.1", 80, fewPatterns},
		{"172.16.%d.1/24", "172.17.0.1", 80, fewPatterns},
		{"198.18.%d.1/24", "198.18.1.1", 30, 30},
		{"198.18.%d.1/24", "198.19.0.1", 80, nodeConnections},
		{"198.%d.0.1/24", "198.1.0.1", 80, 80},
		{"fd00:1:2:1%d::1/64", "fd00:1:3::1", 80, 1},
		{"2001:db8:1:1%d::1/64", "2001:db8:1:2::1", 30, 30},
		{"2001:db8:1:1%d::1/64", "2001:db8:2::1", 80, 1},
	} {
		var g Grants
		var nodes []netip.Addr
		for i := range c.count {
			prefix := netip.MustParsePrefix(fmt.Sprintf(c.format, 3*i))
			g.CollectorHosts, nodes = append(g.CollectorHosts, HostPattern(prefix)), append(nodes, prefix.Addr())
		}
		hosts := g.NodeHosts()
		isOutside := func(address netip.Addr) bool {
			return !slices.ContainsFunc(hosts, func(pattern string) bool {
				n, _ := networkOf(pattern)
				return n.four.Contains(address) || address.Is6() && strings.HasPrefix(address.String(), strings.TrimSuffix(pattern, "%"))
			})
		}
		if len(hosts) != c.want || slices.ContainsFunc(nodes, isOutside) || !isOutside(netip.MustParseAddr(c.stranger)) ||
			(g.Check() == nil) != (c.want <= nodeConnections) || !slices.Equal(fewer(append(g.CollectorHosts, hosts...)), hosts) {
			t.Errorf("%+v gave %d: %v, %v", c, len(hosts), hosts, g.Check())
		}
	}
}

func TestOnlyCoveredPatternsGo(t *testing.T) {
	const kept = "localhost 127.0.0.1 node% 10.1.% 10.0.0.0/8 2001:db8:1:% 2001:db8::% 2001:db9::1 10.1.0.0/255.255.0.0 10.2.0.1"
	got := fewer(strings.Fields("10.1.2.0/255.255.255.0 10.1.0.0 2001:db8:1:2:% 2001:db8::5 " + kept + " " + kept))
	if strings.Join(got, " ") != kept {
		t.Error(got)
	}
}
