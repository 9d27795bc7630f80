package placement_test

import (
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/placement"
	"commprof/analysis/traffic"
	"commprof/report/view/shape"
	"commprof/test/synthetic"
)

// improve also checks what must hold of any plan.
func improve(t *testing.T, matrix traffic.Matrix, present []int) placement.Plan {
	t.Helper()
	plan := placement.Improve(matrix, present)
	if plan.CrossingBytes != synthetic.Crossing(matrix, present) || plan.BestCrossingBytes != synthetic.Crossing(matrix, plan.NodeOfRank) {
		t.Errorf("the bytes are not those of the mappings: %+v", plan)
	}
	if plan.BestCrossingBytes > plan.CrossingBytes || (plan.Distribution == "") != (plan.BestCrossingBytes == plan.CrossingBytes) {
		t.Errorf("the proposal is no better: %+v", plan)
	}
	if !slices.Equal(nodeSizes(present), nodeSizes(plan.NodeOfRank)) {
		t.Errorf("the nodes held %v ranks, and would hold %v", nodeSizes(present), nodeSizes(plan.NodeOfRank))
	}
	return plan
}

func nodeSizes(nodeOfRank []int) []int {
	sizes := make([]int, slices.Max(nodeOfRank)+1)
	for _, node := range nodeOfRank {
		sizes[node]++
	}
	slices.Sort(sizes)
	return slices.DeleteFunc(sizes, func(size int) bool { return size == 0 })
}

// mapping numbers the nodes in the order of their lowest ranks.
func mapping(ranks int, node func(rank int) int) []int {
	nodeOfRank, numbers := make([]int, ranks), map[int]int{}
	for rank := range nodeOfRank {
		name := node(rank)
		if _, seen := numbers[name]; !seen {
			numbers[name] = len(numbers)
		}
		nodeOfRank[rank] = numbers[name]
	}
	return nodeOfRank
}

func blocks(ranks, perNode int) []int {
	return mapping(ranks, func(rank int) int { return rank / perNode })
}

func shift(ranks, by int) traffic.Matrix {
	return synthetic.Map(ranks, 1000, func(rank int) int { return (rank + by) % ranks })
}

func TestPlainOptionsComeFirst(t *testing.T) {
	for _, c := range []struct {
		matrix            traffic.Matrix
		present           []int
		want, description string
	}{
		{shift(32, 1), mapping(32, func(rank int) int {
			return 7 - rank%4
		}), "block", "With --distribution=block, 12% of the point-to-point bytes would cross between nodes, instead of all."},
		{shift(32, 4), blocks(32, 8), "cyclic", "none of the point-to-point bytes would cross"},
		{synthetic.Grid([]int{2, 12}, []bool{false, false}, synthetic.Faces), blocks(24, 8), "plane=4", "plane=4"},
		{shift(30, 7), blocks(30, 8), "arbitrary", "With a host file"},
		{shift(32, 1), blocks(32, 8), "", "The placement is good"},
		{shift(4, 1), blocks(4, 1), "", "The placement is good"},
		{synthetic.Pairs(24, func(int, int) uint64 { return 5 }), blocks(24, 6), "", "The placement is good"},
		{shift(8, 1), blocks(8, 8), "", "All ranks ran on one node"},
		{shift(8, 0), blocks(8, 4), "", "No point-to-point bytes"},
	} {
		if plan := improve(t, c.matrix, c.present); plan.Distribution != c.want ||
			!strings.Contains(shape.PlacementOf(plan).Description, c.description) {
			t.Errorf("want %q: %+v: %s", c.want, plan, shape.PlacementOf(plan).Description)
		}
	}
}

func TestGridsComeCloseToTheirBestTiles(t *testing.T) {
	for _, c := range []struct{ dims, tile []int }{
		{[]int{16, 16}, []int{4, 4}}, {[]int{12, 18}, []int{4, 6}}, {[]int{8, 8, 8}, []int{4, 4, 4}}, {[]int{12, 9, 12}, []int{3, 3, 4}},
	} {
		matrix := synthetic.Jitter(synthetic.Grid(c.dims, make([]bool, len(c.dims)), synthetic.Box), 0.05, 1)
		tiles := synthetic.Tiles(c.dims, c.tile)
		for _, numbered := range []traffic.Matrix{matrix, synthetic.Renumber(matrix, rand.New(rand.NewPCG(1, 1)).Perm(matrix.Ranks))} {
			plan := improve(t, numbered, blocks(matrix.Ranks, nodeSizes(tiles)[0]))
			if ratio := float64(plan.BestCrossingBytes) / float64(synthetic.Crossing(matrix, tiles)); ratio > 1.15 {
				t.Errorf("%v: %.2f times the bytes of tiles", c.dims, ratio)
			}
		}
	}
}

func TestAnyTrafficOnUnevenNodes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	improved := 0
	for seed := range uint64(100) {
		ranks, nodes := 2+random.IntN(150), 1+random.IntN(12)
		matrix := synthetic.Jitter(synthetic.Random(ranks, random.IntN(4*ranks), 1e6, seed), 2, seed)
		present := mapping(ranks, func(int) int { return random.IntN(1 + random.IntN(nodes)) })
		plan := improve(t, matrix, present)
		if slices.Reverse(matrix.Edges); !reflect.DeepEqual(plan, placement.Improve(matrix, present)) {
			t.Errorf("seed %d: the plan depends on the order of the edges", seed)
		}
		if plan.Saving() > 0.5 {
			improved++
		}
	}
	if improved < 75 {
		t.Errorf("only %d of 100 random mappings were halved", improved)
	}
}

func TestLostRanksGetNoProposal(t *testing.T) {
	plan := placement.Improve(shift(4, 1), []int{0, 1, placement.Unknown, 0})
	if _, err := plan.HostOfRank([]string{"a", "b"}, []int{4, 4}); err == nil ||
		plan.Distribution != "" || plan.TotalBytes != 2000 || plan.CrossingBytes != 1000 {
		t.Errorf("%+v: %v", plan, err)
	}
}

func TestTheRoomiestHostGetsTheFullestNode(t *testing.T) {
	plan := improve(t, shift(5, 1), []int{0, 0, 0, 1, 1})
	if got, err := plan.HostOfRank([]string{"a", "b"}, []int{2, 3}); err != nil || strings.Join(got, "") != "bbbaa" {
		t.Error(got, err)
	}
}
