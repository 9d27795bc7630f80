package placement

import (
	"container/heap"
	"math"
	"slices"
)

// cut puts each vertex on side 0 or 1, and improves that by the method of Fiduccia and Mattheyses.
type cut struct {
	graph  *graph
	ranks  int // in the graph
	target int // ranks for side 0
	slack  int
	side   []uint8
	score

	first  int       // ranks on side 0
	gain   []float64 // by vertex, the bytes that moving it would take out of the cut
	place  []int32   // by vertex, in its side's queue
	queues [2]queue
}

// score is better with less imbalance, and then with fewer bytes.
type score struct {
	imbalance int // in ranks, beyond the slack
	bytes     float64
}

func (s score) better(other score) bool {
	const rounding = 1e-9
	return s.imbalance < other.imbalance || s.imbalance == other.imbalance && s.bytes < other.bytes-rounding*math.Abs(other.bytes)
}

// moved is the place of a vertex that has left its queue, and stays put for the rest of the pass.
const moved = -1

func newCut(g *graph, target int, exact bool) *cut {
	c := &cut{
		graph: g, target: target, score: score{imbalance: math.MaxInt},
		side: make([]uint8, g.size()), gain: make([]float64, g.size()), place: make([]int32, g.size()),
	}
	for _, ranks := range g.ranks {
		c.ranks += int(ranks)
	}
	if !exact {
		c.slack = int(slices.Max(g.ranks)) / 2
	}
	c.queues = [2]queue{{cut: c}, {cut: c}}
	return c
}

// refine starts from any sides, however unbalanced: one vertex grows into its side along its heaviest arcs.
func (c *cut) refine(isFirst func(vertex int) bool) {
	c.first, c.bytes = 0, 0
	for vertex := range c.side {
		if c.side[vertex] = 1; isFirst(vertex) {
			c.side[vertex] = 0
			c.first += int(c.graph.ranks[vertex])
		}
	}
	for vertex, side := range c.side {
		var towards [2]float64
		for _, a := range c.graph.from(int32(vertex)) {
			towards[c.side[a.to]] += float64(a.bytes)
		}
		c.gain[vertex] = towards[1-side] - towards[side]
		c.bytes += towards[1-side] / 2
	}
	c.rebalance()
	const mostPasses = 6
	for range mostPasses {
		if !c.pass() {
			return
		}
	}
}

func (c *cut) rebalance() { c.imbalance = max(0, c.first-c.target-c.slack, c.target-c.first-c.slack) }

// pass moves the best vertices one by one, even for the worse, and then goes back to the best point on the way.
func (c *cut) pass() (improved bool) {
	c.fillQueues()
	patience := min(200, 2+c.graph.size()/6)
	best, kept := c.score, 0
	var moves []int32
	for len(moves)-kept < patience {
		from := c.sideToLeave()
		if from.Len() == 0 {
			break
		}
		vertex := from.vertices[0]
		heap.Pop(from)
		c.move(vertex, true)
		if moves = append(moves, vertex); c.better(best) {
			best, kept = c.score, len(moves)
		}
	}
	for _, vertex := range moves[kept:] {
		c.move(vertex, false)
	}
	return kept > 0
}

func (c *cut) fillQueues() {
	for side := range c.queues {
		c.queues[side].vertices = c.queues[side].vertices[:0]
	}
	for vertex, side := range c.side {
		c.place[vertex] = int32(c.queues[side].Len())
		c.queues[side].vertices = append(c.queues[side].vertices, int32(vertex))
	}
	heap.Init(&c.queues[0])
	heap.Init(&c.queues[1])
}

func (c *cut) sideToLeave() *queue {
	first, second := &c.queues[0], &c.queues[1]
	if c.imbalance > 0 || first.Len() == 0 || second.Len() == 0 {
		if c.first > c.target {
			return first
		}
		return second
	}
	if c.gain[first.vertices[0]] > c.gain[second.vertices[0]] {
		return first
	}
	return second
}

func (c *cut) move(vertex int32, requeue bool) {
	side := 1 - c.side[vertex]
	c.side[vertex] = side
	c.first += int(c.graph.ranks[vertex]) * (1 - 2*int(side))
	c.rebalance()
	c.bytes -= c.gain[vertex]
	c.gain[vertex] = -c.gain[vertex]
	for _, a := range c.graph.from(vertex) {
		if c.side[a.to] == side {
			c.gain[a.to] -= 2 * float64(a.bytes)
		} else {
			c.gain[a.to] += 2 * float64(a.bytes)
		}
		if requeue && c.place[a.to] != moved {
			heap.Fix(&c.queues[c.side[a.to]], int(c.place[a.to]))
		}
	}
}

// queue is a heap of one side's vertices, with the greatest gain on top.
type queue struct {
	cut      *cut
	vertices []int32
}

func (q *queue) Len() int { return len(q.vertices) }

func (q *queue) Less(i, j int) bool {
	a, b := q.vertices[i], q.vertices[j]
	return q.cut.gain[a] > q.cut.gain[b] || q.cut.gain[a] == q.cut.gain[b] && a < b
}

func (q *queue) Swap(i, j int) {
	q.vertices[i], q.vertices[j] = q.vertices[j], q.vertices[i]
	q.cut.place[q.vertices[i]], q.cut.place[q.vertices[j]] = int32(i), int32(j)
}

func (q *queue) Push(any) { panic("a queue is filled all at once") }

// Pop returns nothing, which saves an allocation: the caller has read the top already.
func (q *queue) Pop() any {
	last := len(q.vertices) - 1
	q.cut.place[q.vertices[last]], q.vertices = moved, q.vertices[:last]
	return nil
}
