package command_test

import (
	"encoding/json"
	"strings"
	"testing"

	"commprof/analysis/traffic"
	"commprof/profile"
	"commprof/test/rig"
	"commprof/test/synthetic"
)

// shellWithTraffic has job.commprof, whose worlds are a ring of 4 ranks and a shift by 4 of 9 ranks, each on 2 nodes.
func shellWithTraffic(t *testing.T) rig.Shell {
	world := func(program string, matrix traffic.Matrix) *profile.World {
		w := &profile.World{Program: program, Size: matrix.Ranks}
		for _, edge := range matrix.Edges {
			w.Ranks = append(w.Ranks, profile.Rank{
				Rank: int(edge.From), Node: []string{"old1", "old2"}[2*int(edge.From)/matrix.Ranks], Finished: true,
				Peers: []profile.Peer{{To: int(edge.To), Messages: 1, Bytes: edge.Bytes}},
			})
		}
		return w
	}
	encoded, err := (&profile.Profile{Worlds: []*profile.World{
		world("mesher", synthetic.Map(4, 1000, func(rank int) int { return (rank + 1) % 4 })),
		world("solver", synthetic.Map(9, 1000, func(rank int) int { return (rank + 4) % 9 })),
	}}).Encode()
	if err != nil {
		t.Fatal(err)
	}
	shell := rig.NewShell(t, "SLURM_JOB_NODELIST=", "SLURM_CPUS_PER_TASK=")
	shell.Write("job.commprof", string(encoded))
	shell.Write("line.csv", "from;to;bytes\r\n0;1;50\r\n1;0;50\r\n1;2;50\r\n2;1;50\r\n")
	return shell
}

func TestPatternOfProfilesAndCSV(t *testing.T) {
	shell := shellWithTraffic(t)
	rig.CheckContains(t, shell.Must(commprof("pattern", "job.commprof")...), "A shift by 4 ranks carries all of the bytes.",
		"9.00 kB", `"solver", world 2 of 2`)
	rig.CheckContains(t, shell.Must(commprof("pattern", "job.commprof", "--world", "1")...), "A one-way ring")
	rig.CheckContains(t, shell.Must("sh", "-c", `cat line.csv | "$0" pattern /dev/stdin`, rig.Commprof()), "An open 1D grid of 3 ranks")
	rig.CheckContains(t, shell.Must(commprof("pattern", "line.csv", "--ranks", "4")...), "between 4 ranks")
	rig.CheckContains(t, shell.Must(commprof("pattern", "line.csv", "--format", "json")...),
		`"irregular": false`, `"coverage": 1, "residual": 0, "terms": [ { "kind": "grid",`, `"bytes": 200, "share": 1,`,
		`"dims": [ 3 ], "periodic": [ false ], "neighbours": 2, "numbering": "row-major"`)
}

func TestPlaceWritesTheNextJobsHosts(t *testing.T) {
	shell := shellWithTraffic(t)
	rig.CheckContains(t, shell.Must(commprof("place", "job.commprof", "--world", "1")...), "The placement is good")
	rig.CheckContains(t, shell.Must(commprof("place", "job.commprof", "--world", "2")...), "from 8.00 kB to 2.00 kB",
		"commprof place job.commprof --world 2 -o hosts.$SLURM_JOB_ID && "+
			"SLURM_HOSTFILE=hosts.$SLURM_JOB_ID srun --ntasks=9 --distribution=arbitrary ./app")

	inJob := shell.With("SLURM_JOB_NODELIST=new[09-10]", "SLURM_JOB_CPUS_PER_NODE=8,10", "SLURM_CPUS_PER_TASK=2")
	rig.CheckContains(t, inJob.Must(commprof("place", "job.commprof", "-o", "my hosts")...), "SLURM_HOSTFILE='my hosts' srun --ntasks=9")
	var plan struct {
		NodeOfRank []int `json:"node_of_rank"`
	}
	if err := json.Unmarshal([]byte(shell.Must(commprof("place", "job.commprof", "--format", "json")...)), &plan); err != nil ||
		len(plan.NodeOfRank) != 9 {
		t.Fatal(plan, err)
	}
	want := ""
	for _, node := range plan.NodeOfRank {
		want += []string{"new10\n", "new09\n"}[node]
	}
	if got := shell.Must("cat", "my hosts"); got != want {
		t.Errorf("the host file has %q, want %q", got, want)
	}
}

func TestPatternAndPlaceMistakesGetTheirCause(t *testing.T) {
	shell := shellWithTraffic(t)
	shell.Write("bad.csv", "0,1,5\n1,0,many\n")
	shell.Must(commprof("run", "-o", "serial", "--", "true")...)
	for _, c := range []struct{ words, nodes, cpus, cause string }{
		{words: "pattern", cause: "give one job id"},
		{words: "pattern absent", cause: "there is no such file"},
		{words: "pattern bad.csv", cause: `bad.csv: line 2: bytes is "many"`},
		{words: "pattern serial", cause: "no MPI program was measured"},
		{words: "pattern job.commprof --world 3", cause: "there is no world 3: the profile has 2"},
		{words: "pattern job.commprof --world 0", cause: "--world counts from 1"},
		{words: "pattern line.csv --ranks 2", cause: "--ranks must be from 3"},
		{words: "pattern line.csv --format pdf", cause: "the formats are text and json"},
		{words: "place line.csv", cause: "not a commprof profile"},
		{words: "place job.commprof -o hosts", cause: "not inside a Slurm allocation"},
		{"place job.commprof -o job.commprof", "n[1-2]", "8(x2)", "would overwrite it"},
		{"place job.commprof -o hosts",
			"n[1-3]", "8(x3)", "node count was 2, and this allocation's is 3: ask for --nodes=2 --ntasks-per-node=5"},
		{"place job.commprof -o hosts", "n[1-2]", "16,3", "n2 must take 4 ranks, and this allocation has CPUs there for 3"},
		{"place job.commprof -o hosts", "n[1-2]", "8(x3)", "do not describe the same nodes"},
	} {
		got := shell.With("SLURM_JOB_NODELIST="+c.nodes, "SLURM_JOB_CPUS_PER_NODE="+c.cpus).Run(commprof(strings.Fields(c.words)...)...)
		if got.Status != 1 || got.Stdout != "" || !strings.Contains(got.Stderr, c.cause) {
			t.Errorf("%s: %+v", c.words, got)
		}
	}
	if shell.Run("test", "-e", "hosts").Status == 0 {
		t.Error("a refused command left a host file")
	}
}
