// Package addresses knows where this host stands in its networks.
package addresses

import (
	"cmp"
	"context"
	"fmt"
	"net"
	"net/netip"
	"path/filepath"
	"slices"
	"strings"
)

// Of returns the addresses of a name or a number, or none.
func Of(ctx context.Context, host string) []netip.Addr {
	found, _ := net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	for i := range found {
		found[i] = found[i].Unmap()
	}
	return found
}

// Own lists this host's addresses, each with the length of its subnet.
func Own() (own []netip.Prefix) {
	all, _ := net.InterfaceAddrs()
	for _, address := range all {
		if prefix, err := netip.ParsePrefix(address.String()); err == nil {
			own = append(own, prefix)
		}
	}
	return own
}

// IsOwn reports whether traffic to the address stays on this host.
func IsOwn(address netip.Addr) bool {
	return address.IsLoopback() || slices.ContainsFunc(Own(), func(own netip.Prefix) bool { return own.Addr() == address })
}

// Towards returns this host's address as each of the others sees it, without repeats. It asks the kernel, and sends nothing.
func Towards(others ...netip.Addr) (own []netip.Addr) {
	for _, other := range others {
		if socket, err := net.DialUDP("udp", nil, net.UDPAddrFromAddrPort(netip.AddrPortFrom(other, 9))); err == nil {
			if local, err := netip.ParseAddrPort(socket.LocalAddr().String()); err == nil && !slices.Contains(own, local.Addr()) {
				own = append(own, local.Addr())
			}
			_ = socket.Close()
		}
	}
	return own
}

// HostOf is empty for what is not HOST:PORT, such as a socket's path.
func HostOf(address string) string {
	host, _, _ := net.SplitHostPort(address)
	return host
}

// IsEvery reports whether a listener at HOST:PORT takes every address of its host.
func IsEvery(listen string) bool {
	host := HostOf(listen)
	return listen != "" && (host == "" || net.ParseIP(host).IsUnspecified())
}

// IsWithinHost reports whether a socket's path, or HOST:PORT, leads out of no host that uses it.
func IsWithinHost(address string) bool {
	host := HostOf(address)
	return filepath.IsAbs(address) || host == "localhost" || net.ParseIP(host).IsLoopback()
}

// Narrow gives a listener with no host, such as ":9831", the address from which this host reaches a peer's HOST:PORT.
// So one line of a shared configuration binds one address on each host.
func Narrow(ctx context.Context, listen, peer string) (string, error) {
	port, hasNoHost := strings.CutPrefix(listen, ":")
	if !hasNoHost {
		return listen, nil
	}
	own := Towards(Of(ctx, cmp.Or(HostOf(peer), "localhost"))...)
	if len(own) == 0 {
		return "", fmt.Errorf("%s names no host, and this one has no address that reaches %s", listen, peer)
	}
	return net.JoinHostPort(own[0].String(), port), nil
}
