package trust

import (
	"crypto/x509"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"commprof/test/rig"
)

func TestACertificateIsTrustedByItsAuthorityAndNameOrByItself(t *testing.T) {
	read := func(path string) []*x509.Certificate {
		certificates, err := Read(path)
		rig.Check(t, err)
		return certificates
	}
	issue := func() []*x509.Certificate {
		certificate, key, err := Issue("test", "head")
		path := filepath.Join(t.TempDir(), "pem")
		rig.Check(t, errors.Join(err, os.WriteFile(path, []byte(key+certificate), 0o600)))
		return read(path)
	}
	authority := rig.NewAuthority(t)
	own, issued, site := issue(), read(authority.Issue("head").File), read(authority.File)
	for name, c := range map[string]struct {
		chain, trusted []*x509.Certificate
		host           string
		want           bool
	}{
		"by name": {issued, site, "head", true}, "another name": {issued, site, "db", false}, "pinned": {issued, issued, "db", true},
		"a twin": {issue(), own, "head", false}, "a twin that shows the pinned one second": {append(issue(), own...), own, "head", false},
		"no certificate": {nil, own, "head", false}, "the system's": {own, nil, "head", false},
	} {
		if err := Verify(c.chain, c.host, c.trusted); (err == nil) != c.want {
			t.Errorf("%s: %v", name, err)
		}
	}
	// As other programs check it, a century from now.
	later := x509.VerifyOptions{DNSName: "head", Roots: poolOf(own), CurrentTime: time.Now().AddDate(100, 0, 0)}
	if _, err := own[0].Verify(later); err != nil {
		t.Error(err)
	}
}
