package config

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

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
		err = fmt.Errorf("%s must hold one word of at least %d characters; make it with `openssl rand -hex 32`",
			c.Server.RelaySecretFile, shortest)
	}
	if err != nil {
		return "", fmt.Errorf("%s: server.relay_secret_file: %w", c.Path, err)
	}
	return secret, nil
}
