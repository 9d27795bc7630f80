// Package trust sets up TLS in one way for the database, the mail server and commprof's own server.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"fmt"
	"net"
	"os"
)

// Client accepts only a certificate for the address's host, from an authority in the file or, with none, the system's.
func Client(address, caFile string) (*tls.Config, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	settings := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return settings, nil
	}
	authorities, err := os.ReadFile(caFile)
	if err != nil {
		return nil, fmt.Errorf("the authority that vouches for %s: %w", host, err)
	}
	if settings.RootCAs = x509.NewCertPool(); !settings.RootCAs.AppendCertsFromPEM(authorities) {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", caFile)
	}
	return settings, nil
}

// Server reads its files for each connection, so a renewed certificate needs no restart.
func Server(certFile, keyFile string) (*tls.Config, error) {
	load := func(*tls.ClientHelloInfo) (*tls.Certificate, error) {
		certificate, err := tls.LoadX509KeyPair(certFile, keyFile)
		return &certificate, err
	}
	if _, err := load(nil); err != nil {
		return nil, fmt.Errorf("the certificate %s and its key %s: %w", certFile, keyFile, err)
	}
	if info, err := os.Stat(keyFile); err == nil && info.Mode().Perm()&0o006 != 0 {
		return nil, fmt.Errorf("%s is open to every user: run chmod o-rw on it", keyFile)
	}
	return &tls.Config{GetCertificate: load, MinVersion: tls.VersionTLS12}, nil
}
