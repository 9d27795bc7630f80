package e2e_test

import (
	"encoding/json"
	"path/filepath"
	"strings"

	"commprof/profile"
	"commprof/profile/saved"
	"commprof/test/rig"
)

type prediction struct {
	Measured  float64 `json:"measured_seconds"`
	Predicted float64 `json:"predicted_seconds"`
}

func (c cluster) predict(words ...string) (answer prediction) {
	c.t.Helper()
	if err := json.Unmarshal([]byte(c.must(append([]string{"commprof", "predict", "--format", "json"}, words...)...)),
		&answer); err != nil {
		c.t.Fatal(err)
	}
	return answer
}

// savedWorld checks that every rank's trace has come all the way, and was replayed on the server.
func (j job) savedWorld(end profile.TraceEnd) *profile.World {
	j.t.Helper()
	j.must("commprof", "save", j.id)
	kept, err := saved.Load(j.home(filepath.Join("commprof-"+j.id, profile.FileName)))
	if err != nil {
		j.t.Fatal(err)
	}
	world := kept.Worlds[0]
	for _, rank := range world.Ranks {
		if rank.Trace == nil || rank.Trace.Data == nil || rank.Trace.End != end {
			j.t.Fatalf("rank %d has the trace %+v; %+v", rank.Rank, rank.Trace, kept.Gaps)
		}
	}
	if len(world.Ranks) != 4 || world.Replay == nil || world.Replay.Failure != "" || world.Replay.Events == 0 {
		j.t.Fatalf("%d ranks, and the replay %+v", len(world.Ranks), world.Replay)
	}
	return world
}

func tracedJob(c cluster) {
	j := c.submit(srunOpenMPI, fourRanks(flag+"=trace")...)
	j.checkRing()
	if replayed := j.savedWorld(profile.TraceWhole).Replay; replayed.MostUseful > replayed.Ideal || replayed.Ideal > replayed.Measured {
		c.t.Errorf("the replay is %+v", replayed)
	}
	rig.CheckContains(c.t, j.mail().parts["text/plain"], "infinitely fast network")

	slow := c.predict(j.id, "--latency", "10s")
	if slow.Predicted < 100 || slow != c.predict("commprof-"+j.id, "--latency", "10s") {
		c.t.Errorf("with 10 s a message: %+v", slow)
	}
	if refused := c.as("user2").run("commprof", "predict", j.id); refused.Status == 0 ||
		!strings.Contains(refused.Stderr, "you have no profile") {
		c.t.Errorf("another user gets %+v", refused)
	}

	if timeline := c.must("commprof", "export", j.id, "--format", "perfetto"); !strings.Contains(timeline, `{"ph":"f"`) ||
		timeline != c.must("commprof", "export", "commprof-"+j.id, "--format", "perfetto") {
		c.t.Errorf("the timeline has no arrows, or is not the saved profile's: %.2000s", timeline)
	}

	c.sql("DELETE chunk FROM commprof_trace_chunk AS chunk JOIN commprof_run ON owner = id WHERE job_id = " + j.id)
	rig.CheckContains(c.t, c.must("commprof", "report", j.id), "infinitely fast network")
	rig.CheckContains(c.t, c.must("commprof", "predict", j.id, "--latency", "10s"), "not kept", "at least")
	rig.CheckContains(c.t, c.must("commprof", "export", j.id, "--format", "perfetto"), "trace is not kept")
}

func cancelledTracedJob(c cluster) {
	j := c.submit(srunOpenMPI+" hang", fourRanks(flag+"=trace")...)
	j.waitForOutput("ranks")
	c.must("scancel", j.id)
	j.report()
	if replayed := j.savedWorld(profile.TraceKilled).Replay; !replayed.Prefix {
		c.t.Errorf("the replay is %+v", replayed)
	}
}
