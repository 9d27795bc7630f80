package pattern_test

import (
	"encoding/json"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"commprof/analysis/pattern"
	"commprof/analysis/traffic"
	"commprof/report/view/shape"
	"commprof/test/synthetic"
)

// recognise also checks what must hold of any result. The tests compare its words, which are the shortest way to write it down.
func recognise(t *testing.T, matrix traffic.Matrix) shape.Pattern {
	t.Helper()
	result := pattern.Recognise(matrix)
	sum := result.Residual
	for i, term := range result.Terms {
		sum += term.Share
		if i > 0 && term.Bytes > result.Terms[i-1].Bytes {
			t.Errorf("term %d is heavier than the one before: %+v", i, result)
		}
	}
	if result.Terms == nil || result.TotalBytes > 0 &&
		(math.Abs(sum-1) > 1e-9 || result.Coverage < 1-result.Residual-1e-9 || result.Coverage > 1) {
		t.Errorf("the result does not add up: %+v", result)
	}
	return shape.PatternOf(result)
}

func terms(result shape.Pattern) string {
	var descriptions []string
	for _, term := range result.Terms {
		descriptions = append(descriptions, term.Description)
	}
	return strings.Join(descriptions, " + ")
}

func torus(stencil synthetic.Stencil, dims ...int) traffic.Matrix {
	return synthetic.Grid(dims, slices.Repeat([]bool{true}, len(dims)), stencil)
}

func box(stencil synthetic.Stencil, dims ...int) traffic.Matrix {
	return synthetic.Grid(dims, make([]bool, len(dims)), stencil)
}

func shift(ranks, by int, bytes uint64) traffic.Matrix {
	return synthetic.Map(ranks, bytes, func(rank int) int { return (rank + by + ranks) % ranks })
}

func butterfly(ranks, among int, bytes uint64) traffic.Matrix {
	return where(ranks, bytes, func(from, to int) bool { return max(from, to) < among && (from^to)&(from^to-1) == 0 })
}

func where(ranks int, bytes uint64, sends func(from, to int) bool) traffic.Matrix {
	return synthetic.Pairs(ranks, func(from, to int) uint64 {
		if sends(from, to) {
			return bytes
		}
		return 0
	})
}

func allPairs(ranks int, bytes uint64) traffic.Matrix {
	return where(ranks, bytes, func(int, int) bool { return true })
}

func fanOut(ranks, root int, bytes uint64) traffic.Matrix {
	return where(ranks, bytes, func(from, _ int) bool { return from == root })
}

func fanIn(ranks, root int, bytes uint64) traffic.Matrix {
	return synthetic.Map(ranks, bytes, func(int) int { return root })
}

func transpose(rows, columns int, bytes uint64) traffic.Matrix {
	return synthetic.Map(rows*columns, bytes, func(rank int) int { return rank%columns*rows + rank/columns })
}

func towards(direction ...int) synthetic.Stencil {
	return func(offset []int) uint64 {
		for dim, step := range offset {
			if step == -direction[dim] {
				return 0
			}
		}
		return synthetic.Faces(offset)
	}
}

// morton gives the rank of each cell of a cube, whose sides are powers of two.
func morton(dims, bitsEach int) []int {
	ranks := make([]int, 1<<(dims*bitsEach))
	for cell := range ranks {
		for bit := range dims * bitsEach {
			ranks[cell] |= cell >> bit & 1 << (bit%bitsEach*dims + bit/bitsEach)
		}
	}
	return ranks
}

