// Package config reads the one TOML file that every part of commprof shares.
package config

import (
	"fmt"
	"maps"
	"os"
	"strings"
	"time"
)

// DefaultPath is where the file is unless a flag, PathVariable or plugstack.conf says otherwise.
const DefaultPath = "/etc/commprof/commprof.toml"

// PathVariable names the file for commands. The plugin ignores it.
const PathVariable = "COMMPROF_CONFIG"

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

// Defaults returns the settings of an empty file.
func Defaults() *Config {
	c := &Config{
		Path:   DefaultPath,
		RunDir: "/run/commprof",
		Database: Database{
			Address: "localhost:3306", Name: "commprof", Nodes: 1000,
			Collector: Account{"commprof_collector", "/etc/commprof/collector.password"},
			Server:    Account{"commprof_server", "/etc/commprof/server.password"},
		},
		Server: Server{Socket: "/run/commprof-server/api.sock", Poll: 2 * time.Second, Deadline: 2 * time.Minute},
		Mail:   Mail{From: "commprof", Sendmail: "/usr/sbin/sendmail", TLS: "auto"},
		Advice: DefaultAdvice(),
		Log:    Log{Format: "text", Level: "info"},
		Bind:   BindAlways,
	}
	c.Probe = Probe{TraceLimit: 16 << 20, TraceJobLimit: 256 << 20}
	c.Retention = Retention{JobLimit: 256 << 20, StoreLimit: 20 << 30, TraceDays: 30, TraceStoreLimit: 10 << 30}
	c.Policy = Policy{MailsPerDay: 2, LeastLostCoreHours: 10}
	c.Collector = defaultCollector()
	return c
}

// settings maps each key to the function that checks and stores its value.
func (c *Config) settings() map[string]setter {
	all := map[string]setter{
		"cluster":                          text(&c.Cluster, identifier),
		"run_dir":                          text(&c.RunDir, absolutePath),
		"probe.exclude":                    list(&c.Probe.Exclude, programPattern),
		"probe.trace_limit":                sizeOrZero(&c.Probe.TraceLimit, 128<<20),
		"probe.trace_job_limit":            sizeOrZero(&c.Probe.TraceJobLimit, 1<<30),
		"policy.partitions":                list(&c.Policy.Partitions, partitionPattern),
		"policy.accounts":                  list(&c.Policy.Accounts, accountPattern),
		"policy.exclude_users":             list(&c.Policy.ExcludeUsers, accountName),
		"policy.exclude_programs":          list(&c.Policy.ExcludePrograms, programPattern),
		"containers.bind":                  text(&c.Bind, oneOf(BindNever, BindAsked, BindAlways)),
		"mpit.performance":                 list(&c.MPIT.Performance, allowListEntry),
		"mpit.control":                     list(&c.MPIT.Control, allowListEntry),
		"mpit.environment":                 list(&c.MPIT.Environment, allowListEntry),
		"papi.library":                     text(&c.PAPI.Library, orEmpty(absolutePath)),
		"papi.off_in_partitions":           list(&c.PAPI.OffInPartitions, partitionPattern),
		"database.address":                 text(&c.Database.Address, socketOrHostPort),
		"database.nodes":                   number(&c.Database.Nodes, 1, 1e5),
		"database.name":                    text(&c.Database.Name, identifier),
		"database.collector_user":          text(&c.Database.Collector.User, identifier),
		"database.collector_password_file": text(&c.Database.Collector.PasswordFile, orEmpty(absolutePath)),
		"database.server_user":             text(&c.Database.Server.User, identifier),
		"database.server_password_file":    text(&c.Database.Server.PasswordFile, orEmpty(absolutePath)),
		"server.socket":                    text(&c.Server.Socket, absolutePath),
		"server.listen":                    text(&c.Server.Listen, orEmpty(listenAddress)),
		"server.address":                   text(&c.Server.Address, orEmpty(hostPort)),
		"server.poll":                      duration(&c.Server.Poll, 100*time.Millisecond),
		"server.deadline":                  duration(&c.Server.Deadline, time.Second),
		"slurm.bin_dir":                    text(&c.Slurm.BinDir, orEmpty(absolutePath)),
		"mail.from":                        text(&c.Mail.From, sender),
		"mail.domain":                      text(&c.Mail.Domain, orEmpty(domain)),
		"mail.smtp":                        text(&c.Mail.SMTP, orEmpty(hostPort)),
		"mail.smtp_tls":                    text(&c.Mail.TLS, oneOf("auto", "starttls", "tls", "none")),
		"mail.smtp_user":                   text(&c.Mail.Account.User, func(string) error { return nil }),
		"mail.smtp_password_file":          text(&c.Mail.Account.PasswordFile, orEmpty(absolutePath)),
		"mail.sendmail":                    text(&c.Mail.Sendmail, absolutePath),
		"centre.staff_users":               list(&c.Centre.StaffUsers, accountName),
		"centre.staff_groups":              list(&c.Centre.StaffGroups, accountName),
		"centre.applications":              applications(&c.Centre.Applications),
		"xdmod.resource":                   text(&c.XDMoD.Resource, orEmpty(identifier)),
		"predict.calibration":              text(&c.Predict.Calibration, orEmpty(absolutePath)),
		"xdmod.home":                       text(&c.XDMoD.Home, orEmpty(absolutePath)),
		"advice.least_run_time":            duration(&c.Advice.LeastRunTime, 0),
		"advice.least_loss":                number(&c.Advice.LeastLoss, 0.01, 1),
		"advice.healthy_efficiency":        number(&c.Advice.HealthyEfficiency, 0, 1),
		"advice.least_startup":             duration(&c.Advice.LeastStartup, 0),
		"advice.tiny_message_bytes":        number(&c.Advice.TinyBytes, 0, 1e6),
		"advice.queue_length":              number(&c.Advice.QueueLength, 1, 1e9),
		"advice.fabric_errors":             number(&c.Advice.FabricErrors, 1, 1e9),
		"advice.congestion":                number(&c.Advice.Congestion, 0.01, 1e6),
		"advice.retransmissions":           number(&c.Advice.Retransmissions, 0.0001, 1),
	}
	maps.Copy(all, c.operationsSettings())
	maps.Copy(all, c.upkeepSettings())
	maps.Copy(all, c.Collector.settings())
	for _, id := range FindingIDs() {
		all["advice.links."+id] = func(value any) error {
			var link string
			err := text(&link, orEmpty(webAddress))(value)
			if link != "" {
				c.Advice.Links[id] = link
			}
			return err
		}
	}
	return all
}

// RequireCluster checks the one setting that the daemons need and that has no default.
func (c *Config) RequireCluster() error {
	if c.Cluster == "" {
		return fmt.Errorf("%s: cluster: not set; give it the ClusterName from slurm.conf", c.Path)
	}
	return nil
}

// Password reads the account's password, and refuses a file that other users can read.
func (a Account) Password() (string, error) {
	if a.PasswordFile == "" {
		return "", nil
	}
	data, err := os.ReadFile(a.PasswordFile)
	if err != nil {
		return "", fmt.Errorf("the password of %s: %w", a.User, err)
	}
	if info, err := os.Stat(a.PasswordFile); err == nil && info.Mode().Perm()&0o006 != 0 {
		return "", fmt.Errorf("%s is open to every user: run chmod o-rw on it", a.PasswordFile)
	}
	return strings.TrimRight(string(data), "\r\n"), nil
}
