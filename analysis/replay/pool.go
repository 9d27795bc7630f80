package replay

import "unsafe"

// pool reuses records, so that a replay allocates only for the most that are in use at once.
type pool[T any] struct {
	slabs [][]T
	free  []*T
}

const slabLength = 16

func (p *pool[T]) get() *T {
	if len(p.free) == 0 {
		slab := p.slab()
		for i := range slab {
			p.put(&slab[i])
		}
	}
	record := p.free[len(p.free)-1]
	p.free = p.free[:len(p.free)-1]
	return record
}

// slab gives new records to one that keeps its own list of free ones.
func (p *pool[T]) slab() []T {
	p.slabs = append(p.slabs, make([]T, slabLength))
	return p.slabs[len(p.slabs)-1]
}

func (p *pool[T]) put(record *T) { p.free = append(p.free, record) }

// all includes the free records.
func (p *pool[T]) all(yield func(*T) bool) {
	for _, slab := range p.slabs {
		for i := range slab {
			if !yield(&slab[i]) {
				return
			}
		}
	}
}

func (p *pool[T]) memory() int {
	var record T
	return len(p.slabs) * slabLength * int(unsafe.Sizeof(record)+unsafe.Sizeof(&record))
}