// These imitate proxy applications on 64 ranks, as seen by a tool that books small rooted collectives as messages to and from rank 0.
func TestTheShapesOfKnownApplications(t *testing.T) {
	sum, faces := synthetic.Sum, synthetic.Faces
	rooted := sum(fanIn(64, 0, 900), fanOut(64, 0, 40))
	cube := box(synthetic.Box, 4, 4, 4)
	rows := where(64, 1e6, func(from, to int) bool { return slices.Contains([]int{1, 2, 4}, from^to) })
	coarseLevels := synthetic.Jitter(synthetic.Random(64, 4000, 2e4, 1), 1.5, 1)
	for application, want := range map[string]struct {
		matrix      traffic.Matrix
		name, terms string
		coverage    float64
	}{
		"miniMD": {torus(faces, 4, 4, 4), "3D grid", "a periodic 4×4×4 grid with 6 neighbours", 1},
		"LULESH": {sum(cube, rooted), "3D grid", "an open 4×4×4 grid with 26 neighbours", 0.999},
		"miniFE": {
			sum(synthetic.Renumber(cube, morton(3, 2)), rooted), "3D grid", "an open 4×4×4 grid in Morton order with 26 neighbours", 0.999,
		},
		"CloverLeaf": {sum(box(faces, 8, 8), rooted), "2D grid", "an open 8×8 grid with 4 neighbours + a fan-in from all others to rank 0",
			0.999},
		"NPB CG": {
			sum(rows, transpose(8, 8, 1e6), rooted), "butterfly", "a partial butterfly (rank XOR 1, 2 and 4) + a transpose of 8×8 ranks",
			0.999,
		},
		"AMG": {sum(synthetic.Jitter(rows, 0.3, 2), coarseLevels), "irregular", "a partial butterfly (rank XOR 1, 2 and 4)", 0.4},
	} {
		got := recognise(t, synthetic.Jitter(want.matrix, 0.05, 1))
		_, _, hasGrid := got.Grid()
		if got.Name != want.name || !strings.HasPrefix(terms(got), want.terms) || got.Coverage < want.coverage ||
			hasGrid != strings.HasSuffix(want.name, "grid") {
			t.Errorf("%s: %s, %s, coverage %v", application, got.Name, terms(got), got.Coverage)
		}
	}
}

func TestRanksCountedFromOneAreLowered(t *testing.T) {
	fromOne := synthetic.Renumber(torus(synthetic.Faces, 4, 3), []int{1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12})
	fromOne.Ranks++
	if lowered, is := pattern.Lowered(fromOne); !fromOne.LacksRankZero() || !is || recognise(t, lowered).Residual != 0 {
		t.Errorf("lowered %v: %v", is, lowered)
	}
}

// noises returns a matrix as it is, with jitter, and with random edges as well.
func noises(matrix traffic.Matrix) map[string]traffic.Matrix {
	jittered := synthetic.Jitter(matrix, 0.1, 1)
	noisy := map[string]traffic.Matrix{"clean": matrix, "jitter": jittered}
	if matrix.Ranks >= 24 {
		noisy["stray edges"] = synthetic.Sum(jittered,
			synthetic.Random(matrix.Ranks, matrix.Ranks, matrix.Rows().Bytes/uint64(50*matrix.Ranks), 2))
	}
	return noisy
}

func TestGridsOfEveryShapeAndBoundary(t *testing.T) {
	for _, dims := range [][]int{
		{5}, {97}, {2, 2}, {3, 2}, {2, 3}, {4, 2}, {3, 3}, {4, 4}, {6, 5}, {5, 6}, {2, 50}, {31, 17}, {2, 2, 2}, {3, 2, 2}, {2, 2, 3},
		{4, 2, 2}, {4, 4, 2}, {3, 3, 3}, {5, 4, 3}, {3, 4, 5}, {10, 9, 7}, {7, 3, 2, 2}, {2, 2, 3, 7}, {4, 4, 4, 4},
	} {
		for _, boundaries := range []string{"oooo", "pppp", "popo"}[:min(3, len(dims)+1)] {
			periodic, faces, cells := make([]bool, len(dims)), 0, 1
			for dim, size := range dims {
				periodic[dim] = boundaries[dim] == 'p'
				faces, cells = faces+min(2, size-1), cells*min(3, size)
			}
			for neighbours, stencil := range map[int]synthetic.Stencil{faces: synthetic.Faces, cells - 1: synthetic.Box} {
				for noise, matrix := range noises(synthetic.Grid(dims, periodic, stencil)) {
					result := recognise(t, matrix)
					if len(result.Terms) != 1 || !isGrid(result.Terms[0].Term, dims, periodic, neighbours) ||
						result.Irregular || result.Coverage < 0.95 {
						t.Errorf("%v %s with %d neighbours, %s: %s", dims, boundaries[:len(dims)], neighbours, noise, terms(result))
					}
				}
			}
		}
	}
}

