package store

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"commprof/analysis/centre"
	"commprof/internal/config"
	"commprof/profile"
	"commprof/test/mysqld"
	"commprof/test/rig"
)

// site is a database on a port, set up as the manual says.
type site struct {
	t *testing.T
	config.Database
	server mysqld.Server
}

func newSite(t *testing.T, options ...string) site {
	port := rig.FreePort(t)
	s := site{
		t, config.Defaults().Database,
		mysqld.Start(t, append(options, "--skip-networking=0", "--bind-address=127.0.0.1", "--port="+port)...),
	}
	s.Address = "127.0.0.1:" + port
	for password, account := range map[string]*config.Account{"SERVER_PASSWORD": &s.Server, "COLLECTOR_PASSWORD": &s.Collector} {
		account.PasswordFile = filepath.Join(s.server.Folder, password)
		rig.Check(t, os.WriteFile(account.PasswordFile, []byte(password), 0o600))
	}
	s.grant()
	return s
}

func (s site) grant() {
	rig.Check(s.t, (&Store{db: s.server.Root}).Grant(s.t.Context(),
		Grants{
			Database: s.Database, ServerPassword: "SERVER_PASSWORD", CollectorPassword: "COLLECTOR_PASSWORD",
			ServerHosts: []string{"127.0.0.1"}, CollectorHosts: []string{"127.0.0.1"},
		}))
}

func (s site) open(account config.Account) *Store {
	db, err := Open(s.Database, account, 2)
	rig.Check(s.t, err)
	s.t.Cleanup(db.Close)
	return db
}

func isDenied(err error) bool { return err != nil && strings.Contains(err.Error(), " denied") }

// allowed lists what an account can do to each table and view. A statement that fails for another reason counts as allowed.
func (s site) allowed(db *Store) (allowed []string) {
	rows, err := s.server.Root.Query(`SELECT CONCAT(table_schema, '.', table_name), column_name FROM information_schema.columns
		WHERE table_schema LIKE 'commprof%' AND ordinal_position = 1 ORDER BY table_name`)
	rig.Check(s.t, err)
	defer func() { _ = rows.Close() }()
	for rows.Next() {
		var table, column string
		rig.Check(s.t, rows.Scan(&table, &column))
		for _, statement := range []string{
			"SELECT COLUMN FROM TABLE", "INSERT INTO TABLE (COLUMN) VALUES (NULL)", "UPDATE TABLE SET COLUMN = 1 WHERE FALSE",
			"DELETE FROM TABLE WHERE FALSE", "TRUNCATE TABLE", "ALTER table TABLE COMMENT ''",
		} {
			if _, err := db.db.Exec(strings.NewReplacer("TABLE", table, "COLUMN", column).Replace(statement)); !isDenied(err) {
				allowed = append(allowed, strings.Fields(statement)[0]+" "+strings.TrimPrefix(table, "commprof.commprof_"))
			}
		}
	}
	rig.Check(s.t, rows.Err())
	for _, statement := range []string{
		"CREATE TABLE commprof.own (a INT)", "CREATE DATABASE own", "SELECT * FROM mysql.user", "SELECT 1 INTO OUTFILE 'own'",
		"CALL commprof_live.stop_logging()",
	} {
		if _, err := db.db.Exec(statement); !isDenied(err) {
			allowed = append(allowed, statement)
		}
	}
	return allowed
}

