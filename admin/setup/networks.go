package setup

import (
	"context"
	"fmt"
	"net/netip"
	"slices"

	"golang.org/x/sync/errgroup"

	"commprof/internal/addresses"
	"commprof/slurm"
	"commprof/store"
)

// locate looks up both of each node's names, as it may reach the database by either network. Those that have no address come second.
func locate(ctx context.Context, nodes []slurm.Node) (all []netip.Addr, unknown []string) {
	found := make([][]netip.Addr, len(nodes))
	var lookups errgroup.Group
	lookups.SetLimit(32)
	for i, node := range nodes {
		lookups.Go(func() error {
			ctx, cancel := briefly(ctx)
			defer cancel()
			for _, name := range slices.Compact([]string{node.Address, node.Host}) {
				found[i] = append(found[i], addresses.Of(ctx, name)...)
			}
			return nil
		})
	}
	_ = lookups.Wait()
	for i, own := range found {
		if all = append(all, own...); len(own) == 0 {
			unknown = append(unknown, nodes[i].Name)
		}
	}
	return slices.DeleteFunc(all, func(address netip.Addr) bool { return !address.IsGlobalUnicast() }), unknown
}

// networksOf gives each node its /24 or /64, which leaves room for nodes that come later, or its subnet if this host knows
// of a smaller one. Neighbours are joined where that adds no address.
func networksOf(nodes []netip.Addr, subnets []netip.Prefix) (networks []netip.Prefix) {
	for _, node := range slices.SortedFunc(slices.Values(nodes), netip.Addr.Compare) {
		bits := min(node.BitLen()-8, 64)
		for _, subnet := range subnets {
			if subnet.Contains(node) {
				bits = max(bits, subnet.Bits())
			}
		}
		network := netip.PrefixFrom(node, bits)
		if node.Is4() && slices.ContainsFunc(networks, func(other netip.Prefix) bool { return other.Contains(node) }) {
			continue
		}
		for node.Is4() && len(networks) > 0 {
			last := networks[len(networks)-1]
			both := netip.PrefixFrom(last.Addr(), last.Bits()-1)
			if last.Bits() != network.Bits() || !both.Contains(node) {
				break
			}
			network, networks = both, networks[:len(networks)-1]
		}
		networks = append(networks, network)
	}
	return networks
}

// allowed reads --allow.
func allowed(texts []string) (networks []netip.Prefix, _ error) {
	for _, text := range texts {
		network, err := netip.ParsePrefix(text)
		if address, notOne := netip.ParseAddr(text); notOne == nil {
			network, err = address.Prefix(address.BitLen())
		}
		if err != nil || network.Bits() < network.Addr().BitLen()/4 {
			return nil, fmt.Errorf("--allow: %q must be an address, or a network such as 10.1.0.0/16, up to /8 or IPv6's /32", text)
		}
		networks = append(networks, network)
	}
	return networks, nil
}

func patternsOf(networks []netip.Prefix) (patterns []string) {
	for _, network := range networks {
		if pattern := store.HostPattern(network); !slices.Contains(patterns, pattern) {
			patterns = append(patterns, pattern)
		}
	}
	return patterns
}

// hostPatterns say from where the server and the collectors may log in. This host may be a collector too, so that it can check that.
func (s *site) hostPatterns() (server, collector []string) {
	networks := append(networksOf(s.nodeAddresses, addresses.Own()), s.alsoAllowed...)
	collector = patternsOf(networks)
	if s.databaseIsHere() {
		server = []string{"localhost"}
	}
	if len(s.databaseAddresses) == 0 {
		collector = append(collector, "localhost") // by its socket
	}
	for _, own := range addresses.Towards(s.databaseAddresses...) {
		server = append(server, own.String())
		if !slices.ContainsFunc(networks, func(network netip.Prefix) bool { return network.Contains(own) }) {
			collector = append(collector, own.String())
		}
	}
	return server, collector
}

func (s *site) databaseIsHere() bool {
	return !slices.ContainsFunc(s.databaseAddresses, func(address netip.Addr) bool { return !addresses.IsOwn(address) })
}
