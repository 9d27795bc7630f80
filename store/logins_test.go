package store

import (
	"errors"
	"fmt"
	"net/netip"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/etc"
	"commprof/internal/config"
	"commprof/internal/trust"
	"commprof/test/mysqld"
	"commprof/test/rig"
)

// An earlier release's site is closed, under the strictest policy for passwords that the server has.
func TestOpenAccountsAreReplaced(t *testing.T) {
	t.Parallel()
	ctx, port, folder := t.Context(), rig.FreePort(t), t.TempDir()
	write := func(name, text string) string {
		rig.Check(t, os.WriteFile(filepath.Join(folder, name), []byte(text), 0o600))
		return filepath.Join(folder, name)
	}
	certificate, key, err := trust.Issue("test", "elsewhere")
	rig.Check(t, err)
	pem := write("pem", certificate+key)
	server := mysqld.Start(t, "--skip-networking=0", "--bind-address=127.0.0.1", "--port="+port, "--skip-name-resolve",
		"--ssl-cert="+pem, "--ssl-key="+pem)
	admin, password := &Store{db: server.Root}, NewPassword()
	if os.Getenv("COMMPROF_TEST_MYSQL") != "" {
		rig.Check(t, admin.exec(ctx,
			"INSTALL COMPONENT 'file://component_validate_password'; SET GLOBAL validate_password.policy = STRONG"))
	} else if err := admin.exec(ctx, "INSTALL SONAME 'simple_password_check'"); err != nil {
		t.Log("passwords have no policy here: ", err)
	}
	grants := Grants{
		Database: config.Defaults().Database, ServerPassword: password, CollectorPassword: password,
		ServerHosts: []string{"127.0.0.1"}, CollectorHosts: []string{HostPattern(netip.MustParsePrefix("192.0.2.0/24"))},
	}
	grants.Address, grants.TLS.CAFile = "127.0.0.1:"+port, pem
	grants.Server.PasswordFile, grants.Collector.PasswordFile = write("password", password), write("password", password)
	login := func(account config.Account, protection config.TLS) (login Login, _ error) {
		target := grants.Database
		target.TLS = protection
		err := With(target, account, func(db *Store) (err error) { login, err = db.OwnLogin(ctx); return err })
		return login, err
	}
	grant := func() {
		t.Helper()
		grants.Present, err = admin.Logins(ctx)
		if rig.Check(t, err); grants.Settled() {
			t.Error("nothing seems to need a change")
		}
		rig.Check(t, admin.Grant(ctx, grants))
		if grants.Present, err = admin.Logins(ctx); !grants.Settled() {
			t.Errorf("%v, %v", grants.Present, err)
		}
	}

	rig.Check(t, admin.exec(ctx, "CREATE DATABASE commprof"))
	for _, user := range []string{grants.Server.User, grants.Collector.User, ReaderUser} {
		rig.Check(t, admin.exec(ctx, fmt.Sprintf("CREATE USER %s IDENTIFIED BY '%s'; GRANT ALL ON commprof.* TO %[1]s", user, password)))
	}
	rig.Check(t, With(grants.Database, grants.Server, func(db *Store) error { _, _, err := db.Migrate(ctx); return err }))
	if own, err := login(grants.Collector, config.TLS{}); !own.IsOpen() || own.NeedsTLS {
		t.Fatal(own, err)
	}

	grant()
	if own, err := login(grants.Collector, grants.TLS); !IsDenied(err) {
		t.Errorf("a host outside the nodes' network is taken for %v: %v", own, err)
	}
	rig.Check(t, With(grants.Database, grants.Server, func(db *Store) error {
		if db.CheckViews(ctx) == nil {
			t.Error("views work without the account that made them")
		}
		return errors.Join(db.CheckServerRights(ctx), db.RenewViews(ctx), db.CheckViews(ctx))
	}))

	grants.CollectorHosts, grants.PlainNodes = []string{HostPattern(netip.MustParsePrefix("127.0.0.0/22"))}, true
	grant()
	if own, err := login(grants.Collector, config.TLS{}); err != nil || !own.IsExposed() {
		t.Errorf("a node that has no TLS yet: %v, %v", own, err)
	}
	grants.PlainNodes = false
	grant()
	_, plain := login(grants.Collector, config.TLS{})
	if own, err := login(grants.Collector, grants.TLS); err != nil || own.IsExposed() || !IsDenied(plain) {
		t.Errorf("%v, %v, and without TLS %v", own, err, plain)
	}
	rig.CheckContains(t, fmt.Sprint(grants.Present), "'commprof_collector'@'192.0.2.0/255.255.255.0'")

	// Grafana goes on as it did, from anywhere and without TLS. So it does if the SQL was printed with no look at the accounts.
	grants.Present = nil
	rig.Check(t, admin.Grant(ctx, grants))
	if own, err := login(config.Account{User: ReaderUser, PasswordFile: grants.Server.PasswordFile}, config.TLS{}); !own.IsOpen() {
		t.Errorf("Grafana's account: %v, %v", own, err)
	}

	// The file can be run by hand too.
	filled := strings.NewReplacer("SERVER_PASSWORD", password, "COLLECTOR_PASSWORD", password, "commprof_collector", "by_hand")
	rig.Check(t, admin.run(ctx, filled.Replace(etc.Grants)))
}

