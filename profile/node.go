package profile

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Node is what one node's counters did while the job had profiled steps there. A job that leaves
// a node and comes back has several.
type Node struct {
	Name           string        `json:"name"`
	Start          time.Time     `json:"start"` // by its own clock
	Span           time.Duration `json:"span_ns"`
	Shared         bool          `json:"shared,omitempty"`           // another job ran there too, and is in the counts
	ThreadsPerCore int           `json:"threads_per_core,omitempty"` // Slurm counts each as a CPU
	Devices        []Device      `json:"devices,omitempty"`
	Timeline       NodeTimeline  `json:"timeline,omitzero"`
}

// nodes is the section that the network counters fill.
type nodes []Node

func (nodes) Kind() Kind { return Kind{"nodes", 1} }

func (all nodes) Merge(more []Section) Section {
	merged := concat(all, more)
	slices.SortStableFunc(merged, func(a, b Node) int { return cmp.Or(cmp.Compare(a.Name, b.Name), a.Start.Compare(b.Start)) })
	return merged
}

// Shrink drops nothing, as a node takes a few KiB whatever the job does.
func (all nodes) Shrink(Level, Gap) (Section, []Gap) { return all, nil }

func (all nodes) Weight() int64 {
	weight := weigh(all)
	for _, node := range all {
		for _, series := range node.Timeline.Series {
			weight += weigh(series)
		}
	}
	return weight
}

func (all nodes) Validate() error {
	for _, node := range all {
		for _, series := range node.Timeline.Series {
			if err := checkStep(node.Timeline.Step, len(series)); err != nil {
				return err
			}
		}
	}
	return nil
}

// Kinds of devices.
const (
	KindInfiniBand = "infiniband"
	KindOmniPath   = "omni-path"
	KindRoCE       = "roce"
	KindEFA        = "efa"
	KindSlingshot  = "slingshot"
	KindEthernet   = "ethernet"
	KindIPoIB      = "ipoib" // a fabric's port, as the IP stack uses it
	KindTCP        = "tcp"   // the node's whole stack
)

// IsFabric reports whether a kind of device carries MPI without the IP stack.
func IsFabric(kind string) bool {
	return slices.Contains([]string{KindInfiniBand, KindOmniPath, KindRoCE, KindEFA, KindSlingshot}, kind)
}

// Counters that analyses know.
const (
	SentBytes             = "sent_bytes"
	ReceivedBytes         = "received_bytes"
	TransmitWait          = "transmit_wait" // ticks in which a port had data and could send none
	SentSegments          = "sent_segments"
	RetransmittedSegments = "retransmitted_segments"
	SentPackets           = "sent_packets"
	ReceivedPackets       = "received_packets"
	ReceiveDrops          = "receive_drops"
	TransmitDiscards      = "transmit_discards"
	LinkDowns             = "link_downs"
)

// IsError reports whether a port's counter counts something that went wrong.
func IsError(counter string) bool {
	return !slices.Contains([]string{SentBytes, ReceivedBytes, SentPackets, ReceivedPackets, TransmitWait}, counter)
}

// IsLinkFault reports whether a port's counter points to bad hardware. Discards and drops come from congestion too, so they do not.
func IsLinkFault(counter string) bool {
	return IsError(counter) && counter != TransmitDiscards && counter != ReceiveDrops
}

// Device is a network port, or the TCP stack.
type Device struct {
	Name          string            `json:"name"`
	Kind          string            `json:"kind"`
	Driver        string            `json:"driver,omitempty"`
	BitsPerSecond uint64            `json:"bits_per_second,omitempty"`
	Counters      map[string]uint64 `json:"counters"`          // growth over the span
	Inexact       []string          `json:"inexact,omitempty"` // counters that wrapped, were reset or are stuck at their limit
}

// IsMadeBy reports whether the driver's name has a prefix. Without a driver it goes by the device's name, which mostly starts with that.
func (d Device) IsMadeBy(prefix string) bool {
	return strings.HasPrefix(cmp.Or(d.Driver, d.Name), prefix)
}

// CountsBytes reports whether the port's traffic is known.
func (d Device) CountsBytes() bool {
	_, counted := d.Counters[SentBytes]
	return counted
}

// TickBytes is what the port could have sent in one tick of its transmit wait, or 0 if that is unknown.
// It is the device's own PortSamplesControl.Tick + 1, which sysfs does not show.
func (d Device) TickBytes() uint64 {
	switch {
	case d.Kind != KindInfiniBand:
		return 0
	case d.IsMadeBy("mlx5"):
		return 8
	case d.IsMadeBy("mlx4"):
		return 32
	}
	return 0
}

// StalledBytes is what the port could have sent while it had data and had to wait. It is a lower bound if the counter is inexact,
// and unknown if that was full all along.
func (d Device) StalledBytes() (bytes float64, known bool) {
	ticks, counted := d.Counters[TransmitWait]
	return float64(ticks) * float64(d.TickBytes()), counted && d.TickBytes() > 0 && (ticks > 0 || !slices.Contains(d.Inexact, TransmitWait))
}
