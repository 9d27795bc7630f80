package machine

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	"commprof/internal/units"

	"github.com/BurntSushi/toml"
)

// Write gives the file that Parse reads.
func (m *Model) Write(to io.Writer) error {
	var w writer
	w.set("name", m.Name, m.Name != "")
	w.set("description", m.Description, m.Description != "")
	w.set("cpu_speed", m.CPUSpeed, m.CPUSpeed != 0)

	w.heading = "[calibration]"
	w.set("date", m.Calibration.Date, !m.Calibration.Date.IsZero())
	w.set("library", m.Calibration.Library, m.Calibration.Library != "")
	w.set("hosts", m.Calibration.Hosts, len(m.Calibration.Hosts) > 0)

	w.heading = "[placement]"
	w.set("ranks_per_node", m.Placement.RanksPerNode, m.Placement.RanksPerNode > 0)
	w.set("order", "cyclic", m.Placement.Cyclic)
	w.set("nodes", m.Placement.Nodes, m.Placement.Nodes != nil)
	w.set("nodes_per_cluster", m.Placement.NodesPerCluster, m.Placement.NodesPerCluster > 0)

	w.level("node", &m.Node, nil)
	w.level("cluster", &m.Cluster, nil)
	w.level("wan", &m.WAN, m.Flight)
	if w.err != nil {
		return w.err
	}
	_, err := io.WriteString(to, strings.TrimPrefix(w.text.String(), "\n"))
	return err
}

type writer struct {
	text    strings.Builder
	heading string // written before its first key, so that an empty section leaves nothing
	err     error
}

func (w *writer) set(key string, value any, wanted bool) {
	if !wanted {
		return
	}
	if w.heading != "" {
		fmt.Fprintf(&w.text, "\n%s\n", w.heading)
		w.heading = ""
	}
	w.err = cmp.Or(w.err, toml.NewEncoder(&w.text).Encode(map[string]any{key: value}))
}

func (w *writer) level(name string, l *Level, flight [][]time.Duration) {
	if len(l.Ranges) == 0 {
		return
	}
	w.heading = "[" + name + "]"
	w.prices(l.Ranges[0], Range{})
	w.set("eager_limit", units.FormatSize(l.EagerLimit), l.EagerLimit > 0)
	w.set("links", l.Links, true)
	w.set("buses", l.Buses, l.Buses > 0)
	w.set("link_bandwidth", l.LinkBandwidth.String(), l.LinkBandwidth > 0)
	w.set("burst", units.FormatSize(l.Burst), l.Burst > 0 && l.LinkBandwidth > 0)
	w.flight(flight)
	for i, r := range l.Ranges[1:] {
		w.heading = "[[" + name + ".range]]"
		w.set("from", units.FormatSize(r.From), true)
		w.prices(r, l.Ranges[i])
	}
	for _, operation := range slices.Sorted(maps.Keys(l.Collectives)) {
		w.heading = "[" + name + ".collectives." + operation + "]"
		w.set("fan_in", l.Collectives[operation].In.String(), true)
		w.set("fan_out", l.Collectives[operation].Out.String(), true)
	}
}

func (w *writer) prices(r, before Range) {
	w.set("latency", units.FormatTime(r.Latency), true)
	w.set("bandwidth", r.Bandwidth.String(), true)
	w.set("send_overhead", units.FormatTime(r.Send.Fixed), r.Send.Fixed+before.Send.Fixed > 0)
	w.set("send_rate", r.Send.Rate.String(), r.Send.Rate+before.Send.Rate > 0)
	w.set("receive_overhead", units.FormatTime(r.Receive.Fixed), r.Receive.Fixed+before.Receive.Fixed > 0)
	w.set("receive_rate", r.Receive.Rate.String(), r.Receive.Rate+before.Receive.Rate > 0)
}

func (w *writer) flight(times [][]time.Duration) {
	rows := make([][]string, len(times))
	for i, row := range times {
		for _, t := range row {
			rows[i] = append(rows[i], units.FormatTime(t))
		}
	}
	if len(rows) == 1 {
		w.set("flight", rows[0][0], true)
	}
	w.set("flight", rows, len(rows) > 1)
}

func (f Fan) String() string {
	if f.Steps == NoSteps {
		return "none"
	}
	return string(f.Steps) + " " + string(cmp.Or(f.Size, Max))
}