func TestTheNodesConnectionsStayBounded(t *testing.T) {
	t.Parallel()
	ctx, admin := t.Context(), &Store{db: mysqld.Start(t).Root}
	grants := Grants{Database: config.Defaults().Database, ServerPassword: "s", CollectorPassword: "c", ServerHosts: []string{"localhost"}}
	look := func() {
		var err error
		grants.Present, err = admin.Logins(ctx)
		rig.Check(t, err)
	}
	for _, count := range []int{1, 3, 80} {
		grants.CollectorHosts = nil
		for i := range count {
			grants.CollectorHosts = append(grants.CollectorHosts, fmt.Sprintf("10.%d.0.0/255.255.255.0", 3*i))
		}
		look()
		rig.Check(t, admin.Grant(ctx, grants))
		sum, err := scalar[int](ctx, admin, "SELECT SUM(max_user_connections) FROM mysql.user WHERE user LIKE 'commprof_collector%'")
		if look(); sum > 2*nodeConnections || sum < nodeConnections || !grants.Settled() {
			t.Errorf("%d networks may have %d connections: %v, %v", count, sum, grants.Present, err)
		}
	}
	raised := Login{User: grants.Collector.User, Host: grants.NodeHosts()[0]}
	rig.Check(t, admin.exec(ctx, "ALTER USER "+raised.String()+" WITH MAX_USER_CONNECTIONS 32"))
	if look(); grants.Settled() {
		t.Error("setup would leave a cap that is too high")
	}
}

// No MariaDB 10.3 is at hand, so this lists what its grammar lacks of later releases' and MySQL's.
func TestTheSQLSuitsMariaDB103(t *testing.T) {
	later := regexp.MustCompile(`\b(ACCOUNT (UN)?LOCK|PASSWORD EXPIRE|RANDOM PASSWORD|RETURNING|SKIP LOCKED|FOR SHARE|JSON_TABLE|` +
		`JSON_ARRAYAGG|JSON_OBJECTAGG|RENAME (COLUMN|INDEX|KEY)|INET6|RANDOM_BYTES|LATERAL|FETCH FIRST|(EXCEPT|INTERSECT) ALL)\b`)
	sources, _ := filepath.Glob("*.go")
	for _, file := range slices.Concat(sources, migrationFiles(), []string{rig.Path("etc", "grants.sql")}) {
		text, err := os.ReadFile(file)
		if rig.Check(t, err); later.Match(text) && !strings.HasSuffix(file, "_test.go") {
			t.Errorf("%s has %s", file, later.Find(text))
		}
	}
}
