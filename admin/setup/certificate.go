package setup

import (
	"cmp"
	"context"
	"crypto/x509"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"commprof/internal/addresses"
	"commprof/internal/trust"
	"commprof/store"
)

// trustDatabase finds what the nodes can know the database by. What its port shows is only ever compared with files,
// as whoever could listen in could also answer.
func (s *site) trustDatabase(ctx context.Context) error {
	target, pinFile := s.settings.Database, s.beside("database.pem")
	host := addresses.HostOf(target.Address)
	if addresses.IsWithinHost(target.Address) {
		s.isVerified = true
		return nil
	}
	ctx, cancel := briefly(ctx)
	defer cancel()
	offered, err := store.OfferedCertificates(ctx, target.Address)
	unseen := store.IsDenied(err) // it shows nothing to a host that has no account yet
	if err != nil && !unseen {
		return s.unreachable(cmp.Or(context.Cause(ctx), err))
	}
	pinned, _ := trust.Read(pinFile)
	switch {
	case target.TLS.On() && target.TLS.CAFile != pinFile:
		s.isVerified = true // by the site's own choice
		return nil
	case pinned != nil && trust.Verify(offered, host, pinned) == nil:
		s.isVerified = true
	case pinned == nil && !target.TLS.On() && trust.Verify(offered, host, nil) == nil:
		s.isVerified = true
		return s.choose(choice{"database.tls", true})
	default:
		if err := s.pin(ctx, offered, pinned, unseen); err != nil || s.blocked != "" {
			return err
		}
	}
	if target.TLS.CAFile == pinFile {
		return nil
	}
	return s.choose(choice{"database.tls_ca_file", pinFile})
}

// pin is for a database that is not yet known by what it offers.
func (s *site) pin(ctx context.Context, offered, pinned []*x509.Certificate, unseen bool) error {
	files, isHere := s.databaseFiles(ctx)
	if !isHere && unseen && pinned != nil {
		return nil // the first login will tell
	} else if !isHere {
		return s.pinElsewhere(offered, unseen)
	}
	s.socket = files.Socket
	if err := s.pinFrom(files, pinned); err != nil || unseen || files.Certificate == "" {
		return err
	}
	return showsItsOwn(files, offered)
}

func (s *site) databaseFiles(ctx context.Context) (files store.Files, isHere bool) {
	isHere = s.databaseIsHere() && s.asAdmin(func(db *store.Store) (err error) {
		files, err = db.Files(ctx)
		return err
	}) == nil
	return files, isHere
}

// pinFrom trusts the authority of a database on this host, which outlasts a renewal, or else its very certificate.
// MySQL's own has no host name. MariaDB's own, from 11.4 on, has no file and changes at each start, so it counts as none.
func (s *site) pinFrom(files store.Files, pinned []*x509.Certificate) error {
	if files.Certificate == "" {
		return s.equip(files, pinned)
	}
	chain, err := trust.Read(files.Certificate)
	if err != nil {
		return fmt.Errorf("the database's certificate: %w", err)
	}
	host, pin := addresses.HostOf(s.settings.Database.Address), chain[:1]
	if pinned != nil && trust.Verify(chain, host, pinned) == nil {
		return nil
	} else if authorities, err := trust.Read(files.Authority); err == nil && trust.Verify(chain, host, authorities) == nil {
		pin = authorities
	}
	s.write("what the database is known by", s.beside("database.pem"), trust.PEM(slices.Concat(pinned, pin)...), 0o644)
	return nil
}

// showsItsOwn keeps the accounts from needing TLS that could not work.
func showsItsOwn(files store.Files, offered []*x509.Certificate) error {
	if own, _ := trust.Read(files.Certificate); len(offered) == 0 || !slices.ContainsFunc(own, offered[0].Equal) {
		return fmt.Errorf("the database does not use its certificate %s. See that its options have ssl on and the right ssl_key, "+
			"restart it, and run setup again", files.Certificate)
	}
	return nil
}

// equip gives a database on this host a certificate. Its files lie with the database's own, as it will not start without them.
func (s *site) equip(files store.Files, pinned []*x509.Certificate) error {
	folders := []string{"/etc/mysql/mariadb.conf.d", "/etc/my.cnf.d", "/etc/mysql/conf.d"}
	at := slices.IndexFunc(folders, exists)
	var data syscall.Stat_t
	if at < 0 || syscall.Stat(files.Data, &data) != nil {
		return s.pinElsewhere(nil, false)
	}
	keyFile, optionFile := filepath.Join(folders[at], "commprof.pem"), filepath.Join(folders[at], "90-commprof.cnf")
	if err := s.issueForDatabase(keyFile, pinned); err != nil {
		return err
	}
	if !exists(optionFile) {
		s.changes = append(s.changes, change{"give " + keyFile + " to the database's account", func(context.Context) error {
			return os.Chown(keyFile, int(data.Uid), -1)
		}})
		s.write("the options that turn its TLS on", optionFile, fmt.Sprintf("[mysqld]\nssl_cert = %s\nssl_key = %[1]s\n", keyFile), 0o644)
	}
	s.restart = true
	return nil
}

// issueForDatabase puts a certificate and its key into one file, unless they are there from an earlier run.
func (s *site) issueForDatabase(keyFile string, pinned []*x509.Certificate) error {
	own, err := trust.Read(keyFile)
	certificate, key := trust.PEM(own...), ""
	if err != nil {
		if certificate, key, err = trust.Issue("commprof database", addresses.HostOf(s.settings.Database.Address)); err != nil {
			return err
		}
		s.write("a certificate and key for the database", keyFile, certificate+key, 0o600)
	}
	if own == nil || !slices.ContainsFunc(pinned, own[0].Equal) {
		s.write("what the database is known by", s.beside("database.pem"), trust.PEM(pinned...)+certificate, 0o644)
	}
	return nil
}

// pinElsewhere is for a database whose files setup cannot see. No password goes there until the administrator has done one thing.
func (s *site) pinElsewhere(offered []*x509.Certificate, unseen bool) error {
	address, pinFile, keyFile := s.settings.Database.Address, s.beside("database.pem"), s.beside("database.key")
	if unseen || offered != nil && offered[0].Subject.CommonName != "MariaDB Server" {
		return fmt.Errorf("nothing vouches for the database at %s. Copy its certificate to %s, by a way that you trust, "+
			"and run setup again.\n`SELECT @@ssl_cert` names the file; MySQL's own is /var/lib/mysql/server-cert.pem. "+
			"If the database is on this host, --db-admin or --db-socket lets setup do that", address, pinFile)
	}
	s.blocked = fmt.Sprintf("The database at %s has no lasting certificate, so nothing else was done. Move %s to its host, "+
		"for its account alone to read, and name the file there as both ssl_cert and ssl_key under [mysqld]. "+
		"Restart the database, and run setup again.", address, keyFile)
	pinned, _ := trust.Read(pinFile)
	return s.issueForDatabase(keyFile, pinned)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
