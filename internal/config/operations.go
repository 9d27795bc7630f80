package config

import (
	"errors"
	"fmt"
	"strings"
)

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

func (c *Config) operationsSettings() map[string]setter {
	return map[string]setter{
		"log.format":               text(&c.Log.Format, oneOf("text", "json")),
		"log.level":                text(&c.Log.Level, oneOf("debug", "info", "warn", "error")),
		"metrics.server_listen":    text(&c.Metrics.ServerListen, orEmpty(listenAddress)),
		"metrics.collector_listen": text(&c.Metrics.CollectorListen, orEmpty(listenAddress)),
		"database.tls":             boolean(&c.Database.TLS.Wanted),
		"database.tls_ca_file":     text(&c.Database.TLS.CAFile, orEmpty(absolutePath)),
		"server.tls":               boolean(&c.Server.TLS.Wanted),
		"server.tls_ca_file":       text(&c.Server.TLS.CAFile, orEmpty(absolutePath)),
		"server.tls_cert_file":     text(&c.Server.TLS.CertFile, orEmpty(absolutePath)),
		"server.tls_key_file":      text(&c.Server.TLS.KeyFile, orEmpty(absolutePath)),
		"server.relay_secret_file": text(&c.Server.RelaySecretFile, orEmpty(absolutePath)),
		"mail.smtp_ca_file":        text(&c.Mail.CAFile, orEmpty(absolutePath)),
		"mail.allowed_domains":     list(&c.Mail.AllowedDomains, domainPattern),
	}
}

func domainPattern(value string) error {
	return unless(domain(strings.TrimPrefix(value, "*.")) == nil, `must be one domain, such as "example.org", or "*.example.org" for those below it`)
}

// RelaySecret reads what a login node's relay shares with the server.
func (c *Config) RelaySecret() (string, error) {
	const shortest = 32
	secret, err := Account{"the relay", c.Server.RelaySecretFile}.Password()
	switch {
	case err != nil:
	case c.Server.RelaySecretFile == "":
		err = errors.New("not set, and the relay needs it")
	case !c.Server.TLS.On():
		err = errors.New("it needs server.tls, or anyone on the network could read the secret")
	case len(secret) < shortest || !matches(`^[!-~]+$`, secret):
		err = fmt.Errorf("%s must hold one word of at least %d characters; make it with `openssl rand -hex 32`", c.Server.RelaySecretFile, shortest)
	}
	if err != nil {
		return "", fmt.Errorf("%s: server.relay_secret_file: %w", c.Path, err)
	}
	return secret, nil
}
