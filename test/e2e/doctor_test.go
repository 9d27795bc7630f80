package e2e_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"commprof/admin/doctor"
	"commprof/internal/check"
	"commprof/test/rig"
)

func (c cluster) doctor(host string, options ...string) (diagnosis doctor.Diagnosis) {
	c.t.Helper()
	result := c.shell.Run(slices.Concat([]string{ctl(), "exec", "-u", c.user, "-n", host, "commprof", "doctor", "--format=json"},
		options)...)
	if err := json.Unmarshal([]byte(result.Stdout), &diagnosis); err != nil || diagnosis.Healthy != (result.Status == 0) {
		c.t.Fatalf("%v: %+v", err, result)
	}
	return diagnosis
}

// complaints gives a line for each result that has a fix.
func complaints(diagnosis doctor.Diagnosis) (lines string) {
	for _, r := range diagnosis.Results {
		if r.Fix != "" {
			lines += fmt.Sprintf("%s %s %v %s %s\n", r.Status, r.Check, r.Nodes, r.Text, r.Fix)
		}
	}
	return lines
}

// hearsOf waits for one complaint that starts so, and has all the words. Nodes take a heartbeat to tell.
func (c cluster) hearsOf(host, start string, words ...string) {
	c.t.Helper()
	var heard string
	defer func() {
		if c.t.Failed() {
			c.t.Log(heard)
		}
	}()
	c.eventually("doctor says "+start, func() bool {
		heard = complaints(c.doctor(host))
		return slices.ContainsFunc(strings.Split(heard, "\n"), func(line string) bool {
			return strings.HasPrefix(line, start) && !slices.ContainsFunc(words, func(word string) bool {
				return !strings.Contains(line, word)
			})
		})
	})
}

func (c cluster) awaitHealth() {
	c.t.Helper()
	c.eventually("doctor finds nothing wrong", func() bool { return c.doctor("head").Healthy })
}

func TestDoctor(t *testing.T) {
	c := startCluster(t).as("root")
	// A mend is seen long before the next heartbeat.
	c.while("mended", "node1", "mount --bind /dev/null /etc/slurm/plugstack.conf", "umount /etc/slurm/plugstack.conf", func(c cluster) {
		c.restart("collector")
		c.hearsOf("head", "failed plugin [node1]")
	})
	c.awaitHealth()
	c.onNode("head", `sed -i 's/^\[collector\]/&\nheartbeat = "1s"/' `+configFile)
	c.restart("collector")
	c.awaitHealth()
	for name, test := range map[string]func(cluster){
		"sound": soundCluster, "configuration": brokenConfiguration, "plugin": brokenPlugin, "nodes": brokenNodes,
		"database": brokenDatabase, "services": brokenServices, "private data": hiddenJobs, "test job": brokenTestJob,
	} {
		t.Run(name, func(t *testing.T) { test(c.in(t)) })
		c.awaitHealth()
	}
}

// while holds a change for one check, and undoes it.
func (c cluster) while(name, node, change, undo string, check func(cluster)) {
	c.t.Run(name, func(t *testing.T) {
		c.in(t).changed(node, change, undo)
		check(c.in(t))
	})
}

func hearing(start string, words ...string) func(cluster) {
	return func(c cluster) { c.hearsOf("head", start, words...) }
}

func edited(path, script string) (change, undo string) {
	return fmt.Sprintf("cp -p %s /run/before; %s %[1]s", path, script), "cp -p /run/before " + path
}

func soundCluster(c cluster) {
	diagnosis := c.doctor("head", "--job", "--", "--mail-user=admin@lab.test")
	for _, link := range check.Order() {
		if !slices.ContainsFunc(diagnosis.Results, func(r check.Result) bool {
			// PAPI is up to the machine.
			return r.Check == link && (r.Status == check.OK || link == check.PAPI && r.Status == check.Warning)
		}) {
			c.t.Errorf("%s did not pass: %+v", link, diagnosis)
		}
	}
	if mails := c.rig().Mails(); len(mails) == 0 || mails[len(mails)-1].Header.Get("X-RcptTo") != "admin@lab.test" {
		c.t.Errorf("the test job's mail did not come: %v", mails)
	}
	if asUser := c.as("user1").doctor("node1", "--job"); !asUser.Healthy {
		c.t.Error(complaints(asUser))
	}
	rig.CheckContains(c.t, c.must("commprof", "doctor"), "ok collectors 2 nodes: ")
}