func isGrid(term pattern.Term, dims []int, periodic []bool, neighbours int) bool {
	if term.Kind != pattern.KindGrid || !slices.Equal(term.Dims, dims) ||
		term.Neighbours != neighbours || term.Numbering != pattern.RowMajor {
		return false
	}
	for dim, size := range dims {
		if size > 2 && term.Periodic[dim] != periodic[dim] {
			return false
		}
	}
	return true
}

func TestPatternsAndMixtures(t *testing.T) {
	sum, faces := synthetic.Sum, synthetic.Faces
	for want, matrix := range map[string]traffic.Matrix{
		"a one-way ring":                             shift(37, -1, 1e6),
		"a shift by 7 ranks":                         shift(60, 7, 1e6),
		"a shift by -8 and 8 ranks":                  sum(shift(64, 8, 1e6), shift(64, -8, 1e6)),
		"a butterfly of 16 ranks":                    butterfly(16, 16, 1e6),
		"a butterfly of 256 ranks":                   butterfly(256, 256, 1e6),
		"a butterfly of 100 ranks":                   butterfly(100, 100, 1e6),
		"a butterfly of 32 ranks":                    butterfly(45, 32, 1e6),
		"a transpose of 7×7 ranks":                   transpose(7, 7, 1e6),
		"a transpose of 6×10 ranks":                  transpose(6, 10, 1e6),
		"a fan-out from rank 3 to all others":        fanOut(300, 3, 1e6),
		"a fan-in from all others to rank 0":         fanIn(5, 0, 1e6),
		"an exchange between all pairs of ranks":     allPairs(27, 1e6),
		"a sweep from rank 0 across a grid of 6×5":   box(towards(1, 1), 6, 5),
		"a sweep from rank 1 across a grid of 4×2":   box(towards(1, -1), 4, 2),
		"a sweep from rank 9 across a grid of 5×4×3": box(towards(1, -1, 1), 5, 4, 3),
		"a 2×2 grid with 2 neighbours":               torus(faces, 2, 2, 1),
		"an open 9×7 grid with 4 neighbours": box(func(offset []int) uint64 {
			return uint64(offset[0]*offset[0]*offset[1]*offset[1]) * 1e6
		}, 9, 7),
		"a periodic 1D grid of 50 ranks with 4 neighbours": sum(torus(faces, 50), shift(50, 2, 1e5), shift(50, -2, 1e5)),

		"a one-way ring + a shift by 7 ranks":                      sum(shift(60, 1, 3e6), shift(60, 7, 1e6)),
		"an open 6×5 grid with 4 neighbours + a one-way ring":      sum(box(faces, 6, 5), shift(30, 1, 5e5)),
		"a one-way ring + a periodic 12×10 grid with 4 neighbours": sum(torus(faces, 12, 10), shift(120, 1, 2e7)),
		"a periodic 4×4×4 grid with 6 neighbours + a butterfly of 64 ranks": sum(torus(faces, 4, 4, 4),
			butterfly(64, 64, 4e5)),
		"an open 10×10 grid with 8 neighbours + a transpose of 10×10 ranks": sum(box(synthetic.Box, 10, 10),
			transpose(10, 10, 2e6)),
		"a periodic 4×4×3 grid with 6 neighbours + an exchange between all pairs of ranks": sum(torus(faces, 4, 4, 3), allPairs(48, 1e5)),
		"an exchange between all pairs of ranks + an open 15×14 grid with 4 neighbours":    sum(box(faces, 15, 14), allPairs(210, 1e5)),
		"a periodic 5×4×3 grid with 6 neighbours + a fan-out from rank 0 to all others + a fan-in from all others to rank 7": sum(
			torus(faces, 5, 4, 3), fanOut(60, 0, 2e6), fanIn(60, 7, 1e6)),
		"an exchange between all pairs in groups of 10 consecutive ranks + an " +
			"exchange between all pairs in groups of 6 ranks that are 10 apart": where(
			60, 1e6, func(from, to int) bool { return from/10 == to/10 || from%10 == to%10 }),
	} {
		for noise, matrix := range noises(matrix) {
			if got := recognise(t, matrix); terms(got) != want || got.Irregular || noise == "clean" && got.Residual != 0 {
				t.Errorf("%s, %s:\ngot %s, with a residual of %v", want, noise, terms(got), got.Residual)
			}
		}
	}
}

