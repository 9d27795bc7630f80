package guest_test

import (
	"regexp"
	"strings"
	"testing"

	"commprof/test/rig"
)

// checkUnitsWereQuiet fails if a daemon has complained since the test began, as one does of anything that its unit forbids.
func (g guest) checkUnitsWereQuiet() {
	g.t.Helper()
	const refused, died = `commprof\[.*(denied|not permitted|read-only file)`, `commprof-\S+: (Failed|Main process exited)`
	complaint := regexp.MustCompile(`(?m)^.*(` + refused + `|` + died + `).*$`)
	if found := complaint.FindAllString(g.news(), -1); found != nil {
		g.t.Errorf("the daemons were hindered:\n%s", strings.Join(found, "\n"))
	}
}

func TestDoctorPasses(t *testing.T) {
	g := enter(t).as("root")
	var last rig.Result
	// Its checks have time limits of their own, which a busy host can make them miss.
	for range 3 {
		if last = g.run("commprof", "doctor", "--job", "--wait="+patience.String()); last.Status == 0 {
			rig.CheckContains(t, last.Stdout, "the mail system took its mail")
			g.checkUnitsWereQuiet()
			return
		}
	}
	t.Errorf("%s%s", last.Stdout, last.Stderr)
}

// The server comes back under the stricter settings that the install guide offers.
func TestUnitsRestartUnderARunningJob(t *testing.T) {
	g := enter(t)
	g.build("ring.c")
	g.must("sh", "-c", "rm -f gate; mkfifo gate")
	j := g.submit("srun ./ring; cat gate; srun ./ring", flag, "--ntasks=2")
	j.waitForOutput("2 ranks add up")
	t.Cleanup(func() {
		g.asRoot("rm -r /etc/systemd/system/commprof-server.service.d; systemctl daemon-reload; systemctl restart commprof-server")
	})
	g.asRoot(`systemctl stop commprof-collector commprof-server
		install -D -m 644 -t /etc/systemd/system/commprof-server.service.d /usr/share/commprof/smtp-only.conf
		systemctl daemon-reload`)
	g.must("sh", "-c", ": >gate")
	if outcome := j.outcome(); outcome != "COMPLETED|0:0" {
		t.Errorf("without the daemons the job ended as %s", outcome)
	}
	g.asRoot("systemctl start commprof-collector commprof-server")

	report := j.report()
	if len(report.Worlds) != 2 {
		t.Fatalf("%d worlds, want 2; not measured: %+v", len(report.Worlds), report.NotMeasured)
	}
	for _, world := range report.Worlds {
		rig.CheckSitesIn(t, world, "ring.c")
		if got, want := rig.TrafficOf(world).Calls["MPI_Send"], rig.RingTraffic(2).Calls["MPI_Send"]; got != want {
			t.Errorf("MPI_Send: %+v, want %+v", got, want)
		}
	}
	g.checkUnitsWereQuiet()
}

// The collector's unit takes away most of root's rights, and all that it does from outside must work with the rest.
func TestConfinedCollectorSeesIntoJobs(t *testing.T) {
	g := enter(t)
	g.build("ring.c")
	j := g.submit("cp ring /tmp/bare; srun -n1 --exact ./ring hang & srun -n1 --exact env -u LD_PRELOAD /tmp/bare hang", flag, "--ntasks=2")
	g.eventually("the running job's report has a line of the program, and the one without the probe", func() bool {
		live := j.run("commprof", "report", j.id, "--format", "json").Stdout
		return strings.Contains(live, "ring.c") && strings.Contains(live, "probe_not_loaded")
	})
	rig.CheckContains(t, j.must("commprof", "top", j.id, "--once"), "MPI_Recv")
	g.must("scancel", j.id)
	rig.CheckExplains(t, j.report(), "bare")
	g.checkUnitsWereQuiet()
}

func TestExportUnitWritesTheFeed(t *testing.T) {
	g := enter(t)
	g.submit("true", flag).mail()
	g.asRoot("install -d -o commprof -g commprof /var/lib/commprof-xdmod; systemctl start commprof-xdmod-export")
	if files := g.asRoot("find /var/lib/commprof-xdmod -type f -size +0"); files == "" {
		t.Error("the feed is empty")
	}
	g.checkUnitsWereQuiet()
}
