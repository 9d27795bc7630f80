package machine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"commprof/internal/units"

	"github.com/BurntSushi/toml"
)

// CalibrationFile gives what a calibration measures, as TOML: the description, where it was made, and the two inner levels.
func (m *Model) CalibrationFile() string {
	w := &writer{}
	w.set("description", m.Description, true)
	w.WriteString("\n[calibration]\n")
	w.set("date", m.Calibration.Date, true)
	w.set("library", m.Calibration.Library, true)
	w.set("hosts", m.Calibration.Hosts, true)
	for i, level := range [...]*Level{&m.Node, &m.Cluster} {
		if len(level.Ranges) > 0 {
			w.level(LevelNames()[i], level)
		}
	}
	return w.String()
}

type writer struct{ strings.Builder }

func (w *writer) set(key string, value any, wanted bool) {
	if wanted {
		_ = toml.NewEncoder(w).Encode(map[string]any{key: value}) // text, numbers and dates cannot fail
	}
}

func (w *writer) level(name string, l *Level) {
	fmt.Fprintf(&w.Builder, "\n[%s]\n", name)
	w.prices(l.Ranges[0], Range{})
	w.set("eager_limit", units.FormatSize(l.EagerLimit), l.EagerLimit > 0)
	w.set("links", l.Links, true)
	w.set("buses", l.Buses, l.Buses > 0)
	w.set("link_bandwidth", l.LinkBandwidth.String(), l.LinkBandwidth > 0)
	w.set("burst", units.FormatSize(l.Burst), l.Burst > 0 && l.LinkBandwidth > 0)
	for i, r := range l.Ranges[1:] {
		fmt.Fprintf(&w.Builder, "\n[[%s.range]]\n", name)
		w.set("from", units.FormatSize(r.From), true)
		w.prices(r, l.Ranges[i])
	}
	for _, operation := range slices.Sorted(maps.Keys(l.Collectives)) {
		fmt.Fprintf(&w.Builder, "\n[%s.collectives.%s]\n", name, operation)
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

func (f Fan) String() string {
	if f.Steps == NoSteps {
		return "none"
	}
	return string(f.Steps) + " " + string(cmp.Or(f.Size, Max))
}
