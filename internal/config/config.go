// Package config reads the one TOML file that every part of commprof shares.
package config

import (
	"fmt"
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
	Probe     struct{ Exclude []string }
	Collector struct{ SpoolDir string }
	Database  Database
	Server    Server
	Slurm     struct{ BinDir string }
	Mail      Mail
}

// Database says where the accounting MySQL server is.
type Database struct {
	Address           string // host:port, or a socket's path
	Name              string
	Collector, Server Account
}

// Account is a login. Its password is in a file of its own, because every user reads the configuration.
type Account struct {
	User, PasswordFile string
}

// Server says where the server listens and how long it waits.
type Server struct {
	Socket, Listen, Address string
	Poll, Deadline          time.Duration
}

// Mail says how reports are sent.
type Mail struct {
	From, Domain   string
	SMTP, Sendmail string
	TLS            string
	Account        Account
}

// Defaults returns the settings of an empty file.
func Defaults() *Config {
	c := &Config{
		Path:   DefaultPath,
		RunDir: "/run/commprof",
		Database: Database{
			Address: "localhost:3306", Name: "commprof",
			Collector: Account{"commprof_collector", "/etc/commprof/collector.password"},
			Server:    Account{"commprof_server", "/etc/commprof/server.password"},
		},
		Server: Server{Socket: "/run/commprof-server/api.sock", Poll: 2 * time.Second, Deadline: 2 * time.Minute},
		Mail:   Mail{From: "commprof", Sendmail: "/usr/sbin/sendmail", TLS: "auto"},
	}
	c.Collector.SpoolDir = "/var/spool/commprof"
	return c
}

// settings maps each key to the function that checks and stores its value.
func (c *Config) settings() map[string]setter {
	return map[string]setter{
		"cluster":                          text(&c.Cluster, identifier),
		"run_dir":                          text(&c.RunDir, absolutePath),
		"probe.exclude":                    list(&c.Probe.Exclude, programPattern),
		"collector.spool_dir":              text(&c.Collector.SpoolDir, absolutePath),
		"database.address":                 text(&c.Database.Address, socketOrHostPort),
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
	}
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
