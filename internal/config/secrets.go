package config

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"commprof/internal/seal"
)

// Password reads the account's password, and refuses a file that other users can read.
func (a Account) Password() (string, error) {
	if a.PasswordFile == "" {
		return "", nil
	}
	return readSecret("the password of "+a.User, a.PasswordFile)
}

// Keys reads the private keys afresh, so a file that is put back needs no restart.
func (d Database) Keys() seal.Keys {
	text, err := readSecret("database.private_key_file", d.PrivateKeyFile)
	return seal.Parse(d.PrivateKeyFile, text, err)
}

func readSecret(what, path string) (string, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", fmt.Errorf("%s: %w", what, err)
	}
	if info, err := os.Stat(path); err == nil && info.Mode().Perm()&0o006 != 0 {
		return "", fmt.Errorf("%s is open to every user: run chmod o-rw on it", path)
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
