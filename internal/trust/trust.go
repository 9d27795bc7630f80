// Package trust sets up TLS in one way for the database, the mail server and commprof's own server.
package trust

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
)

// Client accepts a certificate for the address's host, from an authority in the file or, with none, the system's.
// It also accepts a certificate that is itself in the file, whatever its names and dates: only one key fits that.
func Client(address, caFile string) (*tls.Config, error) {
	host, _, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	settings := &tls.Config{ServerName: host, MinVersion: tls.VersionTLS12}
	if caFile == "" {
		return settings, nil
	}
	trusted, err := Read(caFile)
	if err != nil {
		return nil, fmt.Errorf("the authority that vouches for %s: %w", host, err)
	}
	settings.InsecureSkipVerify = true // the next line does it instead
	settings.VerifyConnection = func(state tls.ConnectionState) error { return Verify(state.PeerCertificates, host, trusted) }
	return settings, nil
}

// Verify is Client's rule for a peer's chain. With no trusted certificates it goes by the system's.
func Verify(chain []*x509.Certificate, host string, trusted []*x509.Certificate) error {
	if len(chain) == 0 {
		return errors.New("the peer has no certificate")
	} else if slices.ContainsFunc(trusted, chain[0].Equal) {
		return nil
	}
	if _, err := chain[0].Verify(x509.VerifyOptions{DNSName: host, Roots: poolOf(trusted), Intermediates: poolOf(chain[1:])}); err != nil {
		return &tls.CertificateVerificationError{UnverifiedCertificates: chain, Err: err}
	}
	return nil
}

func poolOf(certificates []*x509.Certificate) *x509.CertPool {
	if len(certificates) == 0 {
		return nil
	}
	pool := x509.NewCertPool()
	for _, certificate := range certificates {
		pool.AddCert(certificate)
	}
	return pool
}

// Read returns the certificates in a file, and passes over any key.
func Read(path string) (certificates []*x509.Certificate, _ error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	for block, rest := pem.Decode(text); block != nil; block, rest = pem.Decode(rest) {
		if certificate, err := x509.ParseCertificate(block.Bytes); err == nil {
			certificates = append(certificates, certificate)
		}
	}
	if len(certificates) == 0 {
		return nil, fmt.Errorf("%s holds no certificate in PEM form", path)
	}
	return certificates, nil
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
