package replay

import (
	"math"
	"math/bits"
)

// queue gives its items earliest first, and in their order of arrival among equals. Times are not negative.
// It is a heap of four branches that compares without jumps; container/heap would take most of a replay's time.
type queue[T any] struct {
	keys   []key
	items  []T
	pushed uint64
}

type key struct{ at, order uint64 }

const branches = 4

// before is 1 or 0.
func (k key) before(other key) int {
	_, borrow := bits.Sub64(k.order, other.order, 0)
	_, borrow = bits.Sub64(k.at, other.at, borrow)
	return int(borrow)
}

func (q *queue[T]) empty() bool    { return len(q.keys) == 0 }
func (q *queue[T]) first() float64 { return math.Float64frombits(q.keys[0].at) }

func (q *queue[T]) push(at float64, item T) {
	q.pushed++
	q.keys, q.items = append(q.keys, key{}), append(q.items, item)
	q.rise(len(q.keys)-1, key{math.Float64bits(at), q.pushed}, item)
}

// rise puts an item in a hole, or as far above it as it belongs.
func (q *queue[T]) rise(hole int, k key, item T) {
	keys, items := q.keys, q.items
	for parent := (hole - 1) / branches; hole > 0 && k.before(keys[parent]) == 1; hole, parent = parent, (parent-1)/branches {
		keys[hole], items[hole] = keys[parent], items[parent]
	}
	keys[hole], items[hole] = k, item
}

func (q *queue[T]) pop() (at float64, item T) {
	keys, items, size := q.keys, q.items, len(q.keys)-1
	at, item = q.first(), items[0]
	hole := 0
	for child := 1; child < size; child = hole*branches + 1 {
		least := child
		if child+branches <= size {
			four := keys[child : child+branches]
			left, right := four[1].before(four[0]), 2+four[3].before(four[2])
			least += left + (right-left)*four[right].before(four[left])
		} else {
			for sibling := child + 1; sibling < size; sibling++ {
				least += (sibling - least) * keys[sibling].before(keys[least])
			}
		}
		keys[hole], items[hole], hole = keys[least], items[least], least
	}
	q.rise(hole, keys[size], items[size])
	q.keys, q.items = keys[:size], items[:size]
	return at, item
}
