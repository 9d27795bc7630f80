package e2e_test

import (
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"commprof/test/rig"
	"commprof/xdmod/feed"
)

func TestExport(t *testing.T) {
	c := startCluster(t)
	c.submit("srun -n2 ./ring-openmpi", flag, "-n2", "--array=1-2")
	c.eventually("both tasks have ended", func() bool { return c.allJobs("State") == "COMPLETED\nCOMPLETED\n" })
	want := map[string]float64{}
	for key := range strings.FieldsSeq(c.allJobs("JobIDRaw,Start")) {
		id, _, _ := strings.Cut(key, "|")
		want["test|"+key] = job{c, id}.report().Worlds[0].MPISeconds
	}

	root := c.as("root")
	root.must("commprof", "xdmod", "export", "-o", "feed")
	got := map[string]float64{}
	for text := range strings.Lines(root.must("sh", "-c", "cat feed/*.jsonl")) {
		var line feed.Line
		if err := json.Unmarshal([]byte(text), &line); err != nil {
			t.Fatal(err)
		}
		got[fmt.Sprintf("%s|%d|%d", line.Resource, line.JobID, line.Start)] += line.MPISeconds
	}
	if fmt.Sprint(got) != fmt.Sprint(want) {
		t.Errorf("the feed has %v, but sacct and the reports give %v", got, want)
	}
	rig.CheckContains(t, root.must("commprof", "xdmod", "export", "-o", "feed", "--format", "json"), `"written": []`)

	refusal := c.as("user2").run("commprof", "xdmod", "export", "-o", "feed")
	rig.CheckContains(t, refusal.Stderr, "only root and the server's user")
	if _, err := os.Stat(c.as("user2").home("feed")); refusal.Status != 1 || err == nil {
		t.Errorf("an ordinary user got status %d, or a folder", refusal.Status)
	}
	c.without("db")
	rig.CheckContains(t, root.run("commprof", "xdmod", "export", "-o", "feed").Stderr, "head:3306")
}
