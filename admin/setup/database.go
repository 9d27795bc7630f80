package setup

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"commprof/admin/database"
	"commprof/collector/checkup"
	"commprof/internal/config"
	"commprof/store"
)

// surveyAccounts learns what accounts there are, if it can, and which nodes would be locked out by a demand for TLS.
func (s *site) surveyAccounts(ctx context.Context) {
	ctx, cancel := briefly(ctx)
	defer cancel()
	s.noAdmin = s.asAdmin(func(db *store.Store) (err error) {
		s.present, err = db.Logins(ctx)
		return err
	})
	_ = s.as(s.server, func(db *store.Store) error { // a new site has no account, and no node to lose
		beats, err := db.RecentReports(ctx)
		for _, beat := range beats {
			var node checkup.Node
			if json.Unmarshal(beat.Report, &node) == nil && !node.Encrypts && beat.Age < 2*node.Interval+time.Minute {
				s.plainNodes = append(s.plainNodes, beat.Host)
			}
		}
		return err
	})
}

// grants hides the passwords in a dry run, where new ones are not kept.
func (s *site) grants(hidden bool) store.Grants {
	grants := store.Grants{
		Database: s.settings.Database, ServerPassword: s.server.text, CollectorPassword: s.collector.text,
		InSlurmsSchema: s.settings.Database.Name == cmp.Or(s.accounting["StorageLoc"], "slurm_acct_db"),
		PlainNodes:     len(s.plainNodes) > 0, Present: s.present,
	}
	grants.ServerHosts, grants.CollectorHosts = s.hostPatterns()
	if hidden {
		grants.ServerPassword, grants.CollectorPassword = "SERVER_PASSWORD", "COLLECTOR_PASSWORD"
	}
	return grants
}

func (s *site) unreachable(err error) error {
	return fmt.Errorf("cannot reach the database at %s, as the nodes must: %w\nName it with --database HOST:PORT, or let it listen "+
		"there: Debian's MariaDB has bind-address = 127.0.0.1 until you change that", s.settings.Database.Address, err)
}

var errExposed = errors.New("an account works from every host, or without TLS")

func (s *site) databaseChanges(ctx context.Context) (changes []change, err error) {
	target, grants := s.settings.Database, s.grants(false)
	denial := s.tryAccounts(ctx)
	if denial != nil && !store.IsDenied(denial) && !errors.Is(denial, errExposed) {
		return nil, s.unreachable(denial)
	}
	if denial != nil || len(s.alsoAllowed) > 0 && s.noAdmin != nil || s.noAdmin == nil && !grants.Settled() {
		if err := s.refuseOthersAccounts(ctx); err != nil {
			return nil, err
		}
		text := fmt.Sprintf("create the schema %s at %s, and grant their rights to %s from %s, and to %s from %s",
			target.Name, target.Address, s.server.User, strings.Join(grants.ServerHosts, " "),
			s.collector.User, strings.Join(grants.NodeHosts(), " "))
		changes = append(changes, change{text, s.grant})
	} else if err := s.checkSchema(ctx); !errors.Is(err, store.ErrOldSchema) {
		return nil, err
	}
	return append(changes, change{fmt.Sprint("bring the tables to version ", store.SchemaVersion()), s.migrate}), nil
}

// checkSchema takes views that have lost their account as part of an old schema.
func (s *site) checkSchema(ctx context.Context) error {
	return s.as(s.server, func(db *store.Store) error {
		if err := db.CheckSchema(ctx); err != nil || db.CheckViews(ctx) == nil {
			return err
		}
		return store.ErrOldSchema
	})
}

func (s *site) migrate(ctx context.Context) error {
	settings := *s.settings
	settings.Database = s.way()
	if _, err := database.Migrate(ctx, &settings); err != nil {
		return err
	}
	return s.as(s.server, func(db *store.Store) error { return db.RenewViews(ctx) })
}

// way is that of the nodes, or the database's socket until that can be trusted.
func (s *site) way() config.Database {
	target := s.settings.Database
	target.Address = cmp.Or(s.socket, target.Address)
	return target
}

