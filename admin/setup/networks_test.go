package setup

import (
	"net/netip"
	"strings"
	"testing"

	"commprof/slurm"
)

func TestHostPatternsFollowTheNodes(t *testing.T) {
	for nodes, want := range map[string]string{
		"192.0.2.7 192.0.2.200":                    "192.0.2.0/255.255.255.0",
		"10.1.3.1 10.1.0.1 10.1.2.1 10.1.1.1":      "10.1.0.0/255.255.252.0",
		"10.1.1.1 10.1.2.1 10.9.0.1":               "10.1.1.0/255.255.255.0 10.1.2.0/255.255.255.0 10.9.0.0/255.255.255.0",
		"10.7.0.70 10.8.4.4":                       "10.7.0.64/255.255.255.192 10.8.4.0/255.255.255.0",
		"2001:db8:1:2::5 2001:db8:1:2:a:b:c:d":     "2001:db8:1:2:%",
		"2001:db8:1::5 2001:db8:1:0:a:b:c:d":       "2001:db8:1::% 2001:db8:1:0:%",
		"2001:db8::1:5 2001:db8::2:5 198.51.100.1": "198.51.100.0/255.255.255.0 2001:db8::%",
	} {
		var all []netip.Addr
		for node := range strings.FieldsSeq(nodes) {
			all = append(all, netip.MustParseAddr(node))
		}
		subnets := []netip.Prefix{netip.MustParsePrefix("10.7.0.65/26"), netip.MustParsePrefix("10.8.0.1/16")}
		if got := strings.Join(patternsOf(networksOf(all, subnets)), " "); got != want {
			t.Errorf("%s gave %s", nodes, got)
		}
	}
}

func TestANodeWithoutAnAddressIsNamed(t *testing.T) {
	all, unknown := locate(t.Context(), []slurm.Node{{Name: "a", Address: "192.0.2.1", Host: "198.51.100.1"}, {Name: "cloud"}})
	if len(all) != 2 || strings.Join(unknown, " ") != "cloud" {
		t.Error(all, unknown)
	}
}

func TestAllowedNetworks(t *testing.T) {
	for text, want := range map[string]string{
		"10.1.2.3/16": "10.1.0.0/255.255.0.0", "10.1.2.3": "10.1.2.3", "2001:db8:5::/48": "2001:db8:5:%", "2001:db8::/64": "2001:db8::%",
		"0.0.0.0/0": "", "::/0": "", "%": "", "node1": "",
	} {
		networks, err := allowed([]string{text})
		if got := strings.Join(patternsOf(networks), " "); got != want || (err == nil) != (want != "") {
			t.Errorf("%s gave %q, %v", text, got, err)
		}
	}
}
