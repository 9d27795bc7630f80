package bench_test

import (
	"fmt"
	"math/rand/v2"
	"runtime"
	"runtime/metrics"
	"slices"
	"testing"
	"time"

	"commprof/analysis/pattern"
	"commprof/analysis/placement"
	"commprof/analysis/traffic"
	"commprof/internal/stats"
	"commprof/report/view/shape"
	"commprof/test/synthetic"
)

const analysisRounds = 3

// workload is a matrix, with the ranks on each node and, for a grid, the tile that suits a node best.
type workload struct {
	name       string
	matrix     func() traffic.Matrix
	perNode    int
	dims, tile []int
}

func workloads() []workload {
	torus := func(dims []int, stencil synthetic.Stencil) traffic.Matrix {
		return synthetic.Jitter(synthetic.Grid(dims, slices.Repeat([]bool{true}, len(dims)), stencil), 0.05, 1)
	}
	grid := func(dims, tile []int) workload {
		perNode := 1
		for _, size := range tile {
			perNode *= size
		}
		return workload{fmt.Sprint("grid ", dims), func() traffic.Matrix { return torus(dims, synthetic.Box) }, perNode, dims, tile}
	}
	dense := func(sigma float64) func() traffic.Matrix {
		return func() traffic.Matrix {
			return synthetic.Jitter(synthetic.Pairs(4096, func(int, int) uint64 { return 1e6 }), sigma, 1)
		}
	}
	return []workload{
		grid([]int{16, 16, 16}, []int{4, 4, 4}),
		grid([]int{8, 8, 8, 8}, []int{2, 2, 4, 4}),
		grid([]int{25, 20, 20}, []int{5, 5, 4}),
		grid([]int{50, 50, 40}, []int{5, 5, 4}),
		grid([]int{48, 48, 44}, []int{2, 2, 1}),
		{name: "grid, shift and stray edges", perNode: 100, matrix: func() traffic.Matrix {
			shift := synthetic.Map(100_000, 1e6, func(rank int) int { return (rank + 777) % 100_000 })
			return synthetic.Sum(torus([]int{50, 50, 40}, synthetic.Box), shift, synthetic.Random(100_000, 100_000, 1e5, 1))
		}},
		{name: "shuffled grid", perNode: 100, matrix: func() traffic.Matrix {
			return synthetic.Renumber(torus([]int{50, 50, 40}, synthetic.Box), rand.New(rand.NewPCG(1, 1)).Perm(100_000))
		}},
		{name: "random", perNode: 100, matrix: func() traffic.Matrix { return synthetic.Random(10_000, 260_000, 1e6, 1) }},
		{name: "random", perNode: 100, matrix: func() traffic.Matrix { return synthetic.Random(100_000, 2_600_000, 1e6, 1) }},
		{name: "all pairs", perNode: 64, matrix: dense(0.05)},
		{name: "all pairs, very uneven", perNode: 64, matrix: dense(1.5)},
	}
}

// ordered gives the edges as a profile does.
func (w workload) ordered() traffic.Matrix {
	matrix := w.matrix()
	matrix.Edges = matrix.Rows().Edges
	return matrix
}

// cost gives the median time, and the most that the heap grew, garbage included.
func cost(work func()) string {
	heap := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	var seconds []float64
	var growth uint64
	for range analysisRounds {
		runtime.GC()
		metrics.Read(heap)
		before, done := heap[0].Value.Uint64(), make(chan float64)
		go func() {
			start := time.Now()
			work()
			done <- time.Since(start).Seconds()
		}()
		for running := true; running; {
			select {
			case took := <-done:
				seconds, running = append(seconds, took), false
			case <-time.After(5 * time.Millisecond):
			}
			metrics.Read(heap)
			growth = max(growth, max(before, heap[0].Value.Uint64())-before)
		}
	}
	return fmt.Sprintf("%.2f\t%d", stats.Quantile(seconds, 0.5), growth>>20)
}

func BenchmarkPattern(b *testing.B) {
	rows := []string{"matrix\tranks\tedges\tseconds\tMiB\tfound"}
	for _, w := range workloads() {
		matrix := w.ordered()
		var result pattern.Result
		took := cost(func() { result = pattern.Recognise(matrix) })
		rows = append(rows,
			fmt.Sprintf("%s\t%d\t%d\t%s\t%s", w.name, matrix.Ranks, len(matrix.Edges), took, shape.PatternOf(result).Description))
	}
	printTable(b, rows)
}

func BenchmarkPlacement(b *testing.B) {
	rows := []string{"matrix\tranks\ta node\tseconds\tMiB\tcrossing in blocks\tproposed\tin tiles"}
	for _, w := range workloads() {
		matrix := w.ordered()
		blocks := make([]int, matrix.Ranks)
		for rank := range blocks {
			blocks[rank] = rank / w.perNode
		}
		var plan placement.Plan
		took := cost(func() { plan = placement.Improve(matrix, blocks) })
		percent := func(bytes uint64) string { return fmt.Sprintf("%.1f%%", 100*float64(bytes)/float64(plan.TotalBytes)) }
		tiled := "-"
		if w.tile != nil {
			tiled = percent(synthetic.Crossing(matrix, synthetic.Tiles(w.dims, w.tile)))
		}
		rows = append(rows, fmt.Sprintf("%s\t%d\t%d\t%s\t%s\t%s\t%s",
			w.name, matrix.Ranks, w.perNode, took, percent(plan.CrossingBytes), percent(plan.BestCrossingBytes), tiled))
	}
	printTable(b, rows)
}
