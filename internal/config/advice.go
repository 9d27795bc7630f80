package config

import "time"

// Advice holds the thresholds of the findings, and the site's help pages for them. etc/commprof.toml explains each.
type Advice struct {
	LeastRunTime      time.Duration
	LeastLoss         float64
	HealthyEfficiency float64
	LeastStartup      time.Duration
	TinyBytes         float64
	QueueLength       float64
	FabricErrors      float64
	Congestion        float64
	Retransmissions   float64
	Links             map[string]string // by a finding's id
}

// DefaultAdvice returns the thresholds of a site that sets none.
func DefaultAdvice() Advice {
	return Advice{
		LeastRunTime: 5 * time.Minute, LeastLoss: 0.1, HealthyEfficiency: 0.8, LeastStartup: 5 * time.Second, TinyBytes: 1024,
		QueueLength: 1000, FabricErrors: 120, Congestion: 1, Retransmissions: 0.01, Links: map[string]string{},
	}
}

// FindingIDs lists the keys of [advice.links]. A test of the findings holds it against theirs.
func FindingIDs() []string {
	return []string{
		"busy-polling", "collective-wait", "costly-startup", "fabric-congestion", "fabric-errors", "idle-cores", "large-transfers",
		"late-sender", "load-imbalance", "missing-rank", "poor-placement", "root-bottleneck", "serial-io", "shared-cores",
		"slow-mpi-io", "slow-node", "stalled", "tcp-on-fabric", "tiny-messages", "unexpected-queue",
	}
}