func brokenConfiguration(c cluster) {
	for script, want := range map[string][]string{
		"sed -i '$a [policy]\\npartition = []'":    {"policy.partition: unknown key"},
		`sed -i 's/^cluster.*/cluster = "other"/'`: {"cluster other", `cluster = "test"`},
		"chmod 600": {"chmod a+rX"},
		"chmod 666": {"chmod o-w"},
		"rm":        {"commprof setup"},
	} {
		change, undo := edited(configFile, script)
		c.while(want[0], "head", change, undo, hearing("failed configuration []", want...))
	}
	c.while("another's", "head", "chown user1 "+configFile, "chown root "+configFile,
		hearing("warning configuration [node1 node2]", "chown root"))
	for script, want := range map[string][]string{
		`sed -i '1i run_dir = "/run/other"'`: {"failed configuration [node1 node2]", "Restart commprof-collector"},
		"sed -i s/head:25/head:26/":          {"failed server", "Restart commprof-server"},
		"sed -i s/head:6830/head:6831/":      {"failed server", "6831", "server.address"},
	} {
		change, undo := edited(configFile, script)
		c.while(want[1], "head", change, undo, hearing(want[0], want[1:]...))
	}
	c.while("on one node", "node2", "echo '[' >/run/bad; mount --bind /run/bad "+configFile,
		"umount "+configFile, hearing("failed configuration [node2]", "commprof.toml:"))
}

func brokenPlugin(c cluster) {
	const plugstack = "/etc/slurm/plugstack.conf"
	lib := filepath.Join(c.folder, "install", "lib", "commprof")
	front := lib + "/spank_commprof.so"
	for script, want := range map[string][]string{
		"sed -i 's/^/#/'":                {"failed plugin []", "does not list", "optional " + front},
		"sed -i s/optional/required/":    {"warning plugin []", "required to optional"},
		"sed -i 's/$/ config=\\/other/'": {"warning plugin []", "config=" + configFile},
	} {
		change, undo := edited(plugstack, script)
		c.while(want[1], "head", change, undo, hearing(want[0], want[1:]...))
	}
	c.while("off", "head", "touch /etc/commprof/off", "rm /etc/commprof/off",
		hearing("failed plugin [node1 node2]", "remove /etc/commprof/off"))
	c.while("not listed on a node", "node2", "mount --bind /dev/null "+plugstack,
		"umount "+plugstack, hearing("failed plugin [node2]", "does not list"))
	c.while("anyone's", "head", "chmod o+w "+lib, "chmod o-w "+lib, hearing("failed plugin []", "Every user can change "+lib))
	c.while("no probe", "head", "mv "+lib+"/libcommprof.so /run", "mv /run/libcommprof.so "+lib,
		hearing("failed plugin [node1 node2]", "libcommprof.so"))
	c.while("no front", "head", "mv "+front+" /run", "mv /run/spank_commprof.so "+lib,
		hearing("failed plugin []", "commprof-slurm-RELEASE"))

	c.shell.Write("old.c", `const char plugin_name[] = "commprof", plugin_type[] = "spank"; const unsigned plugin_version = 0x150801;
		int slurm_spank_init(void) { return 0; }`)
	c.shell.Must("cc", "-shared", "-fPIC", "-o", c.home("old.so"), "old.c")
	slurmRelease := strings.Fields(c.must("sinfo", "--version"))[1][:len("22.05")]
	for host, nodes := range map[string]string{"head": "[]", "node1": "[node1]"} {
		c.while("another release on "+host, host, "mount --bind "+c.home("old.so")+" "+front, "umount -l "+front, func(c cluster) {
			c.hearsOf("head", "failed plugin "+nodes, "built for Slurm 21.08",
				"this is Slurm "+slurmRelease, "commprof-slurm-"+slurmRelease)
			c.must("srun", "-w", "node1", "true")
		})
	}
}

