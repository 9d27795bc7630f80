package store

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"commprof/etc"
	"commprof/internal/config"
)

// Grants is what etc/grants.sql leaves to each site.
type Grants struct {
	config.Database
	ServerPassword, CollectorPassword string
	InSlurmsSchema                    bool     // so the server gets rights on our tables only
	ServerHosts, CollectorHosts       []string // patterns
	PlainNodes                        bool     // some nodes have no TLS yet, and must not be locked out
	Present                           []Login  // in the database, if its administrator could be asked
}

// ReaderUser is Grafana's account, which a site makes if it wants one. The SQL leaves it alone, as any change could stop Grafana.
const ReaderUser = "commprof_reader"

// SQL makes the schema and the accounts, and drops those that are open to every host. It changes no password, and can be run again.
func (g Grants) SQL() string {
	_, text, _ := strings.Cut(etc.Grants, "\n\n") // the header is for those who edit the file
	g.CollectorHosts = g.NodeHosts()              // once, as many take a while to join
	if g.InSlurmsSchema {
		text = regexp.MustCompile(`(?m)^GRANT .* ON commprof\.\* .*$`).ReplaceAllStringFunc(text, func(grant string) string {
			var each []string
			for _, table := range tableNames() {
				each = append(each, strings.Replace(grant, "*", table, 1))
			}
			return strings.Join(each, "\n")
		})
	}
	text = regexp.MustCompile(`(?m)^(CREATE USER|GRANT|REVOKE) [^;]*;\n`).ReplaceAllStringFunc(text, g.forEachHost)
	schema, live := "`"+g.Name+"`", "`"+g.Name+liveSuffix+"`"
	return strings.NewReplacer(
		"EXISTS commprof;", "EXISTS "+schema+";", " ON commprof.", " ON "+schema+".", " commprof_live", " "+live,
		"'SERVER_PASSWORD'", quoted(g.ServerPassword), "'COLLECTOR_PASSWORD'", quoted(g.CollectorPassword),
	).Replace(text) + g.closing()
}

