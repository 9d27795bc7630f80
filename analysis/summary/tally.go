package summary

import (
	"cmp"
	"slices"
)

// tally sums items under keys, and keeps the order in which the keys first came.
type tally[Key comparable, Item any] struct {
	index map[Key]int
	items []Item
}

// at returns the item for a key, which starts as `fresh`. The pointer holds until the next call.
func (t *tally[Key, Item]) at(key Key, fresh Item) *Item {
	at, found := t.index[key]
	if !found {
		if t.index == nil {
			t.index = map[Key]int{}
		}
		at, t.index[key], t.items = len(t.items), len(t.items), append(t.items, fresh)
	}
	return &t.items[at]
}

// descending never returns nil, so that JSON gets a list.
func (t *tally[Key, Item]) descending(weight func(Item) float64) []Item {
	items := append([]Item{}, t.items...)
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(weight(b), weight(a)) })
	return items
}
