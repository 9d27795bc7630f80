package summary_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"commprof/analysis/summary"
	"commprof/profile"
)

func only(world *profile.World, nodes ...profile.Node) summary.World {
	return summary.Of(&profile.Profile{Worlds: []*profile.World{world}, Nodes: nodes}).Worlds[0]
}

func TestLoadBalanceWithinAndBetweenNodes(t *testing.T) {
	world := &profile.World{Size: 4}
	for rank, useful := range []time.Duration{8, 4, 3, 3} {
		world.Ranks = append(world.Ranks,
			profile.Rank{Rank: rank, Node: fmt.Sprint(rank / 2), Run: 10 * time.Second, MPI: (10 - useful) * time.Second})
	}
	got := only(world)
	if want := (summary.Efficiency{
		Parallel: 0.45, LoadBalance: 0.5625, Communication: 0.8, WithinNodes: 0.75, BetweenNodes: 0.75,
	}); got.Efficiency != want {
		t.Errorf("%+v", got.Efficiency)
	}
	if fmt.Sprint(got.WaitedFor) != "[{0 0 8 3.5}]" {
		t.Error(got.WaitedFor)
	}
}

func TestTheTreeStartsAtMainAndIsPruned(t *testing.T) {
	stack := func(call string, seconds time.Duration, functions ...string) profile.Stack {
		s := profile.Stack{Call: call, Time: seconds * time.Second}
		for line, function := range append(functions, "main") {
			s.Frames = append(s.Frames,
				profile.Site{Module: "/app", Function: function, File: "a.c", Line: 10 * (len(functions) - line + 1)})
		}
		s.Frames = append(s.Frames, profile.Site{Module: "/lib/libc.so.6"},
			profile.Site{Module: "/lib/libc.so.6"}, profile.Site{Module: "/app", Function: "_start"})
		return s
	}
	world := &profile.World{Size: 1, Ranks: []profile.Rank{{}}, Stacks: []profile.Stack{
		stack("MPI_Wait", 100, "halo", "step"), stack("MPI_Allreduce", 300, "step"), stack("MPI_Bcast", 1, "setup"),
	}}
	var describe func([]summary.TreeNode) string
	describe = func(nodes []summary.TreeNode) (text string) {
		for _, node := range nodes {
			text += fmt.Sprintf("%s@%d=%v(%s)", node.Function, node.Line, node.Seconds, describe(node.Children))
		}
		return text
	}
	if got := describe(only(world).CallTree); got != "main@0=401(step@10=400(MPI_Allreduce@20=300()halo@20=100(MPI_Wait@30=100())))" {
		t.Error(got)
	}
}

// The second node's clock is an hour ahead, and its series are twice as coarse.
func TestTimelinesLineUpAtMPIInit(t *testing.T) {
	const step = profile.FinestStep
	here, there := time.Unix(1000, 0), time.Unix(4600, 0)
	world := &profile.World{Size: 2, Ranks: []profile.Rank{
		{Rank: 0, Node: "a", Begin: here.Add(2 * step),
			Timeline: profile.RankTimeline{Step: step, InMPI: []byte{0, 250, 250, 250, 255, 255}}},
		{Rank: 1, Node: "b", Begin: there, Timeline: profile.RankTimeline{Step: 2 * step, InMPI: []byte{125, 0, 50}}},
	}}
	node := func(name string, start time.Time, step time.Duration, growth ...float32) profile.Node {
		return profile.Node{
			Name: name, Start: start, Span: step * time.Duration(len(growth)),
			Timeline: profile.NodeTimeline{Step: step, Series: map[string][]float32{"bytes": growth}},
		}
	}
	timeline := only(world, node("a", here, step, 900, 900, 1, 1, 2, 2, 3, 3), node("b", there, 4*step, 40, 80)).Timeline
	show := func(values []*float64) string {
		var shown []string
		for _, value := range values {
			if shown = append(shown, "-"); value != nil {
				shown[len(shown)-1] = fmt.Sprint(*value)
			}
		}
		return strings.Join(shown, " ")
	}
	got := fmt.Sprint(timeline.StepSeconds, ", ", show(timeline.Rows[0].InMPI),
		", ", show(timeline.InMPI), ", ", show(timeline.Counters["bytes"]))
	if want := "0.2, 0.5 1 -, 0.5 0.5 0.2, 110 120 230"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}
