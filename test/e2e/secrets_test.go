package e2e_test

import (
	"bytes"
	"encoding/hex"
	"encoding/json"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"commprof/internal/seal"
	"commprof/profile"
	"commprof/test/rig"
)

const password = "Tr0ub4dor"

// withPassword starts ring in a folder of its own, with the password wherever people put one.
func withPassword(first string) string {
	return strings.ReplaceAll(`mkdir -p case; touch case/in.dat; export UCX_LOGIN=PW OMPI_MCA_btl_login=PW
		srun --mpi=pmix --chdir=case env KEY=PW ../ring-openmpi `+first+` in.dat /root/. --token=PW -pPW --login PW https://me:PW@host/
		srun sh -c 'true PW'`, "PW", password)
}

// checkNoPassword unpacks what is a profile, and says whether it was one.
func (c cluster) checkNoPassword(where string, content []byte) (unpacked *profile.Profile) {
	c.t.Helper()
	unpacked, err := profile.Decode(bytes.NewReader(content[max(0, bytes.Index(content, []byte("commprof profile"))):]))
	if err == nil {
		content, _ = json.Marshal(unpacked)
	}
	if bytes.Contains(content, []byte(password)) {
		c.t.Errorf("%s has the password", where)
	}
	return unpacked
}

// checkBlobs takes one in hexadecimal from each line, and returns how many were profiles with a world.
func (c cluster) checkBlobs(where, lines string) (count int) {
	c.t.Helper()
	for line := range strings.FieldsSeq(lines) {
		content, err := hex.DecodeString(line)
		rig.Check(c.t, err)
		if p := c.checkNoPassword(where, content); p != nil && len(p.Worlds) > 0 {
			count++
		}
	}
	return count
}

func (c cluster) checkTable(table string) int {
	return c.checkBlobs(table, c.sql("SELECT HEX(data) FROM "+table))
}

// unsealed takes a query for the job, the owner and the data of nodes' rows, and gives each one's profile in hexadecimal.
func (c cluster) unsealed(query string) (lines string) {
	c.t.Helper()
	keys := seal.Parse("private.key", c.onNode("head", "cat /etc/commprof/private.key"), nil)
	for row := range slices.Chunk(strings.Fields(c.sql(query)), 3) {
		sealed, err := hex.DecodeString(row[2])
		rig.Check(c.t, err)
		data, err := keys.Open(row[0]+" "+row[1]+" test", sealed)
		if rig.Check(c.t, err); bytes.Equal(data, sealed) {
			c.t.Errorf("data of job %s is not sealed", row[0])
		}
		lines += hex.EncodeToString(data) + "\n"
	}
	return lines
}

const partRows = "SELECT job_id, uid, HEX(data) FROM commprof_part JOIN commprof_part_chunk ON owner = id"

func TestSecrets(t *testing.T) {
	c := startCluster(t)
	running := c.submit(withPassword("hang"), flag, "--nodes=2", "--ntasks-per-node=1")
	c.eventually("there is a report of the running job", func() bool {
		so := c.run("commprof", "report", running.id)
		return so.Status == 0 && strings.Contains(so.Stdout, " in.dat ")
	})
	c.eventually("a snapshot is stored", func() bool {
		return c.checkBlobs("a snapshot", c.unsealed("SELECT job_id, uid, HEX(data) FROM commprof_live.commprof_snapshot")) > 0
	})

	// The parts are held up at each stage, to be looked at.
	startServer := c.without("server")
	startDatabase := c.strike("freeze", "db")
	c.must("scancel", running.id)
	c.eventually("the spool has the job's world", func() bool {
		const dump = `for f in /run/commprof-spool/*.part; do od -An -vtx1 $f | tr -d ' \n'; echo; done`
		return c.checkBlobs("the spool", c.onNode("node1", dump)) > 0
	})
	startDatabase()
	c.eventually("the database has it", func() bool { return c.checkBlobs("a part", c.unsealed(partRows)) > 1 })

	// Without its key the server lets them wait, and needs no restart once that is back.
	c.onNode("head", "mv /etc/commprof/private.key /run")
	startServer()
	c.eventually("the log names the key", func() bool {
		return c.shell.Must("sh", "-c", `cat "$0"/log/server*.log | grep 'waits: a private key is missing' || true`, c.folder) != ""
	})
	rig.CheckContains(t, complaints(c.as("root").doctor("head")), "Jobs wait", "/etc/commprof/private.key", "sealed to a private key")
	c.onNode("head", "mv /run/private.key /etc/commprof")

	on := func(user, node string) job {
		return c.as(user).submit(withPassword("0"), flag, "--ntasks=2", "--nodelist="+node)
	}
	c.as("user2").install("ring-openmpi", c.home("ring-openmpi"))
	jobs := []job{on("user1", "node1"), on("user1", "node2"), on("user2", "node1"), running}
	var hashes []string
	for _, j := range jobs {
		for kind, part := range j.mail().parts {
			c.checkNoPassword("the mail's "+kind, []byte(part))
		}
		_, shown, _ := strings.Cut(j.report().Worlds[0].Command, " in.dat ")
		if regexp.MustCompile(`<withheld-\w{8}>`).ReplaceAllString(shown, "#") != "# --token=# -p# --login # #" {
			t.Errorf("job %s shows %q", j.id, j.report().Worlds[0].Command) // only root can see /root/.
		}
		hashes = append(hashes, shown)
	}
	if hashes[0] != hashes[1] || hashes[0] == hashes[2] {
		t.Errorf("one user on two nodes, and another user: %q", hashes[:3])
	}

	if stored := c.checkTable("commprof_run_chunk"); stored != len(jobs) {
		t.Errorf("%d profiles are stored", stored)
	}
	for table := range strings.FieldsSeq(c.sql(`SHOW TABLES LIKE 'commprof%'`)) {
		c.checkNoPassword(table, []byte(c.sql("SELECT * FROM "+table)))
	}
	feed := c.onNode("head", "commprof xdmod export -o /run/feed >/dev/null; find /run/feed -type f -exec zcat -f {} +")
	rig.CheckContains(t, feed, "ring-openmpi")
	c.checkNoPassword("the feed", []byte(feed))
	logs := filepath.Join(c.folder, "log")
	c.checkNoPassword("the logs", []byte(c.shell.Must("sh", "-c", `cat "$0"/collector*.log "$0"/server*.log "$0"/slurmd-*.log`, logs)))
}