// as logs in without a password where there is none yet, which at least shows whether the database answers.
func (s *site) as(p password, work func(*store.Store) error) error {
	if !exists(p.PasswordFile) {
		p.PasswordFile = ""
	}
	return store.With(s.way(), p.Account, work)
}

func (s *site) tryAccounts(ctx context.Context) error {
	ctx, cancel := briefly(ctx)
	defer cancel()
	try := func(p password, check func(*store.Store, context.Context) error, mayBePlain bool) error {
		return s.as(p, func(db *store.Store) error {
			login, err := db.OwnLogin(ctx)
			if err == nil && (login.IsOpen() || login.IsExposed() && !mayBePlain) {
				err = errExposed
			}
			return cmp.Or(err, check(db, ctx))
		})
	}
	err := try(s.server, (*store.Store).CheckServerRights, false)
	if err == nil && s.socket == "" { // nodes have no account there
		err = try(s.collector, (*store.Store).CheckNodeRights, len(s.plainNodes) > 0)
	}
	return cmp.Or(context.Cause(ctx), err)
}

// refuseOthersAccounts keeps a new password from locking out the nodes, or the other cluster, that have the old one.
func (s *site) refuseOthersAccounts(ctx context.Context) error {
	if s.noAdmin != nil {
		return fmt.Errorf("cannot act as the database's administrator %s: %w\n"+
			"Give --db-admin and --db-admin-password-file, or use --print-sql", s.Admin.User, s.noAdmin)
	}
	for _, p := range []password{s.server, s.collector} {
		if p.isNew && s.has(p.User, func(store.Login) bool { return true }) {
			return fmt.Errorf(
				"the database already has the account %s, and %s is missing. Copy it from a host that has it, or drop the account. "+
					"A second cluster shares the collector's password, and needs a database.server_user of its own", p.User, p.PasswordFile)
		}
		// The accounts that take an open one's place get the file's password.
		if s.has(p.User, store.Login.IsOpen) {
			if err := s.as(p, func(db *store.Store) error { _, err := db.OwnLogin(ctx); return err }); store.IsWrongPassword(err) {
				return fmt.Errorf("%w\n%s", err, keepsItsPassword)
			}
		}
	}
	return nil
}

const keepsItsPassword = "An account that was there already keeps its password: put that into its file, or drop the account"

func (s *site) has(user string, wanted func(store.Login) bool) bool {
	return slices.ContainsFunc(s.present, func(login store.Login) bool { return login.User == user && wanted(login) })
}

func (s *site) grant(ctx context.Context) error {
	if err := s.asAdmin(func(db *store.Store) error { return db.Grant(ctx, s.grants(false)) }); err != nil {
		return err
	}
	if !s.restart {
		s.socket = "" // its certificate is on file by now
	}
	switch err := s.tryAccounts(ctx); {
	case !store.IsDenied(err):
		return err
	case s.has("", func(store.Login) bool { return true }):
		return fmt.Errorf("%w\nThe database has an anonymous account, "+
			"which takes the logins from its host. Drop it, as mysql_secure_installation does", err)
	default:
		return fmt.Errorf("%w\n%s", err, keepsItsPassword)
	}
}

// asAdmin goes without TLS only within this host, to learn the certificate.
func (s *site) asAdmin(work func(*store.Store) error) error {
	target := s.settings.Database
	if target.Name = ""; s.databaseIsHere() && !s.isVerified {
		target.TLS = config.TLS{}
	}
	target.Address = cmp.Or(s.AdminSocket, s.localSocket(), target.Address)
	return store.With(target, s.Admin, work)
}

// localSocket is where root needs no password. A database on this host is of no use if the accounting one is on another.
func (s *site) localSocket() string {
	sockets := []string{"/run/mysqld/mysqld.sock", "/var/lib/mysql/mysql.sock", "/run/mysql/mysql.sock"}
	if at := slices.IndexFunc(sockets, exists); at >= 0 && s.databaseIsHere() && strings.HasSuffix(s.settings.Database.Address, ":3306") {
		return sockets[at]
	}
	return ""
}
