package guest_test

import (
	"slices"
	"strings"
	"testing"

	"commprof/profile"
	"commprof/test/rig"
)

const flag = "--profile-comm"

func TestJobInCgroups(t *testing.T) {
	g := enter(t)
	g.build("ring.c")
	g.must("touch", "/tmp/outside")
	j := g.submit("srun sh -c 'cat /proc/self/cgroup; ls /tmp; exec ./ring'", flag, "--ntasks=2", "--mem=300M")
	report := j.report()
	rig.CheckExact(t, report, rig.RingTraffic(2))
	rig.CheckSitesIn(t, rig.OnlyWorld(t, report), "ring.c")
	if to := j.mail().Header.Get("X-RcptTo"); to != "user1@guest.test" {
		t.Errorf("the mail went to %q", to)
	}
	output := j.output()
	if rig.CheckContains(t, output, "/job_"+j.id+"/step_0/user/task_1"); strings.Contains(output, "outside") {
		t.Error("the job's /tmp is the node's")
	}
	g.eventually("the job's folder is gone", func() bool { return g.asRoot("find /run/commprof -mindepth 1 -type d") == "" })
}

func TestOutOfMemory(t *testing.T) {
	g := enter(t)
	g.build("glutton.c")
	j := g.submit("srun --kill-on-bad-exit ./glutton", flag, "--ntasks=2", "--mem=200M")
	report := j.report()
	world := rig.OnlyWorld(t, report)
	if barriers := rig.TrafficOf(world).Calls["MPI_Barrier"].Count; report.Complete || world.KilledRanks != 2 || barriers != 2 {
		t.Errorf("complete %v, %d killed, %d barriers", report.Complete, world.KilledRanks, barriers)
	}
	rig.CheckContains(t, j.output(), "oom-kill")
	rig.CheckContains(t, j.must("commprof", "report", j.id), "the job ran out of memory", "--mem")
	if state := j.must("sinfo", "--noheader", "--format=%t"); strings.Contains(state, "dr") {
		t.Errorf("the node is %s", state)
	}
}

// Soft RoCE has no counters folder, and counts packets but no bytes.
func TestSoftRoCE(t *testing.T) {
	const pingPong = "ibv_rc_pingpong --ib-dev=rxe0 --gid-idx=1 --iters=100"
	g := enter(t)
	g.build("ring.c")
	j := g.submit(pingPong+" & until "+pingPong+" localhost; do sleep 1; done; wait; srun ./ring", flag)
	report := j.report()
	if len(report.Nodes) != 1 {
		t.Fatalf("nodes: %+v", report.Nodes)
	}
	node := report.Nodes[0]
	if !slices.ContainsFunc(node.Devices, func(device profile.Device) bool {
		return device.Name == "rxe0/1" && device.Kind == "roce" && device.Counters["sent_packets"] >= 200
	}) || node.Fabric != nil {
		t.Errorf("want 200 packets on rxe0/1, and no bytes: %+v", node)
	}
	rig.CheckExplains(t, report, "rxe0/1")
}

// The collector has to copy the program within the bounds of its unit.
func TestProgramSentToPrivateTmp(t *testing.T) {
	g := enter(t)
	g.build("ring.c")
	report := g.submit("sbcast ring /tmp/sent; srun /tmp/sent; rm /tmp/sent", flag, "--ntasks=2").report()
	rig.CheckSitesIn(t, rig.OnlyWorld(t, report), "ring.c")
	g.checkUnitsWereQuiet()
}