func TestOverlappingTermsGetTheirOwnWeights(t *testing.T) {
	result := recognise(t, synthetic.Sum(box(synthetic.Faces, 6, 5), shift(30, 1, 5e5), allPairs(30, 1000)))
	var got []string
	for _, term := range result.Terms {
		got = append(got, fmt.Sprint(term.Kind, term.Links))
	}
	want := []string{
		"grid[{[-1 0] 0 1000000} {[0 -1] 0 1200000} {[0 1] 0 1200000} {[1 0] 0 1000000}]", "ring[{[1] 0 500000}]", "all-pairs[{[] 0 1000}]",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
}

func TestRandomTrafficIsIrregular(t *testing.T) {
	for _, ranks := range []int{8, 12, 16, 36, 64, 200} {
		for seed := range uint64(4) {
			for name, matrix := range map[string]traffic.Matrix{
				"sparse":           synthetic.Random(ranks, 3*ranks, 1e6, seed),
				"half full":        synthetic.Random(ranks, ranks*ranks*2/3, 1e6, seed),
				"dense and uneven": synthetic.Jitter(allPairs(ranks, 1e6), 1.5, seed),
				"shuffled grid":    synthetic.Renumber(torus(synthetic.Faces, ranks, 4), rand.New(rand.NewPCG(seed, 0)).Perm(4*ranks)),
			} {
				if got := recognise(t, matrix); !got.Irregular || got.Name != "irregular" || got.Coverage > 0.3 {
					t.Errorf("%s, %d ranks, seed %d: %s covers %v", name, ranks, seed, terms(got), got.Coverage)
				}
			}
		}
	}
}

func TestSmallAndEmptyWorlds(t *testing.T) {
	const nothing = "No point-to-point bytes went from one rank to another."
	for _, c := range []struct {
		matrix            traffic.Matrix
		name, description string
	}{
		{traffic.Matrix{}, "none", nothing},
		{torus(synthetic.Faces, 1), "none", nothing},
		{shift(8, 1, 0), "none", nothing},
		{traffic.Matrix{Ranks: 1 << 20, Edges: []traffic.Edge{{To: 9, Bytes: 1}}}, "irregular",
			"The traffic is irregular: no grid or other known pattern fits it."},
		{shift(2, 1, 100), "1D grid", "A 1D grid of 2 ranks with 1 neighbour carries all of the bytes."},
		{synthetic.Sum(shift(2, 1, 100), fanIn(2, 0, 900)), "1D grid", "A 1D grid of 2 ranks with 1 neighbour carries all of the bytes."},
		{fanOut(2, 0, 100), "sweep", "A sweep from rank 0 along a line of 2 ranks carries all of the bytes."},
		{shift(3, 1, 100), "ring", "A one-way ring carries all of the bytes."},
		{box(synthetic.Faces, 3), "1D grid", "An open 1D grid of 3 ranks with 2 neighbours carries all of the bytes."},
		{torus(synthetic.Faces, 3, 1, 1), "1D grid", "A periodic 1D grid of 3 ranks with 2 neighbours carries all of the bytes."},
		{torus(synthetic.Faces, 4), "1D grid", "A periodic 1D grid of 4 ranks with 2 neighbours carries all of the bytes."},
		{allPairs(4, 100), "all pairs", "An exchange between all pairs of ranks carries all of the bytes."},
		{synthetic.Sum(shift(4, 1, 100), fanIn(4, 0, 0)), "ring", "A one-way ring carries all of the bytes."},
		{traffic.Matrix{
			Ranks: 4, Edges: []traffic.Edge{
				{From: 0, To: 1, Bytes: 1000}, {From: 1, To: 2, Bytes: 2000}, {From: 2, To: 3, Bytes: 3000}, {From: 3, To: 0, Bytes: 4000},
			},
		}, "ring", "A one-way ring carries all of the bytes."},
	} {
		if got := recognise(t, c.matrix); got.Name != c.name || got.Description != c.description {
			t.Errorf("%v: %s: %s", c.matrix, got.Name, got.Description)
		}
	}
}

func TestUnevenGridIsNamedAsSuch(t *testing.T) {
	got := recognise(t, synthetic.Jitter(torus(synthetic.Faces, 6, 5, 4), 1, 1)).Description
	if got != "A periodic 6×5×4 grid with 6 neighbours carries all of the bytes, very unevenly." {
		t.Error(got)
	}
}

func TestLostRanksDoNotHideAGrid(t *testing.T) {
	for _, c := range []struct {
		lost  int32
		known bool
	}{{10, false}, {60, true}} {
		matrix := torus(synthetic.Faces, 6, 5, 4)
		matrix.Edges = slices.DeleteFunc(matrix.Edges, func(edge traffic.Edge) bool { return edge.From < c.lost })
		if c.known {
			matrix.Unmeasured = []traffic.Span{{End: int(c.lost)}}
		}
		if got := recognise(t, matrix); terms(got) != "a periodic 6×5×4 grid with 6 neighbours" || got.Coverage != 1 {
			t.Errorf("without %d ranks: %s", c.lost, terms(got))
		}
	}
}

func TestGridLocatesRanksFromJSON(t *testing.T) {
	morton := make([]int, 128)
	for cell := range morton {
		row, column := cell/16, cell%16
		for bit := range 4 {
			morton[cell] |= column>>bit&1<<(2*bit) | row>>bit&1<<(2*bit+1)
		}
	}
	for _, rankOfCell := range [][]int{morton, slices.Sorted(slices.Values(morton))} {
		encoded, err := json.Marshal(recognise(t, synthetic.Renumber(box(synthetic.Faces, 8, 16), rankOfCell)))
		var result pattern.Result
		if err != nil || json.Unmarshal(encoded, &result) != nil {
			t.Fatal(err, string(encoded))
		}
		dims, coordinates, ok := result.Grid()
		if !ok || !slices.Equal(dims, []int{8, 16}) {
			t.Fatal(string(encoded))
		}
		for cell, rank := range rankOfCell {
			if got := coordinates(rank); !slices.Equal(got, []int{cell / 16, cell % 16}) {
				t.Fatalf("%s: rank %d is at %v", result.Terms[0].Numbering, rank, got)
			}
		}
	}
	if _, _, ok := recognise(t, shift(9, 1, 1)).Grid(); ok {
		t.Error("a ring has a grid")
	}
}

func TestOrderOfEdgesDoesNotMatter(t *testing.T) {
	matrix := noises(synthetic.Sum(torus(synthetic.Box, 12, 11, 10), shift(1320, 77, 1e6)))["stray edges"]
	first := recognise(t, matrix)
	slices.Reverse(matrix.Edges)
	if second := recognise(t, matrix); !reflect.DeepEqual(first, second) || len(first.Terms) != 2 {
		t.Errorf("%+v\n%+v", first, second)
	}
}
