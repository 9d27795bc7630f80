package e2e_test

import (
	"encoding/json"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"

	"commprof/analysis/centre"
)

// summaryOn asks by the socket on the head node, and through MUNGE on any other.
func (c cluster) summaryOn(node string, arguments ...string) (summary centre.Summary) {
	c.t.Helper()
	output := c.shell.Must(append([]string{ctl(), "exec", "-u", c.user, "-n", node, "commprof", "summary", "--format", "json"},
		arguments...)...)
	if err := json.Unmarshal([]byte(output), &summary); err != nil {
		c.t.Fatalf("%v in:\n%s", err, output)
	}
	return summary
}

// groupNames leaves out a job without MPI, whose heaviest program may be its shell.
func groupNames(summary centre.Summary) (names []string) {
	for _, group := range summary.Groups {
		if group.MPIJobs > 0 {
			names = append(names, group.Name)
		}
	}
	slices.Sort(names)
	return names
}

// configure adds to the settings of a running cluster.
func (c cluster) configure(lines string) {
	c.as("root").must("sh", "-c", `printf '%s\n' "$0" >>/etc/commprof/commprof.toml`, lines)
	c.restart("server")
}

func TestSummary(t *testing.T) {
	c := startCluster(t)
	root, other := c.as("root"), c.as("user2")
	if text := c.must("commprof", "summary"); !strings.Contains(text, "No profiled job of yours") {
		t.Errorf("an empty period gave:\n%s", text)
	}

	other.install("=ring", c.home("ring-openmpi"))
	other.shell.Must("install", "-m", "644", c.shell.Write("climate.py", "from mpi4py import MPI\nMPI.COMM_WORLD.Barrier()\n"),
		other.home("climate.py"))
	jobs := []job{
		c.submit("sleep 1; srun ./ring-openmpi", "--profile-comm", "-N2", "-n4"), c.submit("sleep 1", "--profile-comm"),
		other.submit("sleep 1; srun ./=ring", "--profile-comm", "-n2"),
		other.submit("srun /usr/bin/python3 -u -m mpi4py climate.py", "--profile-comm", "-n2"),
	}
	c.submit("sleep 2", "-n2").outcome()
	var inMPI, ranks float64
	for _, j := range jobs {
		for _, world := range j.report().Worlds {
			inMPI, ranks = inMPI+world.MPISeconds, ranks+world.RankSeconds
		}
	}
	all := root.summaryOn("head")
	if got := groupNames(all); !slices.Equal(got, []string{"=ring", "climate.py", "ring-openmpi"}) ||
		all.Total.Jobs != 4 || all.Total.MPIJobs != 3 {
		t.Fatalf("root sees %q: %+v", got, all.Total)
	}
	if math.Abs(*all.Total.MPIShare-inMPI/ranks) > 1e-9 || all.Health.NodesSeen != 2 {
		t.Errorf("the share in MPI is %v, and the reports give %v; %+v", *all.Total.MPIShare, inMPI/ranks, all.Health)
	}

	c.subtests(false, map[string]func(cluster){
		"the sample is of what Slurm billed": func(c cluster) {
			testSample(c, all)
		}, "users see their own": testOwnSummary, "views": testViews,
	})

	if sheet := root.must("commprof", "summary", "--format", "csv"); !strings.Contains(sheet, "\n'=ring,") {
		t.Errorf("a name is a formula in:\n%s", sheet)
	}
	c.sql("DELETE FROM commprof_record; DELETE FROM commprof_record_loss; " +
		"DELETE FROM commprof_record_trouble; DELETE FROM commprof_record_day")
	c.configure("[centre]\nstaff_groups = ['" + strings.TrimSpace(other.must("id", "-gn")) + "']")
	c.eventually("staff see the records of earlier jobs", func() bool { return other.summaryOn("node1").Total.Jobs == 4 })
	c.configure("applications = { Rings = ['*ring*'] }")
	root.must("commprof", "db", "rebuild")
	if got := groupNames(root.summaryOn("head")); !slices.Equal(got, []string{"Rings", "climate.py"}) {
		t.Errorf("after a rebuild, the applications are %q", got)
	}

	c.without("db")
	if result := c.run("commprof", "summary"); result.Status == 0 || !strings.Contains(result.Stderr, "cannot reach its database") {
		t.Errorf("without a database: %+v", result)
	}
}

func testSample(c cluster, all centre.Summary) {
	var billed float64
	for field := range strings.FieldsSeq(c.as("root").must("sacct", "-anPX", "-S", "now-1hour", "-o", "CPUTimeRAW")) {
		seconds, _ := strconv.ParseFloat(field, 64)
		billed += seconds
	}
	if all.AllCoreHours == nil || math.Abs(*all.AllCoreHours*3600-billed) > 1e-6 || *all.ProfiledShare >= 1 {
		c.t.Errorf("Slurm billed %v core-seconds: %+v", billed, all)
	}
}

func testOwnSummary(c cluster) {
	for _, user := range []string{"user1", "user2"} {
		for _, node := range []string{"head", "node1"} {
			own := c.as(user).summaryOn(node, "--by", "user")
			if !slices.Equal(groupNames(own), []string{user}) || own.Total.Jobs != 2 ||
				own.AllJobs || own.Health != nil || own.AllCoreHours != nil {
				c.t.Errorf("%s on %s sees %+v", user, node, own)
			}
		}
	}
	if text := c.must("commprof", "summary", "--top", "0"); strings.Contains(text, "climate") || strings.Contains(text, "node1") {
		c.t.Errorf("user1 learns of others:\n%s", text)
	}
}

func testViews(c cluster) {
	read := func(statement string) (string, bool) {
		result := c.run("mariadb", "--no-defaults", "-h", "head", "--ssl", "--skip-ssl-verify-server-cert",
			"-u", "commprof_reader", "-pview", "-N", "commprof", "-e", statement)
		return strings.TrimSpace(result.Stdout), result.Status == 0
	}
	c.sql("CREATE USER commprof_reader@'198.18.0.1' IDENTIFIED BY 'view' REQUIRE SSL")
	for _, view := range []string{"jobs", "losses", "node_troubles", "days"} {
		c.sql("GRANT SELECT ON commprof_" + view + " TO commprof_reader@'198.18.0.1'")
	}
	if got, _ := read("SELECT COUNT(*), SUM(has_mpi), COUNT(bytes_sent) FROM commprof_jobs"); got != "4\t3\t3" {
		c.t.Errorf("the view of jobs gave %q", got)
	}
	if got, _ := read(`SELECT COUNT(*) FROM commprof_jobs WHERE is_sampled AND ABS(compute_core_seconds + mpi_wait_core_seconds
		+ mpi_transfer_core_seconds + mpi_startup_core_seconds + thread_wait_core_seconds + io_core_seconds + asleep_core_seconds
		+ queued_core_seconds + unused_core_seconds + unknown_core_seconds - core_seconds) < 1e-6`); got != "4" {
		c.t.Errorf("%s jobs were sampled, and have buckets that make up their core time", got)
	}
	for statement, want := range map[string]bool{
		"SELECT * FROM commprof_losses": true, "SELECT * FROM commprof_node_troubles": true, "SELECT * FROM commprof_days": true,
		"SELECT * FROM commprof_run": false, "DELETE FROM commprof_jobs": false,
	} {
		if _, allowed := read(statement); allowed != want {
			c.t.Errorf("%s: allowed is %v", statement, allowed)
		}
	}
}
