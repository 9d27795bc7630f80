package e2e_test

import (
	"encoding/json"
	"strings"
	"testing"

	"commprof/admin/setup"
	"commprof/test/rig"
)

const setupCommand = "commprof setup --db-socket /run/mariadb.sock --smtp head:25 --mail-domain cluster.test"

func TestSetup(t *testing.T) {
	c := startCluster(t).as("root")
	c.subtests(false, map[string]func(cluster){
		"from nothing": setupFromNothing, "through a DBA": setupThroughDBA,
		"in Slurm's schema": setupInSlurmsSchema, "refusals": setupRefusals,
		"an open site": setupOfAnOpenSite, "a database without a certificate": setupWithoutACertificate,
	})
}

// strip leaves a cluster that has never had commprof set up.
func (c cluster) strip() {
	c.shell.Must(ctl(), "stop", "server")
	c.shell.Must(ctl(), "stop", "collector")
	c.onNode("head", `rm -rf /etc/commprof; `+asDBA+` -e "DROP DATABASE IF EXISTS commprof;
		DROP DATABASE IF EXISTS commprof_live"; `+dropAccounts)
}

const (
	asDBA        = "mariadb --no-defaults --socket=/run/mariadb.sock"
	dropAccounts = asDBA + ` -Ne "SELECT CONCAT('DROP USER ', QUOTE(user), '@', QUOTE(host), ';') FROM mysql.user
		WHERE user LIKE 'commprof%'" | ` + asDBA
)

// reopen leaves the site as the earlier releases set it up: with accounts for every host, which also own the views, and no TLS.
func (c cluster) reopen() {
	c.onNode("head", dropAccounts+`; cd /etc/commprof; rm *.pem server.key
		sed -i '/^tls_/d; s/^listen = .*/listen = ":6830"/' commprof.toml
		`+asDBA+` -e "GRANT ALL ON commprof.* TO commprof_server IDENTIFIED BY '$(cat server.password)';
			GRANT INSERT, DELETE ON commprof.* TO commprof_collector IDENTIFIED BY '$(cat collector.password)';
			GRANT SELECT ON commprof.commprof_jobs TO commprof_reader IDENTIFIED BY 'view';
			ALTER DEFINER = commprof_server VIEW commprof.commprof_days AS SELECT 1"`)
	c.restart("server")
	c.restart("collector")
}

func (c cluster) accounts() string {
	return c.sql("SELECT CONCAT(user, '@', host, ' ', ssl_type, ',') FROM mysql.user WHERE user LIKE 'commprof%' ORDER BY 1")
}

// logsIn tries the nodes' account from a host.
func (c cluster) logsIn(host, options string) bool {
	return c.on(host, "sh", "-c", `mariadb --no-defaults -h head -u commprof_collector -p"$(cat /etc/commprof/collector.password)" `+
		"--skip-ssl-verify-server-cert -e 'DO 1' "+options).Status == 0
}

// logsInFromOutside lends node2 an address in another network, and takes it back before MPI finds it.
func (c cluster) logsInFromOutside() bool {
	change := func(verb string) {
		c.onNode("head", "ip address "+verb+" 198.19.0.1/24 dev cluster")
		c.onNode("node2", "ip address "+verb+" 198.19.0.12/24 dev eth0")
	}
	change("add")
	defer change("delete")
	return c.logsIn("node2", "--ssl -h 198.19.0.1")
}

func setupOfAnOpenSite(c cluster) {
	c.strip()
	c.setup("")
	c.checkServes()
	c.reopen()
	c.onNode("head", "cp /etc/commprof/collector.password /run/password")
	if !c.logsInFromOutside() || !c.logsIn("node1", "--skip-ssl") {
		c.t.Fatal("the site is not open to begin with")
	}
	c.hearsOf("head", "failed collectors [node1 node2]", "plain text")
	rig.CheckContains(c.t, complaints(c.doctor("head")), "commprof_collector works from every host", "head:3306 in plain text",
		"other hosts in plain text", "listens on every address")

	// Collectors that still run on the old settings lose nothing, and delay no report.
	rig.CheckContains(c.t, strings.Join(c.setup("").Notes, " "), "still connect without TLS", "node1, node2")
	c.restart("server")
	c.as("user1").submit(srunOpenMPI, fourRanks(flag)...).checkRing()
	rig.CheckContains(c.t, complaints(c.doctor("head")), "commprof_collector works without TLS")
	if c.logsInFromOutside() || strings.Contains(strings.Replace(c.accounts(), "commprof_reader@%", "", 1), "%") {
		c.t.Errorf("an address outside the cluster logs in to %s", c.accounts())
	}
	c.sql("SELECT * FROM commprof_days, commprof_jobs")

	c.restart("collector")
	c.eventually("the database insists on TLS", func() bool {
		c.setup("")
		return !c.logsIn("node1", "--skip-ssl")
	})
	c.awaitHealth()
	c.onNode("head", "cmp /etc/commprof/collector.password /run/password")
	rig.CheckContains(c.t, c.onNode("head", "ss -Hltn 'sport = :6830'"), "198.18.0.1:6830")
	c.onNode("node1", "mariadb --no-defaults -h head --skip-ssl -u commprof_reader -pview -e 'SELECT * FROM commprof.commprof_jobs'")

	c.setup("--allow 198.19.0.8/29")
	if again := c.setup(""); len(again.Changes) > 0 || !c.logsInFromOutside() {
		c.t.Errorf("an allowed network did not last: %q", again.Changes)
	}
}