func quoted(text string) string {
	return "'" + strings.NewReplacer(`\`, `\\`, `'`, `''`).Replace(text) + "'"
}

// withPresent adds the hosts that an account has already. They stay, as they may be another cluster's.
func (g Grants) withPresent(user string, hosts []string) []string {
	for _, login := range g.Present {
		if login.User == user && !login.IsOpen() && !slices.Contains(hosts, login.Host) {
			hosts = append(slices.Clip(hosts), login.Host)
		}
	}
	return hosts
}

// NodeHosts are the patterns from which the nodes' accounts will work.
func (g Grants) NodeHosts() []string { return fewer(g.withPresent(g.Collector.User, g.CollectorHosts)) }

// Check refuses networks that cannot share the nodes' connections.
func (g Grants) Check() error {
	if hosts := g.NodeHosts(); len(hosts) > nodeConnections {
		return fmt.Errorf("the nodes are in %d distant networks, and more than %d could take the connections that slurmdbd needs. "+
			"Name wider ones that hold them with --allow: %s", len(hosts), nodeConnections, strings.Join(hosts, " "))
	}
	return nil
}

// loginsIn returns the example account that a statement names, and the site's accounts that it stands for.
func (g Grants) loginsIn(statement string) (example string, logins []Login) {
	match := regexp.MustCompile(`'commprof_(server|collector)(\w*)'@'[^']*'`).FindStringSubmatch(statement)
	user, hosts, lenient, share := g.Server.User, g.withPresent(g.Server.User, g.ServerHosts), false, 0
	if match[1] == "collector" {
		user, hosts, lenient = g.Collector.User, g.NodeHosts(), g.PlainNodes
		share = max(1, nodeConnections/max(1, len(hosts)))
	}
	for _, host := range hosts {
		login := Login{User: user + match[2], Host: host, Connections: share}
		login.NeedsTLS = !login.isLocal() && !lenient
		logins = append(logins, login)
	}
	return match[0], logins
}

func (g Grants) forEachHost(statement string) (all string) {
	example, logins := g.loginsIn(statement)
	for _, login := range logins {
		each := strings.Replace(statement, example, login.String(), 1)
		if !login.NeedsTLS {
			each = strings.Replace(each, "REQUIRE SSL ", "", 1)
		}
		if login.Connections > 0 {
			each = regexp.MustCompile(`CONNECTIONS \d+`).ReplaceAllString(each, fmt.Sprint("CONNECTIONS ", login.Connections))
		}
		all += each
	}
	return all
}

// wanted lists the accounts that the SQL makes.
func (g Grants) wanted() (all []Login) {
	for _, statement := range regexp.MustCompile(`(?m)^CREATE USER .*`).FindAllString(etc.Grants, -1) {
		_, logins := g.loginsIn(statement)
		all = append(all, logins...)
	}
	return all
}

// closing mends accounts that were there already. It comes last, so that nodes always have one.
func (g Grants) closing() string {
	text, wanted := "\n-- Accounts that were there already get TLS and their caps too, and none stays open to every host.\n", g.wanted()
	var dropped []Login
	for _, login := range wanted {
		if login.NeedsTLS {
			text += "ALTER USER " + login.String() + " REQUIRE SSL;\n"
		}
		if login.Connections > 0 {
			text += fmt.Sprintf("ALTER USER %s WITH MAX_USER_CONNECTIONS %d;\n", login, login.Connections)
		}
		dropped = append(dropped, Login{User: login.User, Host: "%"})
	}
	for _, login := range slices.Concat(slices.Compact(dropped), slices.DeleteFunc(g.replaced(wanted), Login.IsOpen)) {
		text += "DROP USER IF EXISTS " + login.String() + ";\n"
	}
	return text
}

// replaced lists our accounts that are open to every host, or whose network is now part of a wider one.
func (g Grants) replaced(wanted []Login) []Login {
	return slices.DeleteFunc(slices.Clone(g.Present), func(have Login) bool {
		return slices.ContainsFunc(wanted, have.is) || !slices.ContainsFunc(wanted, func(want Login) bool { return want.User == have.User })
	})
}

// Settled reports whether the accounts that are present are those that the SQL would leave. It does not know their rights.
func (g Grants) Settled() bool {
	wanted := g.wanted()
	return len(g.replaced(wanted)) == 0 && !slices.ContainsFunc(wanted, func(want Login) bool {
		return !slices.ContainsFunc(g.Present, func(have Login) bool {
			return want.is(have) && (have.NeedsTLS || !want.NeedsTLS) && (want.Connections == 0 || have.Connections == want.Connections)
		})
	})
}

func tableNames() []string {
	names := []string{versionTable}
	for _, match := range inMigrations(`CREATE (?:TABLE IF NOT EXISTS|OR REPLACE VIEW) (\w+)`) {
		names = append(names, match[1])
	}
	return names
}

// Grant runs the SQL, for which the store must be open as an administrator.
func (s *Store) Grant(ctx context.Context, grants Grants) error {
	if err := grants.Check(); err != nil {
		return err
	}
	return s.run(ctx, grants.SQL())
}

func (s *Store) run(ctx context.Context, script string) error {
	withoutComments := regexp.MustCompile(`(?m)^--.*\n`).ReplaceAllString(script, "")
	// Between the lines that start with DELIMITER, which only the mysql command knows, statements end in "//".
	before, rest, _ := strings.Cut(withoutComments, "DELIMITER //\n")
	procedures, after, _ := strings.Cut(rest, "DELIMITER ;\n")
	for _, statement := range slices.Concat(strings.Split(before, ";\n"), strings.Split(procedures, "//\n"), strings.Split(after, ";\n")) {
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if err := s.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// CheckServerRights tries the account on each table, or on where it will be.
func (s *Store) CheckServerRights(ctx context.Context) error {
	statements := []string{
		"INSERT INTO commprof_run (job_id) SELECT 0 FROM DUAL WHERE FALSE",
		"UPDATE commprof_run SET job_id = 0 WHERE FALSE", "DELETE FROM commprof_run WHERE FALSE",
	}
	views := viewDefinitions()
	for _, table := range tableNames() {
		if views[table] == "" {
			statements = append(statements, "SELECT 1 FROM "+table+" WHERE FALSE")
		}
	}
	if err := s.tryRights(ctx, statements...); err != nil {
		return err
	}
	// No grant helps where the procedure itself refuses, or was made by an administrator who may not stop the log.
	if err := s.unlogged(ctx, func(*transaction) {}); !isServerError(err, signalled, rightDenied) {
		return err
	}
	return nil
}

// CheckNodeRights tries all that a collector does, and writes nothing.
func (s *Store) CheckNodeRights(ctx context.Context) error {
	return s.tryRights(ctx,
		"INSERT INTO commprof_part (id) SELECT '' FROM DUAL WHERE FALSE",
		"INSERT INTO commprof_part_chunk (owner) SELECT '' FROM DUAL WHERE FALSE",
		"REPLACE INTO commprof_snapshot (cluster) SELECT '' FROM DUAL WHERE FALSE",
		"REPLACE INTO commprof_heartbeat (cluster) SELECT '' FROM DUAL WHERE FALSE")
}

// tryRights counts on the database to check rights before anything else.
func (s *Store) tryRights(ctx context.Context, statements ...string) error {
	const noDefault = 1364
	for _, statement := range statements {
		if err := s.exec(ctx, statement); err != nil && !isServerError(err, noSuchTable, noDefault) {
			return err
		}
	}
	return nil
}
