package store

import (
	"cmp"
	"net"
	"net/netip"
	"slices"
	"strings"
)

// A database caps connections for each host pattern by itself, so the nodes' patterns share nodeConnections, and must be few.
const (
	nodeConnections = 32 // as in etc/grants.sql
	fewPatterns     = nodeConnections / 2
)

// network is a host pattern that can be joined with others.
type network struct {
	pattern string
	four    netip.Prefix // not valid for IPv6, which the databases compare as text
}

// networkOf is HostPattern's reverse. Names, loopback addresses and an administrator's own wildcards are no networks.
func networkOf(pattern string) (_ network, ok bool) {
	text, mask, hasMask := strings.Cut(pattern, "/")
	address, err := netip.ParseAddr(text)
	if !address.Is4() {
		return network{pattern: pattern}, !hasMask && (err == nil && !address.IsLoopback() || strings.HasSuffix(pattern, ":%"))
	}
	bits, size := 32, 32
	if hasMask {
		bits, size = net.IPMask(net.ParseIP(mask).To4()).Size()
	}
	prefix := netip.PrefixFrom(address, bits)
	return network{pattern, prefix}, size == 32 && prefix == prefix.Masked() && !address.IsLoopback()
}

// compare puts a network just before those that it holds.
func (n network) compare(other network) int {
	return cmp.Or(n.four.Addr().Compare(other.four.Addr()), n.four.Bits()-other.four.Bits(), strings.Compare(n.pattern, other.pattern))
}

// join gives the least network that holds both, and how many bits of an IPv4 address or 4-bit digits of an IPv6 one it leaves open.
// It stays within a private range or, if allowed, within the public /16 or /48 that is commonly one organisation's.
func (n network) join(next network, alsoPublic bool) (both network, open int, ok bool) {
	if n.four.IsValid() != next.four.IsValid() {
		return both, 0, false
	} else if n.four.IsValid() {
		prefix := n.four
		for prefix.Bits() > next.four.Bits() || !prefix.Contains(next.four.Addr()) {
			prefix = netip.PrefixFrom(prefix.Addr(), prefix.Bits()-1).Masked()
		}
		// A shorter prefix than its private range's starts outside that range, but for 10.0.0.0/7.
		isPrivate := prefix.Addr().IsPrivate() && prefix.Bits() >= 8
		return network{HostPattern(prefix), prefix}, 32 - prefix.Bits(), isPrivate || alsoPublic && prefix.Bits() >= 16
	}
	start := n.pattern
	for !strings.HasPrefix(next.pattern, start) {
		start = start[:len(start)-1]
	}
	start = start[:strings.LastIndex(start, ":")+1]
	groups := strings.Count(strings.Replace(start, "::", ":", 1), ":")
	isPrivate := strings.HasPrefix(start, "fd") && strings.Index(start, ":") == 4
	return network{pattern: start + "%"}, 32 - 4*groups, isPrivate || alsoPublic && groups >= 3
}

// fewer leaves out patterns that another covers. While there are too many, it joins the two that are nearest.
// Public addresses between two networks may be a stranger's, so those are joined only where no share would be left for each.
func fewer(patterns []string) (others []string) {
	var networks []network
	for _, pattern := range patterns {
		if n, ok := networkOf(pattern); ok {
			networks = append(networks, n)
		} else if !slices.Contains(others, pattern) {
			others = append(others, pattern)
		}
	}
	slices.SortFunc(networks, network.compare)
	for {
		count, at, least, nearest := len(networks)+len(others), -1, 0, network{}
		for i := range len(networks) - 1 {
			both, open, ok := networks[i].join(networks[i+1], count > nodeConnections)
			if covering := slices.IndexFunc(networks[i:i+2], func(n network) bool {
				return n.pattern == both.pattern || networks[i] == networks[i+1]
			}); covering >= 0 {
				at, nearest = i, networks[i+covering]
				break
			} else if ok && count > fewPatterns && (at < 0 || open < least) {
				at, least, nearest = i, open, both
			}
		}
		if at < 0 {
			break
		}
		networks = slices.Replace(networks, at, at+2, nearest)
	}
	for _, n := range networks {
		others = append(others, n.pattern)
	}
	return others
}