// restartDatabase waits for slurmdbd too, which setup asks.
func (c cluster) restartDatabase() {
	c.t.Helper()
	c.restart("db")
	c.eventually("slurmdbd is back", func() bool { return c.run("sacctmgr", "show", "cluster").Status == 0 })
}

func setupWithoutACertificate(c cluster) {
	c.strip()
	c.onNode("head", "mv /etc/my.cnf.d/site.cnf /run")
	c.t.Cleanup(func() {
		c.onNode("head", "rm /etc/my.cnf.d/*commprof*; mv /run/site.cnf /etc/my.cnf.d")
		c.restartDatabase()
	})
	c.restartDatabase()

	// From another host, it sends no password.
	c.says(c.on("node1", "commprof", "--config", "/run/other/commprof.toml", "setup"), 1, "Move /run/other/database.key to its host")
	if left := c.onNode("node1", "ls /run/other"); left != "database.key\ndatabase.pem\n" {
		c.t.Errorf("it wrote %q", left)
	}

	if first, again := c.setup(""), c.setup(""); !first.RestartDatabase || !again.RestartDatabase || len(again.Changes) > 0 {
		c.t.Errorf("it did %+v, and then %+v", first, again)
	}
	rig.CheckContains(c.t, complaints(c.doctor("head")), "cannot be trusted", "restart the database")
	c.restartDatabase()
	c.checkServes()
	if again := c.setup(""); again.RestartDatabase || len(again.Changes) > 0 {
		c.t.Errorf("after the restart it did %+v", again)
	}
	c.says(c.on("node1", "commprof", "--config", "/run/other/commprof.toml", "setup"), 1, "nothing vouches for the database")
	c.onNode("head", "rm /etc/commprof/database.pem; cp /etc/my.cnf.d/site.pem /etc/my.cnf.d/commprof.pem")
	c.says(c.run("sh", "-c", setupCommand), 1, "does not use its certificate")
}

// traces is all that setup could change.
func (c cluster) traces() string {
	return c.onNode("head",
		`find /etc/commprof -printf '%p %u %m %C@\n' 2>&1 | sort; mariadb --no-defaults --socket=/run/mariadb.sock -e "SHOW DATABASES;
		SELECT * FROM mysql.global_priv; SELECT * FROM mysql.tables_priv;
		SELECT table_name FROM information_schema.tables WHERE table_name LIKE 'commprof%' ORDER BY 1"`)
}

func (c cluster) setup(options string) (outcome setup.Outcome) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.onNode("head", "umask 077; "+setupCommand+" --format json "+options)), &outcome); err != nil {
		c.t.Fatal(err)
	}
	return outcome
}

// checkServes starts the daemons on what setup made. The nodes share a disk, so each needs its own spool.
func (c cluster) checkServes() {
	c.onNode("head", `sed -i 's|^#spool_dir.*|spool_dir = "/run/commprof-spool"|' `+configFile)
	c.shell.Must(ctl(), "start", "server")
	c.shell.Must(ctl(), "start", "collector")
	c.awaitHealth()
	j := c.as("user1").submit(srunOpenMPI, fourRanks(flag)...)
	c.eventually("the mail arrives", func() bool { return len(j.mails()) > 0 })
	j.checkRing()
}

