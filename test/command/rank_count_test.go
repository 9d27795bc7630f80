package command_test

import (
	"bytes"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"commprof/profile"
	"commprof/test/rig"
)

// claiming has 20 programs, each with two ranks on two nodes that claim to be of a world of some size.
func claiming(t *testing.T, size int) string {
	start := time.Unix(1e9, 0)
	p := &profile.Profile{Job: profile.Job{ID: 9, CPUs: 2, Start: start, End: start.Add(time.Minute)}}
	for i := range 20 {
		world := &profile.World{Key: fmt.Sprint(i), Size: size, Program: "app", Start: start, End: p.Job.End, Cells: []profile.Cell{{
			CellKey: profile.CellKey{Call: "MPI_Allreduce", Family: "collective", Comm: profile.Comm{ID: 1, Size: size}},
			Count:   2, Time: time.Second,
		}}}
		for rank := range 2 {
			world.Ranks = append(world.Ranks, profile.Rank{
				Rank: rank, Node: fmt.Sprint("n", rank), Finished: true, Run: time.Minute, MPI: time.Second / 2,
				Peers:    []profile.Peer{{To: size - 1, Messages: 1, Bytes: 8}},
				Timeline: profile.RankTimeline{Step: profile.FinestStep, InMPI: bytes.Repeat([]byte{10}, 500)},
			})
		}
		p.Worlds = append(p.Worlds, world)
	}
	data, err := p.Encode()
	rig.Check(t, err)
	return string(data)
}

func TestMemoryFollowsTheDataAndNotTheRankCount(t *testing.T) {
	shell := rig.NewShell(t)
	peakOf := func(ranks int, command string) (rig.Result, int) {
		shell.Write("forged.commprof", claiming(t, ranks))
		shell.Write("two.csv", "0,1,5\n1,0,5\n")
		shell.Write("far.csv", fmt.Sprintf("1,2,5\n1,%d,5\n", ranks-1))
		words := strings.Fields(strings.ReplaceAll(command, "RANKS", strconv.Itoa(ranks)))
		result := shell.Run(slices.Concat([]string{"/usr/bin/time", "-qf", "\n%M", rig.Commprof()}, words)...)
		lines := strings.Fields(result.Stderr)
		peak, err := strconv.Atoi(lines[len(lines)-1])
		rig.Check(t, err)
		return result, peak
	}
	const refusal = "only 2 of its 16,000,000 ranks were measured"
	for command, want := range map[string]string{
		"report forged.commprof --format json": `"ranks": 16000000`,
		"report forged.commprof --format html": "16,000,000",
		"report forged.commprof --format pdf":  "%PDF",
		"export forged.commprof --format csv":  "MPI_Allreduce",
		"pattern forged.commprof":              "Too few of the ranks were measured",
		"pattern two.csv --ranks RANKS":        "Too few of the ranks were measured",
		"pattern far.csv":                      "irregular",
		"place forged.commprof":                refusal,
		"predict forged.commprof":              refusal,
	} {
		_, honest := peakOf(4, command)
		result, forged := peakOf(16_000_000, command)
		if forged > 2*honest || !strings.Contains(result.Stdout+result.Stderr, want) {
			t.Errorf("%s took %d KiB against %d, and said:\n%.300s\n%s", command, forged, honest, result.Stdout, result.Stderr)
		}
	}
}