func brokenNodes(c cluster) {
	const paranoid = "/proc/sys/kernel/perf_event_paranoid"
	level := func(value string) string {
		return "echo " + value + " >/run/level; mount --bind /run/level " + paranoid
	}
	c.while("open run directory", "node1", "chmod 777 /run/commprof",
		"chmod 711 /run/commprof", hearing("failed run-directory [node1]", "chmod 711"))
	for options, words := range map[string]string{"ro": "is read-only", "size=1m": "is full"} {
		c.while(words, "node2", "mount -t tmpfs -o mode=755,"+options+" tmpfs /run/commprof", "umount -l /run/commprof", func(c cluster) {
			c.hearsOf("head", "failed run-directory [node2]", words)
			c.hearsOf("node2", "failed run-directory []", words)
		})
	}
	c.while("paranoid", "node1", level("3"), "umount "+paranoid, hearing("warning papi [node1]", "is 3", "sysctl"))
	c.while("no PAPI", "node2", level("2")+"; mount --bind /dev/null /etc/ld.so.cache",
		"umount /etc/ld.so.cache "+paranoid, hearing("warning papi [node2]", "no PAPI"))
	apptainer := filepath.Join(c.folder, "install", "bin", "apptainer")
	c.while("containers", "head", "cp /bin/true "+apptainer, "rm -rf /etc/apptainer "+apptainer, func(c cluster) {
		c.hearsOf("head", "warning containers [node1 node2]", "/etc/apptainer")
		c.onNode("head", "mkdir -p /etc/apptainer; echo 'user bind control = no' >/etc/apptainer/apptainer.conf")
		c.hearsOf("head", "warning containers [node1 node2]", "user bind control = yes")
	})
	// A node that wrote while setup renewed the procedures has a second heartbeat, which stays. It must not hide the later ones.
	c.sql("REPLACE INTO commprof.commprof_heartbeat SELECT * FROM commprof_live.commprof_heartbeat WHERE host = 'node1'")
	// The machine has one clock, but the database can pretend to the accounts that are not its administrator.
	for seconds, status := range map[int]string{60: "warning", 600: "failed"} {
		c.sql(fmt.Sprintf("SET GLOBAL init_connect = 'SET timestamp = UNIX_TIMESTAMP() - %d'", seconds))
		c.hearsOf("head", status+" clocks [node1 node2]", "chrony")
	}
	c.sql("SET GLOBAL init_connect = ''")
	c.restart("server")

	c.without("collector", "node2")
	c.hearsOf("head", "failed collectors [node2]", "fallen silent", "Start commprof-collector")
	for _, schema := range []string{"commprof", "commprof_live"} {
		c.sql("DELETE FROM " + schema + ".commprof_heartbeat WHERE host = 'node2'")
	}
	c.hearsOf("head", "failed collectors [node2]", "ever been heard")
	c.while("down", "head", "scontrol update NodeName=node2 State=DOWN Reason=test",
		"scontrol update NodeName=node2 State=RESUME", cluster.awaitHealth)
}

