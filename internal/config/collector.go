package config

import "time"

// Collector says how much a node may hold, and how often it tells of running jobs.
type Collector struct {
	SpoolDir                          string
	SpoolLimit, RunDirLimit, JobLimit int64
	Live                              bool
	LiveInterval, SnapshotInterval    time.Duration
	Heartbeat, HungAfter              time.Duration
}

func defaultCollector() Collector {
	return Collector{
		SpoolDir: "/var/spool/commprof", SpoolLimit: 1 << 30, RunDirLimit: 6 << 30, JobLimit: 3 << 30, Heartbeat: 5 * time.Minute,
		Live: true, LiveInterval: 20 * time.Second, SnapshotInterval: 10 * time.Minute, HungAfter: 5 * time.Minute,
	}
}

func (c *Collector) settings() map[string]setter {
	return map[string]setter{
		"collector.spool_dir":     text(&c.SpoolDir, absolutePath),
		"collector.spool_limit":   size(&c.SpoolLimit, 64<<10),
		"collector.run_dir_limit": size(&c.RunDirLimit, 4<<20),
		"collector.job_limit":     size(&c.JobLimit, 4<<20),
		"collector.heartbeat":     duration(&c.Heartbeat, time.Second),
		"live.enabled":            boolean(&c.Live),
		"live.interval":           duration(&c.LiveInterval, time.Second),
		"live.snapshot_interval":  duration(&c.SnapshotInterval, time.Second),
		"live.hung_after":         duration(&c.HungAfter, time.Second),
	}
}
