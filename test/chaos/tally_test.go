package chaos

import (
	"reflect"
	"slices"
	"testing"
	"time"

	"commprof/analysis/summary"
	"commprof/profile"
	"commprof/profile/reason"
	"commprof/test/rig"
)

func at(seconds int) time.Time { return time.Unix(int64(1e9+seconds), 0) }

func ringReport(ranks int) *summary.Report {
	var world summary.World
	traffic := rig.RingTraffic(ranks)
	for name, amount := range traffic.Calls {
		world.Calls = append(world.Calls, summary.Call{Name: name, Cost: summary.Cost{Count: amount.Count, BytesSent: amount.Bytes}})
	}
	for pair, amount := range traffic.Matrix {
		edge := summary.Edge{From: pair[0], To: pair[1]}
		edge.Messages, edge.Bytes = amount.Count, amount.Bytes
		world.Matrix = append(world.Matrix, edge)
	}
	return &summary.Report{Complete: true, Worlds: []summary.World{world}}
}

// The job runs from second 10 to 20, and its mail comes at 30.
func TestTallyFindsPlantedHarm(t *testing.T) {
	j := job{name: "one", ranks: 4, output: "sum\n", ends: []string{"COMPLETED 0:0"}}
	type plant func(*evidence, *run)
	during := func(target, way string, from, to int) plant {
		return func(e *evidence, _ *run) {
			e.faults = append(e.faults, fault{target: target, way: way, blocks: target == "configuration", from: at(from), to: at(to)})
		}
	}
	again := func(id string) plant {
		return func(e *evidence, _ *run) { e.mails[j.address()] = append(e.mails[j.address()], delivery{id, at(99)}) }
	}
	noMail := func(e *evidence, _ *run) { clear(e.mails) }
	notice := func(e *evidence, _ *run) { e.mails[j.address()][0].messageID = "a.notice@x" }
	noProfile := func(_ *evidence, r *run) { r.report = nil }
	wrongBytes := func(_ *evidence, r *run) { r.report.Worlds[0].Matrix[0].Bytes++ }
	loggedOn := func(nodes ...string) plant {
		return func(e *evidence, _ *run) {
			for _, node := range nodes {
				e.slurmdLogs[node] = "error: commprof: job 7 runs unprofiled: bad"
			}
		}
	}
	logged := loggedOn("node1", "node2")
	fullOn := func(node string) plant {
		return func(e *evidence, _ *run) {
			e.faults = append(e.faults, fault{target: "run_dir", way: "full", node: node, blocks: true, from: at(5), to: at(12)})
		}
	}
	lacksNode2 := func(_ *evidence, r *run) {
		world := &r.report.Worlds[0]
		world.Matrix = slices.DeleteFunc(world.Matrix, func(edge summary.Edge) bool { return edge.From >= ranksPerNode })
	}
	incomplete := func(_ *evidence, r *run) { r.report.Complete = false }
	reported := func(why reason.Reason, node string) plant {
		return func(_ *evidence, r *run) { r.report.NotMeasured = []profile.Gap{{Reason: why, Node: node}} }
	}
	controllerSays := func(line string) plant { return func(e *evidence, _ *run) { e.controllerLog += line + "\n" } }
	toOwner := func(e *evidence, _ *run) { e.mails["user1@cluster.test"] = []delivery{{"b", at(30)}} }

	for name, test := range map[string]struct {
		plants []plant
		row    string
	}{
		"nothing":           {nil, ""},
		"exit code":         {[]plant{func(_ *evidence, r *run) { r.code = "1:0" }}, jobsHarmed},
		"output":            {[]plant{func(_ *evidence, r *run) { r.output += "ERROR: ld.so\n" }}, jobsHarmed},
		"never ends":        {[]plant{func(e *evidence, _ *run) { clear(e.runs) }, noMail}, jobsHarmed},
		"drained":           {[]plant{func(e *evidence, _ *run) { e.badNodes = []string{"node1 drain"} }}, nodesDrained},
		"no profile":        {[]plant{noProfile}, profilesLost},
		"wrong bytes":       {[]plant{wrongBytes}, profilesLost},
		"wrong count":       {[]plant{func(_ *evidence, r *run) { r.report.Worlds[0].Calls[0].Count++ }}, profilesLost},
		"incomplete":        {[]plant{incomplete}, profilesLost},
		"blocked":           {[]plant{noProfile, notice, logged, during("configuration", "broken", 5, 12)}, runsBlocked},
		"wrong core-hours":  {[]plant{func(_ *evidence, r *run) { r.billed = 40 }}, profilesLost},
		"blocked, not told": {[]plant{noProfile, during("configuration", "broken", 5, 12)}, profilesLost},
		"told, not blocked": {[]plant{noProfile, logged, during("configuration", "broken", 1, 5)}, profilesLost},
		"blocked and wrong": {[]plant{wrongBytes, incomplete, logged, during("configuration", "broken", 5, 12)}, profilesLost},

		"one node blocked": {[]plant{lacksNode2, incomplete, fullOn("node2"), loggedOn("node2")}, runsBlocked},
		"told by the report": {[]plant{lacksNode2, incomplete, fullOn("node2"), reported(reason.ReadOnly, "node2")},
			runsBlocked},
		"told of another node": {[]plant{lacksNode2, incomplete, fullOn("node2"), reported(reason.ReadOnly, "node1")},
			profilesLost},
		"blocked, called complete":      {[]plant{lacksNode2, fullOn("node2"), loggedOn("node2")}, profilesLost},
		"the healthy node's ranks lost": {[]plant{lacksNode2, incomplete, fullOn("node1"), logged}, profilesLost},
		"all lost, one node blocked":    {[]plant{noProfile, fullOn("node2"), logged}, profilesLost},
		"all lost, one node told":       {[]plant{noProfile, during("configuration", "broken", 5, 12), loggedOn("node1")}, profilesLost},
		"one node blocked, no mail":     {[]plant{lacksNode2, incomplete, fullOn("node2"), loggedOn("node2"), noMail}, mailsMissing},
		"down for a while":              {[]plant{controllerSays("error: Nodes node2 not responding, setting DOWN")}, nodesDrained},
		"back in service":               {[]plant{controllerSays("node node2 returned to service")}, nodesDrained},
		"drained for a while":           {[]plant{controllerSays("drain_nodes: node node2 state set to DRAIN")}, nodesDrained},
		"a mail to the owner too":       {[]plant{toOwner}, mailsDoubled},

		"no mail":           {[]plant{noMail}, mailsMissing},
		"only a notice":     {[]plant{notice}, mailsMissing},
		"notice and report": {[]plant{notice, again("a")}, ""},
		"two notices":       {[]plant{notice, again("a"), again("b.notice@x")}, mailsDoubled},
		"another mail":      {[]plant{again("b"), during("server", "killed", 30, 35)}, mailsDoubled},
		"same mail":         {[]plant{again("a")}, mailsDoubled},
		"server killed":     {[]plant{again("a"), during("server", "killed", 30, 35)}, mailsRepeated},
		"killed later":      {[]plant{again("a"), during("server", "killed", 40, 45)}, mailsDoubled},
		"server stopped":    {[]plant{again("a"), during("server", "stopped", 30, 35)}, mailsDoubled},
		"database away":     {[]plant{again("a"), during("db", "killed", 29, 50)}, mailsDoubled},
		"both away":         {[]plant{again("a"), during("db", "hung", 29, 50), during("server", "stopped", 40, 45)}, mailsRepeated},
		"mail system dies":  {[]plant{again("a"), during("smtp", "killed", 30, 35)}, mailsRepeated},
		"it dies later":     {[]plant{again("a"), during("smtp", "killed", 40, 45)}, mailsDoubled},
	} {
		t.Run(name, func(t *testing.T) {
			runs := []run{
				{id: "7", state: "COMPLETED", code: "0:0", start: at(10), end: at(20),
					output: "sum\n", report: ringReport(4), nodes: []string{"node1", "node2"}},
			}
			seen := evidence{runs: map[string][]run{j.name: runs}, mails: map[string][]delivery{j.address(): {{"a", at(30)}}}}
			seen.slurmdLogs, seen.controllerLog = map[string]string{}, "Node node1 now responding\n"
			for _, plant := range test.plants {
				plant(&seen, &runs[0])
			}
			got := count([]job{j}, seen)
			for _, row := range append(mustBeZero(), mailsRepeated, runsBlocked) {
				if (len(got[row]) == 1) != (row == test.row || row == runsBlocked && name == "one node blocked, no mail") {
					t.Errorf("%s: %q", row, got[row])
				}
			}
			if allowed := test.row == "" || test.row == mailsRepeated || test.row == runsBlocked; got.isClean() != allowed {
				t.Errorf("clean is %v for:\n%s", !allowed, got)
			}
		})
	}
}

func TestSeedDecidesTheJobs(t *testing.T) {
	if !reflect.DeepEqual(planJobs(1, 50), planJobs(1, 50)) || reflect.DeepEqual(planJobs(1, 50), planJobs(2, 50)) {
		t.Error("the jobs do not follow from the seed")
	}
}
