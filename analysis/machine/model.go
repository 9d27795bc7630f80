// Package machine describes a computer as a replay sees it, and reads and writes that as TOML.
package machine

import (
	"math"
	"time"

	"commprof/internal/units"
)

// Model is a machine, and where a job's ranks go on it.
type Model struct {
	Name, Description string
	Calibration       Calibration
	CPUSpeed          float64 // against the traced machine's: 2 halves the compute. 0 is 1
	Placement         Placement

	Node    Level // between the ranks of a node
	Cluster Level // between the nodes of a cluster
	WAN     Level // between clusters
	// Flight is added between clusters and holds no link. It is indexed by source and destination, or is one time for all pairs.
	Flight [][]time.Duration
}

// The bounds of Model.CPUSpeed.
const (
	SlowestCPU = 1e-3
	FastestCPU = 1e6
)

// Calibration says where a model was measured. It is zero for one that was not.
type Calibration struct {
	Date    time.Time
	Library string
	Hosts   []string
}

// Level is one kind of connection. Its end points are ranks, nodes or clusters.
type Level struct {
	Ranges []Range // ascending, the first from 0; none if the model does not describe the level
	// EagerLimit is the least size whose send waits for its receive.
	// With 0, sends of TracedEagerLimit or more wait, unless the trace shows that they did not.
	EagerLimit uint64

	Links         int        // messages that an end point can send at once, and receive; 0 is any number
	Buses         int        // messages at once in a whole node, cluster or wide-area network; 0 is any number
	LinkBandwidth units.Rate // at which a message passes a link or bus; 0 is its range's Bandwidth
	Burst         uint64     // bytes that an idle link passes at once, as a token bucket does

	Collectives map[string]Collective // by operation or EveryCollective; see Level.Collective
}

// TracedEagerLimit is that of the POP efficiencies' ideal network.
const TracedEagerLimit = 32 << 10

// Range prices messages from one size up to the next range's. On an idle network, a waiting receiver has a message
// Latency + size/Bandwidth after the send began, handshake included. The two overheads lie within that time, and may overlap.
type Range struct {
	From          uint64
	Latency       time.Duration
	Bandwidth     units.Rate
	Send, Receive Overhead
}

// Overhead is the time for which a message keeps a rank's CPU: Fixed + size/Rate.
type Overhead struct {
	Fixed time.Duration
	Rate  units.Rate
}

// Ideal has a network that takes no time.
func Ideal() *Model {
	model := Uniform(0, 0)
	model.Name = "ideal"
	return model
}

// Uniform has the same latency and bandwidth at every level, and one link for each end point.
func Uniform(latency time.Duration, bandwidth units.Rate) *Model {
	model := &Model{}
	for _, level := range model.Levels() {
		*level = Level{Ranges: []Range{{Latency: latency, Bandwidth: bandwidth}}, Links: 1}
	}
	return model
}

// Levels lists them from the innermost, as LevelNames does.
func (m *Model) Levels() [3]*Level { return [3]*Level{&m.Node, &m.Cluster, &m.WAN} }

// LevelNames gives the levels' sections in a file.
func LevelNames() [3]string { return [3]string{"node", "cluster", "wan"} }

// FlightTime is from one cluster to another.
func (m *Model) FlightTime(from, to int) time.Duration {
	switch {
	case from == to || len(m.Flight) == 0:
		return 0
	case len(m.Flight) == 1:
		return m.Flight[0][0]
	}
	return m.Flight[from][to]
}

// OneWay is a message's time on an idle network.
func (l *Level) OneWay(bytes uint64) time.Duration {
	at := len(l.Ranges) - 1
	for at > 0 && l.Ranges[at].From > bytes {
		at--
	}
	r := &l.Ranges[at]
	throttled := l.LinkBandwidth.Nanoseconds(float64(bytes) - float64(l.Burst))
	return r.Latency + time.Duration(math.Round(max(r.Bandwidth.Nanoseconds(float64(bytes)), throttled)))
}