func brokenDatabase(c cluster) {
	const password = "/etc/commprof/collector.password"
	sql := func(statement string) string {
		return `mariadb --no-defaults --socket=/run/mariadb.sock commprof -e "` + statement + `"`
	}
	const mend = "commprof setup --db-socket /run/mariadb.sock" // the fix that doctor gives
	c.while("old", "head", sql("DELETE FROM commprof_schema_version ORDER BY version_id DESC LIMIT 1"),
		mend, hearing("failed database", "older", "commprof setup"))
	c.while("new", "head", sql("INSERT INTO commprof_schema_version (version_id, is_applied) VALUES (99, 1)"),
		sql("DELETE FROM commprof_schema_version WHERE version_id = 99"), hearing("failed database", "newer"))
	c.while("grant", "head", sql("REVOKE DELETE ON commprof_snapshot FROM commprof_collector@'198.18.0.0/255.255.255.0'"),
		mend, hearing("failed database", "refuses commprof_collector", "commprof setup"))
	c.while("server's grant", "head", sql("REVOKE UPDATE ON commprof.* FROM commprof_server@'198.18.0.1'"),
		mend, hearing("failed database", "refuses commprof_server"))
	const servers = "/etc/commprof/server.password"
	c.while("root's password", "head", "chown root "+servers, mend, hearing("failed database", "cannot read "+servers))
	c.while("lost password", "head", "mv "+servers+" /run", "mv /run/server.password "+servers,
		hearing("failed database", "lacks "+servers))
	change, undo := edited(password, "chmod 644")
	c.while("open password", "head", change, undo, hearing("failed database", "open to every user"))
	change, undo = edited(password, "sed -i s/^/wrong/")
	c.while("wrong password", "head", change, undo, func(c cluster) { c.hearsOf("node1", "failed database", "the same here as there") })
	c.while("no password", "node1", "cp -r /etc/commprof /run/etc; rm /run/etc/*.password; mount --bind /run/etc /etc/commprof",
		"umount /etc/commprof", func(c cluster) {
			c.hearsOf("node1", "failed database", "lacks "+password)
		})
	c.without("db")
	c.hearsOf("head", "failed database", "head:3306 does not answer", "bind-address")
	c.hearsOf("head", "failed server", "not well")
}

func brokenServices(c cluster) {
	for service, want := range map[string][]string{
		"smtp": {"failed mail", "head:25"}, "server": {"failed server", "Start commprof-server"},
		"slurmdbd": {"failed accounting", "Start slurmdbd"},
	} {
		restore := c.without(service)
		c.hearsOf("head", want[0], want[1:]...)
		restore()
	}
	thaw := c.strike("freeze", "smtp")
	c.hearsOf("head", "failed mail", "No answer came", "SMTP server hangs")
	thaw()
	change, undo := edited(configFile, `sed -i 's/^smtp.*/sendmail = "\/no\/sendmail"/'`)
	c.while("no sendmail", "head", change, undo, hearing("failed mail", "/no/sendmail", "--smtp"))
}

func hiddenJobs(c cluster) {
	c.t.Cleanup(func() { c.restart("slurmdbd") })
	change, undo := edited("/etc/slurm/slurmdbd.conf", "sed -i '$a PrivateData=jobs'")
	c.changed("head", change, undo)
	c.restart("slurmdbd")
	const fix = "sacctmgr add user commprof account=root adminlevel=operator"
	c.hearsOf("head", "failed accounting", "PrivateData", fix)
	c.says(c.run("commprof", "setup", "--db-socket", "/run/mariadb.sock"), 1, fix)
	c.onNode("head", fix+" -i")
	c.awaitHealth()
}

func brokenTestJob(c cluster) {
	fails := func(c cluster, want string, options ...string) {
		rig.CheckContains(c.t, complaints(c.doctor("head", append([]string{"--job"}, options...)...)), "failed job [] ", want)
	}
	fails(c, "Invalid partition", "--", "--partition=none")
	fails(c, "(JobHeldUser), and has been cancelled", "--wait=2s", "--", "--hold")
	const plugstack = "/etc/slurm/plugstack.conf"
	c.while("no option", "head", "mount --bind /dev/null "+plugstack, "umount "+plugstack, func(c cluster) {
		fails(c, "does not know --profile-comm")
	})
	c.while("no probe", "head", "touch /etc/commprof/off", "rm /etc/commprof/off", func(c cluster) { fails(c, "probe was not loaded") })
	for service, want := range map[string]string{"collector": "did not reach the server", "smtp": "but its mail is due"} {
		restore := c.without(service)
		fails(c, want, "--wait=20s")
		restore()
	}
	c.eventually("the held mail goes", func() bool { return !strings.Contains(complaints(c.doctor("head")), "The server holds") })
}
