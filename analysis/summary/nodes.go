package summary

import (
	"cmp"
	"slices"

	"commprof/profile"
)

// Node is what a node's network counters did during the job. A total is null if the node has no such device.
type Node struct {
	Name     string           `json:"name"`
	Seconds  float64          `json:"seconds"` // for which it was watched
	Shared   bool             `json:"shared"`  // another job ran there too, and is in the counts
	Fabric   *Link            `json:"fabric"`  // its ports that count bytes
	Ethernet *Link            `json:"ethernet"`
	TCP      *TCP             `json:"tcp"`
	Devices  []profile.Device `json:"devices"`
}

// Link sums a node's ports of one sort.
type Link struct {
	Kind          string   `json:"kind"`
	BitsPerSecond uint64   `json:"bits_per_second"` // 0 if unknown
	SentBytes     uint64   `json:"sent_bytes"`
	ReceivedBytes uint64   `json:"received_bytes"`
	TransmitWait  *uint64  `json:"transmit_wait,omitempty"` // ticks in which a port had data and could send none
	StalledShare  *float64 `json:"stalled_share,omitempty"` // of the time, on the port that waited most
	Errors        uint64   `json:"errors"`
	Inexact       bool     `json:"inexact,omitempty"` // a counter wrapped, was reset or is stuck at its limit
}

// TCP counts the segments of a node's whole stack.
type TCP struct {
	Sent          uint64 `json:"sent_segments"`
	Retransmitted uint64 `json:"retransmitted_segments"`
}

// nodesOf sums each node's stays.
func nodesOf(stays []profile.Node) []Node {
	var nodes tally[string, Node]
	for _, stay := range stays {
		node := nodes.at(stay.Name, Node{Name: stay.Name, Devices: []profile.Device{}})
		node.Seconds, node.Shared = node.Seconds+stay.Span.Seconds(), node.Shared || stay.Shared
		for _, device := range stay.Devices {
			node.addDevice(device)
		}
	}
	for i := range nodes.items {
		nodes.items[i].sumDevices()
	}
	return append([]Node{}, nodes.items...)
}

func (n *Node) addDevice(device profile.Device) {
	at := slices.IndexFunc(n.Devices, func(known profile.Device) bool { return known.Name == device.Name })
	if at < 0 {
		at = len(n.Devices)
		n.Devices = append(n.Devices, profile.Device{
			Name: device.Name, Kind: device.Kind, Driver: device.Driver, BitsPerSecond: device.BitsPerSecond, Counters: map[string]uint64{},
		})
	}
	sum := &n.Devices[at]
	for name, growth := range device.Counters {
		sum.Counters[name] += growth
	}
	sum.Inexact = slices.Compact(slices.Sorted(slices.Values(slices.Concat(sum.Inexact, device.Inexact))))
}

// sumDevices leaves IP over InfiniBand out, since the fabric's port has counted it already.
func (n *Node) sumDevices() {
	for _, device := range n.Devices {
		switch {
		case profile.IsFabric(device.Kind) && device.CountsBytes():
			n.Fabric = cmp.Or(n.Fabric, &Link{Kind: device.Kind})
			n.Fabric.add(device, n.Seconds)
		case device.Kind == profile.KindEthernet:
			n.Ethernet = cmp.Or(n.Ethernet, &Link{Kind: device.Kind})
			n.Ethernet.add(device, n.Seconds)
		case device.Kind == profile.KindTCP:
			n.TCP = &TCP{device.Counters[profile.SentSegments], device.Counters[profile.RetransmittedSegments]}
		}
	}
}

func (l *Link) add(device profile.Device, seconds float64) {
	if l.Kind == profile.KindRoCE {
		l.Kind = device.Kind // many Ethernet cards offer RoCE beside a node's real fabric
	}
	l.BitsPerSecond, l.Inexact = l.BitsPerSecond+device.BitsPerSecond, l.Inexact || len(device.Inexact) > 0
	l.SentBytes, l.ReceivedBytes = l.SentBytes+device.Counters[profile.SentBytes], l.ReceivedBytes+device.Counters[profile.ReceivedBytes]
	for name, growth := range device.Counters {
		if profile.IsError(name) {
			l.Errors += growth
		}
	}
	if stalled, known := device.StalledBytes(); known {
		l.TransmitWait = new(*cmp.Or(l.TransmitWait, new(uint64)) + device.Counters[profile.TransmitWait])
		if capacity := float64(device.BitsPerSecond) / 8 * seconds; capacity > 0 {
			l.StalledShare = new(max(*cmp.Or(l.StalledShare, new(float64)), min(1, stalled/capacity)))
		}
	}
}

// LinkFaults is the one rule for a bad link. It counts the faults on the node's fabric ports by kind, and is empty unless a link went
// down or they reach the site's threshold, which grows with each hour beyond the first.
func (n *Node) LinkFaults(leastPerHour float64) map[string]uint64 {
	faults, all := map[string]uint64{}, 0.0
	for _, device := range n.Devices {
		for name, growth := range device.Counters {
			if profile.IsFabric(device.Kind) && profile.IsLinkFault(name) && growth > 0 {
				faults[name], all = faults[name]+growth, all+float64(growth)
			}
		}
	}
	if all < leastPerHour*max(1, n.Seconds/3600) && faults[profile.LinkDowns] == 0 {
		return nil
	}
	return faults
}

// Network sums the counters of some nodes.
type Network struct {
	Fabric, Ethernet, Errors                uint64 // the first two are bytes sent
	HasFabric, HasEthernet, Inexact, Shared bool
}

// NetworkOf sums them.
func NetworkOf(nodes ...Node) (n Network) {
	for _, node := range nodes {
		fabric, ethernet := cmp.Or(node.Fabric, &Link{}), cmp.Or(node.Ethernet, &Link{})
		n.HasFabric, n.HasEthernet = n.HasFabric || node.Fabric != nil, n.HasEthernet || node.Ethernet != nil
		n.Fabric, n.Ethernet = n.Fabric+fabric.SentBytes, n.Ethernet+ethernet.SentBytes
		n.Errors, n.Inexact = n.Errors+fabric.Errors+ethernet.Errors, n.Inexact || fabric.Inexact || ethernet.Inexact
		n.Shared = n.Shared || node.Shared
	}
	return n
}
