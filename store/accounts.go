package store

import (
	"context"
	"io/fs"
	"regexp"
	"strings"

	"commprof/etc"
	"commprof/internal/config"
)

// Grants is what etc/grants.sql leaves to each site.
type Grants struct {
	config.Database
	ServerPassword, CollectorPassword string
	InSlurmsSchema                    bool // so the server gets rights on our tables only
}

// SQL makes the schema and the accounts. It changes no account that exists, and can be run again.
func (g Grants) SQL() string {
	_, text, _ := strings.Cut(etc.Grants, "\n\n") // the header is for those who edit the file
	if g.InSlurmsSchema {
		text = regexp.MustCompile(`(?m)^GRANT .* ON commprof\.\* .*$`).ReplaceAllStringFunc(text, func(grant string) string {
			var each []string
			for _, table := range tableNames() {
				each = append(each, strings.Replace(grant, "*", table, 1))
			}
			return strings.Join(each, "\n")
		})
	}
	schema, literal := "`"+g.Name+"`", strings.NewReplacer(`\`, `\\`, `'`, `''`)
	return strings.NewReplacer(
		"EXISTS commprof;", "EXISTS "+schema+";", " ON commprof.", " ON "+schema+".",
		"'commprof_server'", "'"+g.Server.User+"'", "SERVER_PASSWORD", literal.Replace(g.ServerPassword),
		"'commprof_collector'", "'"+g.Collector.User+"'", "COLLECTOR_PASSWORD", literal.Replace(g.CollectorPassword),
	).Replace(text)
}

func tableNames() []string {
	names := []string{versionTable}
	created := regexp.MustCompile(`CREATE (?:TABLE IF NOT EXISTS|OR REPLACE VIEW) (\w+)`)
	for _, file := range migrationFiles() {
		text, _ := fs.ReadFile(migrations, file)
		for _, match := range created.FindAllSubmatch(text, -1) {
			names = append(names, string(match[1]))
		}
	}
	return names
}

// Grant runs the SQL, for which the store must be open as an administrator.
func (s *Store) Grant(ctx context.Context, grants Grants) error {
	withoutComments := regexp.MustCompile(`(?m)^--.*\n`).ReplaceAllString(grants.SQL(), "")
	for statement := range strings.SplitSeq(withoutComments, ";\n") {
		if strings.TrimSpace(statement) == "" {
			continue
		}
		if err := s.exec(ctx, statement); err != nil {
			return err
		}
	}
	return nil
}

// HasAccount needs an administrator too.
func (s *Store) HasAccount(ctx context.Context, user string) (bool, error) {
	return scalar[bool](ctx, s, "SELECT COUNT(*) > 0 FROM mysql.user WHERE user = ?", user)
}

// CheckServerRights tries the account on each table, or on where it will be.
func (s *Store) CheckServerRights(ctx context.Context) error {
	statements := []string{
		"INSERT INTO commprof_run (job_id) SELECT 0 FROM DUAL WHERE FALSE",
		"UPDATE commprof_run SET job_id = 0 WHERE FALSE", "DELETE FROM commprof_run WHERE FALSE",
	}
	for _, table := range tableNames() {
		statements = append(statements, "SELECT 1 FROM "+table+" WHERE FALSE")
	}
	return s.tryRights(ctx, statements...)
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