func setupFromNothing(c cluster) {
	c.strip()
	before := c.traces()
	planned := c.setup("--dry-run")
	if c.traces() != before {
		c.t.Error("a dry run changed something")
	}
	done := c.setup("")
	if strings.Join(planned.Changes, "\n") != strings.Join(done.Changes, "\n") || len(done.Changes) != 12 {
		c.t.Errorf("it planned %q, and did %q", planned.Changes, done.Changes)
	}
	rig.CheckContains(c.t, strings.Join(done.Settings, "\n"), `cluster = "test"`, `database.address = "head:3306"`,
		"database.nodes = 2", `server.address = "head:6830"`, `server.listen = "198.18.0.1:6830"`)
	if want := strings.TrimSpace(c.must("cat", done.PlugstackFile)); done.PlugstackLine != want {
		c.t.Errorf("the line is %q, want %q", done.PlugstackLine, want)
	}
	after := c.traces()
	rig.CheckContains(c.t, after, "/etc/commprof root 755", "commprof.toml root 644", "server.password commprof 600",
		"collector.password root 600", "server.key commprof 600", "private.key commprof 600",
		"server.pem root 644", "database.pem root 644")
	if again := c.setup(""); len(again.Changes) > 0 || c.traces() != after {
		c.t.Errorf("a second run did %q", again.Changes)
	}
	c.checkServes()

	c.onNode("head", "cp "+configFile+" /run/before.toml")
	c.setup("--mail-domain other.test")
	if changed := c.onNode("head",
		"diff /run/before.toml "+configFile+" | grep '^[<>]'"); changed != "< domain = \"cluster.test\"\n> domain = \"other.test\"\n" {
		c.t.Errorf("one flag changed %s", changed)
	}
}

func setupThroughDBA(c cluster) {
	c.strip()
	c.onNode("head", `mkdir /etc/commprof; (umask 077; printf '%s\n' "it's a \\ SERVER_PASSWORD;" >/etc/commprof/collector.password)`)
	if sql := c.setup("--print-sql --dry-run").SQL; strings.Contains(sql, "it's") || !strings.Contains(sql, "CREATE USER") {
		c.t.Errorf("a dry run printed %s", sql)
	}
	c.onNode("head", setupCommand+" --print-sql | mariadb --no-defaults --socket=/run/mariadb.sock")
	rig.CheckContains(c.t, c.must("commprof", "setup"), "Done: - bring the tables to version")
	c.checkServes()
}

func setupInSlurmsSchema(c cluster) {
	c.strip()
	c.onNode("head", `mkdir /etc/commprof; printf '[database]\nname = "slurm_acct_db" # ours\n[collector]\n#spool_dir = ""' >`+configFile)
	c.setup("")
	rig.CheckContains(c.t, c.must("cat", configFile), `name = "slurm_acct_db" # ours`)
	c.checkServes()
	denied := c.run("sh", "-c",
		`mariadb --no-defaults -h head --ssl --skip-ssl-verify-server-cert -u commprof_server -p"$(cat /etc/commprof/server.password)" `+
			`-e 'SELECT 1 FROM slurm_acct_db.user_table'`)
	rig.CheckContains(c.t, denied.Stderr, "SELECT command denied")
}

func setupRefusals(c cluster) {
	refuses := func(c cluster, command string, want ...string) {
		c.t.Helper()
		before := c.traces()
		result := c.run("sh", "-c", command)
		if rig.CheckContains(c.t, result.Stderr, want...); result.Status != 1 || c.traces() != before {
			c.t.Errorf("%s ended with %d, or changed something", command, result.Status)
		}
	}
	c.strip()
	refuses(c, "commprof setup", "nothing vouches for the database", "--db-admin")
	c.onNode("head", "install -D -m 644 /etc/my.cnf.d/site.pem /etc/commprof/database.pem")
	refuses(c, "commprof setup", "administrator root", "--db-admin", "--print-sql")
	refuses(c, setupCommand+" --allow 0.0.0.0/0", "--allow")
	refuses(c, setupCommand+" --database head:3307", "cannot reach the database at head:3307", "bind-address")
	refuses(c, setupCommand+" --smtp nowhere", `--smtp: "nowhere" must be HOST:PORT`)
	thaw := c.strike("freeze", "slurmdbd")
	rig.CheckContains(c.t, c.run("commprof", "setup").Stderr, "slurmdbd, or its database, does not answer")
	thaw()
	refuses(c, "PATH=$(dirname $(command -v commprof)) commprof setup", "Slurm's commands")
	c.onNode("head",
		`(umask 077; echo secret >/run/dba)
		mariadb --no-defaults --socket=/run/mariadb.sock -e "GRANT ALL ON *.* TO dba IDENTIFIED BY 'secret' WITH GRANT OPTION"`)
	c.must("commprof", "setup", "--db-admin", "dba", "--db-admin-password-file", "/run/dba")
	refuses(c.as("user1"), setupCommand, "as root")
	c.onNode("head", "mv /etc/commprof/private.key /run")
	refuses(c, setupCommand, "a private key is missing", "/etc/commprof/private.key", "Restore")
	c.onNode("head", "mv /run/private.key /etc/commprof; rm /etc/commprof/collector.password")
	refuses(c, setupCommand, "already has the account commprof_collector", "Copy it")
	c.onNode("head", "sed -i 's/^cluster.*/cluster = \"other\"/' "+configFile)
	refuses(c, setupCommand, `Slurm's ClusterName is "test"`)
}
