package monitor

import (
	"context"

	"github.com/prometheus/client_golang/prometheus"

	"commprof/internal/cache"
)

// Gauge is one figure of the moment.
type Gauge struct {
	Name, Help string
	Value      float64
	Labels     map[string]string
}

// onDemand reads gauges when Prometheus asks. Those that cannot be read are left out, and not given as 0.
type onDemand struct {
	monitor *Monitor
	gauges  func(context.Context) ([]Gauge, error)
	latest  *cache.Cache[struct{}, []Gauge]
}

func (onDemand) Describe(chan<- *prometheus.Desc) {}

func (o onDemand) Collect(metrics chan<- prometheus.Metric) {
	send := func(gauge Gauge) {
		description := prometheus.NewDesc("commprof_"+gauge.Name, gauge.Help, nil, gauge.Labels)
		metrics <- prometheus.MustNewConstMetric(description, prometheus.GaugeValue, gauge.Value)
	}
	wait := read(o.latest, o.gauges) // beside the check, so that a hung database is waited for once
	send(flag("healthy", "Whether /healthz answers ok.", len(o.monitor.problems()) == 0))
	gauges, err := wait()
	send(flag("gauges_read", "Whether the gauges of the database or the spool could be read.", err == nil))
	if err == nil {
		for _, gauge := range gauges {
			send(gauge)
		}
	}
}

func flag(name, help string, holds bool) Gauge {
	gauge := Gauge{Name: name, Help: help}
	if holds {
		gauge.Value = 1
	}
	return gauge
}
