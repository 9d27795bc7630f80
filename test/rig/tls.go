package rig

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"net"
	"os"
	"path/filepath"
	"syscall"
	"testing"
	"time"
)

// Certificate is a pair of PEM files that last as long as the test.
type Certificate struct {
	File, KeyFile string

	t        testing.TB
	template *x509.Certificate
	key      *ecdsa.PrivateKey
}

// NewAuthority makes a certificate that can issue others, and that no system trusts.
func NewAuthority(t testing.TB) *Certificate {
	return issue(t, nil, &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
}

// Issue makes a server's certificate for a name or an address.
func (c *Certificate) Issue(host string) *Certificate {
	if address := net.ParseIP(host); address != nil {
		return issue(c.t, c, &x509.Certificate{IPAddresses: []net.IP{address}})
	}
	return issue(c.t, c, &x509.Certificate{DNSNames: []string{host}})
}

func issue(t testing.TB, issuer *Certificate, template *x509.Certificate) *Certificate {
	check := func(err error) {
		if err != nil {
			t.Fatal(err)
		}
	}
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	check(err)
	template.Subject = pkix.Name{CommonName: "commprof test " + rand.Text()}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	folder := t.TempDir()
	made := &Certificate{filepath.Join(folder, "certificate.pem"), filepath.Join(folder, "key.pem"), t, template, key}
	if issuer == nil {
		issuer = made
	}
	public, err := x509.CreateCertificate(rand.Reader, template, issuer.template, key.Public(), issuer.key)
	check(err)
	private, err := x509.MarshalPKCS8PrivateKey(key)
	check(err)
	check(os.WriteFile(made.File, pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: public}), 0o644))
	check(os.WriteFile(made.KeyFile, pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: private}), 0o600))
	return made
}

// FreePort returns a port of 127.0.0.1 on which nothing listened a moment ago.
func FreePort(t testing.TB) string {
	// A child that another test forks meanwhile would keep the port open until its exec, and seem to be the server.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = listener.Close() }()
	_, port, _ := net.SplitHostPort(listener.Addr().String())
	return port
}
