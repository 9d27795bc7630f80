package samples

import (
	"cmp"
	"slices"
)

// group is some items that have the same key, and their seconds.
type group[Key comparable] struct {
	key     Key
	stacks  []stack
	seconds float64
}

// groupBy leaves out the stacks that have no key. The heaviest group comes first, and of equal ones that which was met first.
func groupBy[Key comparable](stacks []stack, keyOf func(stack) (key Key, has bool)) []group[Key] {
	var groups []group[Key]
	index := map[Key]int{}
	for _, s := range stacks {
		key, has := keyOf(s)
		if !has {
			continue
		}
		at, isKnown := index[key]
		if !isKnown {
			at, index[key], groups = len(groups), len(groups), append(groups, group[Key]{key: key})
		}
		groups[at].stacks, groups[at].seconds = append(groups[at].stacks, s), groups[at].seconds+s.seconds
	}
	return heaviestFirst(groups, func(g group[Key]) float64 { return g.seconds })
}

// heaviest is the key of the first of groupBy's groups, if there is one.
func heaviest[Key comparable](stacks []stack, keyOf func(stack) (Key, bool)) (key Key) {
	if groups := groupBy(stacks, keyOf); len(groups) > 0 {
		return groups[0].key
	}
	return key
}

func heaviestFirst[Item any](items []Item, weight func(Item) float64) []Item {
	slices.SortStableFunc(items, func(a, b Item) int { return cmp.Compare(weight(b), weight(a)) })
	return items
}

func secondsOf(stacks []stack, counts func(stack) bool) (sum float64) {
	for _, s := range stacks {
		sum += s.secondsIf(counts(s))
	}
	return sum
}

// listOf converts the first items. The list is never nil, so that JSON has [] and not null.
func listOf[From, To any](items []From, most int, convert func(From) To) []To {
	list := make([]To, min(len(items), most))
	for i := range list {
		list[i] = convert(items[i])
	}
	return list
}

func itself[Item any](item Item) Item { return item }

func anyStack(stack) bool { return true }