func TestEachAccountCanDoItsWorkAndNoMore(t *testing.T) {
	t.Parallel()
	s, ctx := newSite(t), t.Context()
	server, node, live := s.open(s.Server), s.open(s.Collector), &LiveWriter{Database: s.Database}
	rig.Check(t, errors.Join(server.CheckServerRights(ctx), node.CheckNodeRights(ctx)))
	_, _, err := server.Migrate(ctx)
	rig.Check(t, err)
	s.grant() // as after an upgrade
	rig.Check(t, errors.Join(server.CheckServerRights(ctx), node.CheckNodeRights(ctx),
		live.PutHeartbeat(ctx, "c", "n", []byte("1")), live.PutHeartbeat(ctx, "c", "n", []byte("2"))))
	if beats, err := server.Heartbeats(ctx, "c"); err != nil || len(beats) != 1 ||
		string(beats[0].Report) != "2" || !IsDenied(node.CheckServerRights(ctx)) {
		t.Errorf("%+v, %v", beats, err)
	}

	part, data := Part{ID: "p", Cluster: "c", JobID: 1, UID: 7, Node: "n"},
		bytes.Repeat([]byte("larger than a default packet"), 2500<<10)[:profile.MostPartBytes]
	snapshot := Snapshot{SnapshotKey: SnapshotKey{Cluster: "c", JobID: 1, Kind: FullSnapshot}, Taken: time.Now(), Data: data[:3*chunkSize]}
	for range 2 {
		rig.Check(t, node.PutPart(ctx, part, data))
		rig.Check(t, live.PutSnapshots(ctx, []Snapshot{snapshot}))
	}
	if read, err := server.ReadPart(ctx, part); err != nil || !bytes.Equal(read, data) {
		t.Errorf("%d of %d bytes came back: %v", len(read), len(data), err)
	}
	// A node that has been broken into can add chunks without end.
	if read, err := partChunks.read(ctx, server, part.ID, 2*chunkSize); err != nil || len(read) != 3*chunkSize {
		t.Errorf("%d bytes of a part past the limit were read: %v", len(read), err)
	}
	run, err := server.RunOf(ctx, profile.Job{Cluster: "c", ID: 1, UID: 7, Start: time.Unix(10, 0)})
	rig.Check(t, err)
	rig.Check(t, server.SaveResult(ctx, run, Result{
		Profile: []byte("whole"), Record: centre.Record{Cluster: "c", JobID: 1, Start: 10, End: 20}, Parts: []Part{part}, Mail: MailDue,
	}))
	if backlog, err := server.Backlog(ctx, "c"); err != nil || backlog.Runs[MailDue] != 1 ||
		backlog.PendingParts != 0 || backlog.Bytes == 0 || backlog.OldestMailSeconds == 0 {
		t.Errorf("%+v, %v", backlog, err)
	}
	if got := strings.Join(s.allowed(node),
		", "); got != "INSERT heartbeat, DELETE heartbeat, INSERT part, INSERT part_chunk, INSERT snapshot, DELETE snapshot" {
		t.Errorf("a node can %s", got)
	}
	s.Name = ""
	unlogged := s.open(config.Account{User: s.Collector.User + liveSuffix, PasswordFile: s.Collector.PasswordFile})
	if got := strings.Join(s.allowed(unlogged), ", "); got != "CALL commprof_live.stop_logging()" {
		t.Errorf("a node's account for live data can %s", got)
	}
	// A logged change to rows that replicas lack would stop them.
	if _, err := server.db.Exec("DELETE FROM commprof_live.commprof_snapshot"); !isDenied(err) {
		t.Errorf("the server's own delete gave %v", err)
	}
}

func TestTLS(t *testing.T) {
	t.Parallel()
	authority := rig.NewAuthority(t)
	certificate := authority.Issue("127.0.0.1")
	s := newSite(t, "--ssl-cert="+certificate.File, "--ssl-key="+certificate.KeyFile)
	s.TLS.CAFile = authority.File
	var name, cipher string
	rig.Check(t, s.open(s.Collector).db.QueryRow("SHOW SESSION STATUS LIKE 'Ssl_cipher'").Scan(&name, &cipher))
	if cipher == "" {
		t.Error("the connection is not encrypted")
	}

	refused := func(s site, want string) {
		t.Helper()
		if err := s.open(s.Server).db.Ping(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	otherName, otherAuthority, systems := s, s, s
	otherName.Address = strings.Replace(s.Address, "127.0.0.1", "localhost", 1)
	otherAuthority.TLS.CAFile, systems.TLS = rig.NewAuthority(t).File, config.TLS{Wanted: true}
	refused(otherName, "wanted to match localhost")
	refused(otherAuthority, "unknown authority")
	refused(systems, "unknown authority")

	plain := newSite(t, "--loose-skip-ssl", "--tls-version=")
	plain.TLS = s.TLS
	refused(plain, "server does not support TLS")
}
