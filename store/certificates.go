package store

import (
	"context"
	"crypto/tls"
	"crypto/x509"
	"errors"
	"path/filepath"

	"github.com/go-sql-driver/mysql"
)

// OfferedCertificates returns the chain that a database shows, or none if it has no TLS. It hangs up before any login.
// Nothing vouches for the answer.
func OfferedCertificates(ctx context.Context, address string) (chain []*x509.Certificate, _ error) {
	settings := mysql.NewConfig()
	settings.Net, settings.Addr, settings.Logger = "tcp", address, &mysql.NopLogger{}
	settings.TLS = &tls.Config{InsecureSkipVerify: true, VerifyConnection: func(state tls.ConnectionState) error {
		chain = state.PeerCertificates
		return errors.New("seen")
	}}
	connector, err := mysql.NewConnector(settings)
	if err == nil {
		_, err = connector.Connect(ctx)
	}
	if chain != nil || errors.Is(err, mysql.ErrNoTLS) {
		return chain, nil
	}
	return nil, err
}

// Files are those of the database's server, on its host. One that it does not have is empty.
type Files struct{ Data, Socket, Certificate, Authority string }

// Files asks the server.
func (s *Store) Files(ctx context.Context) (f Files, _ error) {
	err := s.db.QueryRowContext(ctx, "SELECT @@datadir, @@socket, COALESCE(@@ssl_cert, ''), COALESCE(@@ssl_ca, '')").
		Scan(&f.Data, &f.Socket, &f.Certificate, &f.Authority)
	for _, path := range []*string{&f.Socket, &f.Certificate, &f.Authority} {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(f.Data, *path)
		}
	}
	return f, err
}

// IsUntrusted reports whether the database has no TLS, or not the certificate that it should.
func IsUntrusted(err error) bool {
	_, wrong := errors.AsType[*tls.CertificateVerificationError](err)
	return wrong || errors.Is(err, mysql.ErrNoTLS)
}
