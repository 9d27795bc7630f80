package setup

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"commprof/admin/database"
	"commprof/store"
)

// grants hides the passwords in a dry run, where new ones are not kept.
func (s *site) grants(hidden bool) store.Grants {
	grants := store.Grants{
		Database: s.settings.Database, ServerPassword: s.server.text, CollectorPassword: s.collector.text,
		InSlurmsSchema: s.settings.Database.Name == cmp.Or(s.accounting["StorageLoc"], "slurm_acct_db"),
	}
	if hidden {
		grants.ServerPassword, grants.CollectorPassword = "SERVER_PASSWORD", "COLLECTOR_PASSWORD"
	}
	return grants
}

func (s *site) databaseChanges(ctx context.Context) (changes []change, err error) {
	target := s.settings.Database
	denial := s.tryAccounts(ctx)
	if denial != nil && !store.IsDenied(denial) {
		return nil, fmt.Errorf(
			"cannot reach the database at %s, as the nodes must: %w\nName it with --database HOST:PORT, or let it listen "+
				"there: Debian's MariaDB has bind-address = 127.0.0.1 until you change that", target.Address, denial)
	}
	if denial != nil {
		if err := s.asAdmin(func(db *store.Store) error { return s.refuseOthersAccounts(ctx, db) }); err != nil {
			return nil, err
		}
		text := fmt.Sprintf("create the schema %s at %s, and grant the accounts %s and %s their rights",
			target.Name, target.Address, s.server.User, s.collector.User)
		changes = append(changes, change{text, s.grant})
	} else if err := s.checkSchema(ctx); !errors.Is(err, store.ErrOldSchema) {
		return nil, err
	}
	return append(changes, change{fmt.Sprint("bring the tables to version ", store.SchemaVersion()), func(ctx context.Context) error {
		_, err := database.Migrate(ctx, s.settings)
		return err
	}}), nil
}

func (s *site) checkSchema(ctx context.Context) error {
	return store.With(s.settings.Database, s.server.Account, func(db *store.Store) error { return db.CheckSchema(ctx) })
}

// tryAccounts logs in without a password where there is none yet, which at least shows whether the database answers.
func (s *site) tryAccounts(ctx context.Context) error {
	ctx, cancel := briefly(ctx)
	defer cancel()
	try := func(p password, check func(*store.Store, context.Context) error) error {
		if _, err := os.Stat(p.PasswordFile); err != nil {
			p.PasswordFile = ""
		}
		return store.With(s.settings.Database, p.Account, func(db *store.Store) error { return check(db, ctx) })
	}
	err := cmp.Or(try(s.server, (*store.Store).CheckServerRights), try(s.collector, (*store.Store).CheckNodeRights))
	return cmp.Or(context.Cause(ctx), err)
}

// refuseOthersAccounts keeps a new password from locking out the nodes, or the other cluster, that have the old one.
func (s *site) refuseOthersAccounts(ctx context.Context, admin *store.Store) error {
	for _, p := range []password{s.server, s.collector} {
		has, err := admin.HasAccount(ctx, p.User)
		if err != nil {
			return fmt.Errorf("cannot act as the database's administrator %s: %w\n"+
				"Give --db-admin and --db-admin-password-file, or use --print-sql", s.Admin.User, err)
		}
		if has && p.isNew {
			return fmt.Errorf(
				"the database already has the account %s, and %s is missing. Copy it from a host that has it, or drop the account. "+
					"A second cluster shares the collector's password, and needs a database.server_user of its own", p.User, p.PasswordFile)
		}
	}
	return nil
}

func (s *site) grant(ctx context.Context) error {
	var anonymous bool
	if err := s.asAdmin(func(db *store.Store) error {
		anonymous, _ = db.HasAccount(ctx, "")
		return db.Grant(ctx, s.grants(false))
	}); err != nil {
		return err
	}
	if err := s.tryAccounts(ctx); err != nil && anonymous {
		return fmt.Errorf("%w\nThe database has an anonymous account, "+
			"which takes the logins from its host. Drop it, as mysql_secure_installation does", err)
	} else if err != nil {
		return fmt.Errorf("%w\nAn account that was there already keeps its password: put that into its file, or drop the account", err)
	}
	return nil
}

func (s *site) asAdmin(work func(*store.Store) error) error {
	target := s.settings.Database
	target.Name, target.Address = "", cmp.Or(s.AdminSocket, localSocket(target.Address), target.Address)
	return store.With(target, s.Admin, work)
}

// localSocket is where root needs no password. A database on this host is of no use if the accounting one is on another.
func localSocket(address string) string {
	host, port, _ := net.SplitHostPort(address)
	ips, _ := net.LookupIP(host)
	own, _ := net.InterfaceAddrs()
	isOwn := func(ip net.IP) bool {
		return ip.IsLoopback() || slices.ContainsFunc(own, func(a net.Addr) bool { return strings.HasPrefix(a.String(), ip.String()+"/") })
	}
	for _, socket := range []string{"/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/run/mysql/mysql.sock"} {
		if _, err := os.Stat(socket); err == nil && port == "3306" && slices.ContainsFunc(ips, isOwn) {
			return socket
		}
	}
	return ""
}
