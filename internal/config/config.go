// Package config reads the one TOML file that every part of commprof shares.
package config

import (
	"fmt"
	"time"
)

// DefaultPath is where the file is unless a flag, PathVariable or plugstack.conf says otherwise.
const DefaultPath = "/etc/commprof/commprof.toml"

// PathVariable names the file for commands. The plugin ignores it.
const PathVariable = "COMMPROF_CONFIG"

// Auto is the value of a size that follows the node.
const Auto = 0

// Config holds every setting. etc/commprof.toml explains each.
type Config struct {
	Path      string // the file that was read
	Cluster   string
	RunDir    string
	Probe     Probe
	MPIT      struct{ Performance, Control, Environment []string }
	PAPI      PAPI
	Collector Collector
	Database  Database
	Server    Server
	Slurm     struct{ BinDir string }
	Mail      Mail
	XDMoD     XDMoD
	Advice    Advice
	Centre    Centre
	Log       Log
	Metrics   Metrics
	Policy    Policy
	Bind      string // for which jobs the probe goes into containers
	Retention Retention
	Predict   struct{ Calibration string }
}

// Probe says which programs are left alone, and how many bytes a trace may have. A limit of 0 turns traces off.
type Probe struct {
	Exclude                   []string
	TraceLimit, TraceJobLimit int64 // of a rank, and of all together
}

// PAPI says where processor events may be counted, and which PAPI names them.
type PAPI struct {
	Library         string
	OffInPartitions []string
}

// Database says where the accounting MySQL server is.
type Database struct {
	Address           string // host:port, or a socket's path
	Name              string
	Collector, Server Account
	TLS               TLS
	Nodes             float64 // that write to it
	ArchiveDir        string  // on the server's host, for what is past Retention.DatabaseShare
	PublicKey         string  // that nodes seal their data to
	PrivateKeyFile    string
}

// Account is a login. Its password is in a file of its own, because every user reads the configuration.
type Account struct {
	User, PasswordFile string
}

// Server says where the server listens and how long it waits.
type Server struct {
	Socket, Listen, Address string
	TLS                     TLS
	RelaySecretFile         string
	Poll, Deadline          time.Duration
}

// Mail says how reports are sent.
type Mail struct {
	From, Domain   string
	SMTP, Sendmail string
	TLS, CAFile    string
	AllowedDomains []string
	Account        Account
}

// XDMoD says how the cluster is known to Open XDMoD, and where that is installed.
type XDMoD struct {
	Resource, Home string
}

// Collector says how much a node may hold, and how often it tells of running jobs.
type Collector struct {
	SpoolDir                          string
	SpoolLimit, RunDirLimit, JobLimit int64
	Samples, Live                     bool
	LiveInterval, SnapshotInterval    time.Duration
	Heartbeat, HungAfter              time.Duration
}

// Retention says how long, and how much, the store keeps. No days means for ever, and no store limit none.
type Retention struct {
	ProfileDays, SummaryDays float64
	JobLimit, StoreLimit     int64
	DatabaseShare            int64
	TraceDays                float64
	TraceStoreLimit          int64
}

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

// Centre says who sees every job in a summary, and how applications are named.
type Centre struct {
	StaffUsers, StaffGroups []string
	Applications            map[string][]string // patterns, by name
}

// Log says how the daemons write to standard error.
type Log struct{ Format, Level string }

// Metrics says where each daemon answers Prometheus, if it does.
type Metrics struct{ ServerListen, CollectorListen string }

// TLS protects a connection. Only a server of ours has a certificate and a key.
type TLS struct {
	Wanted                    bool
	CAFile, CertFile, KeyFile string
}

// On is also true if any file is named, so that a forgotten switch does not leave a connection open to all.
func (t TLS) On() bool { return t != TLS{} }

// Defaults returns the settings of an empty file.
func Defaults() *Config {
	return &Config{
		Path:   DefaultPath,
		RunDir: "/run/commprof",
		Database: Database{
			Address: "localhost:3306", Name: "commprof", Nodes: 1000, ArchiveDir: "/var/lib/commprof/archive",
			PrivateKeyFile: "/etc/commprof/private.key",
			Collector:      Account{"commprof_collector", "/etc/commprof/collector.password"},
			Server:         Account{"commprof_server", "/etc/commprof/server.password"},
		},
		Server:    Server{Socket: "/run/commprof-server/api.sock", Poll: 2 * time.Second, Deadline: 2 * time.Minute},
		Mail:      Mail{From: "commprof", Sendmail: "/usr/sbin/sendmail", TLS: "auto"},
		Advice:    DefaultAdvice(),
		Log:       Log{Format: "text", Level: "info"},
		Bind:      BindAlways,
		Probe:     Probe{TraceLimit: 16 << 20, TraceJobLimit: 256 << 20},
		Retention: Retention{JobLimit: 256 << 20, DatabaseShare: 20 << 30, TraceDays: 30},
		Policy:    Policy{MailsPerDay: 2, LeastLostCoreHours: 10},
		Collector: Collector{
			SpoolDir: "/var/spool/commprof", SpoolLimit: 1 << 30, RunDirLimit: Auto, JobLimit: Auto, Heartbeat: 5 * time.Minute,
			Samples: true, Live: true, LiveInterval: 20 * time.Second, SnapshotInterval: 10 * time.Minute, HungAfter: 5 * time.Minute,
		},
	}
}

// DefaultAdvice returns the thresholds of a site that sets none.
func DefaultAdvice() Advice {
	return Advice{
		LeastRunTime: 5 * time.Minute, LeastLoss: 0.1, HealthyEfficiency: 0.8, LeastStartup: 5 * time.Second, TinyBytes: 1024,
		QueueLength: 1000, FabricErrors: 120, Congestion: 1, Retransmissions: 0.01, Links: map[string]string{},
	}
}

// RequireCluster checks the one setting that the daemons need and that has no default.
func (c *Config) RequireCluster() error {
	if c.Cluster == "" {
		return fmt.Errorf("%s: cluster: not set; give it the ClusterName from slurm.conf", c.Path)
	}
	return nil
}
