package pattern

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/traffic"
)

func (r Result) name() string {
	switch {
	case r.TotalBytes == 0:
		return "none"
	case r.Irregular:
		return "irregular"
	case r.Terms[0].Kind == KindGrid:
		return fmt.Sprintf("%dD grid", len(r.Terms[0].Dims))
	case r.Terms[0].Kind == KindAllPairs:
		return "all pairs"
	default:
		return r.Terms[0].Kind
	}
}

func (r Result) describe() string {
	switch {
	case r.TotalBytes == 0:
		return "No point-to-point bytes went from one rank to another."
	case len(r.Terms) == 0:
		return "The traffic is irregular: no grid or other known pattern fits it."
	case r.Irregular:
		rest := "known pattern"
		if _, _, found := r.Grid(); !found {
			rest = "grid or other known pattern"
		}
		return fmt.Sprintf("The traffic is irregular: no %s fits it, and the closest match leaves %s of the bytes unexplained.", rest, traffic.Share(r.Residual))
	}
	var names []string
	share := r.Coverage
	for i, term := range r.Terms {
		if i == 0 || term.Share >= notableShare {
			names = append(names, term.Description)
		} else {
			share -= term.Share
		}
	}
	subject, verb, ending := list(names), "carries", ""
	if len(names) > 1 {
		verb = "carry"
	}
	if r.Residual-(1-r.Coverage) > regularResidual {
		ending = ", very unevenly"
	}
	return fmt.Sprintf("%s%s %s %s of the bytes%s.", strings.ToUpper(subject[:1]), subject[1:], verb, traffic.Share(share), ending)
}

func (t Term) describe(ranks int) string {
	switch t.Kind {
	case KindGrid:
		return t.describeGrid()
	case KindSweep:
		if len(t.Dims) == 1 {
			return fmt.Sprintf("a sweep from rank %d along a line of %d ranks", *t.Root, ranks)
		}
		return fmt.Sprintf("a sweep from rank %d across a grid of %s", *t.Root, t.size())
	case KindRing:
		return "a one-way ring"
	case KindShift:
		return "a shift by " + t.listLinks(func(l Link) int { return l.Offset[0] }) + " ranks"
	case KindButterfly:
		if len(t.Links) == bits.Len(uint(t.Group-1)) {
			return fmt.Sprintf("a butterfly of %d ranks", t.Group)
		}
		return "a partial butterfly (rank XOR " + t.listLinks(func(l Link) int { return l.XOR }) + ")"
	case KindTranspose:
		if t.Group > 1 {
			return fmt.Sprintf("a transpose of %s pairs of ranks", t.size())
		}
		return fmt.Sprintf("a transpose of %s ranks", t.size())
	case KindOneToMany:
		return fmt.Sprintf("a fan-out from rank %d to all others", *t.Root)
	case KindManyToOne:
		return fmt.Sprintf("a fan-in from all others to rank %d", *t.Root)
	}
	switch {
	case t.Group == ranks:
		return "an exchange between all pairs of ranks"
	case t.Stride == 1:
		return fmt.Sprintf("an exchange between all pairs in groups of %d consecutive ranks", t.Group)
	default:
		return fmt.Sprintf("an exchange between all pairs in groups of %d ranks that are %d apart", t.Group, t.Stride)
	}
}

func (t Term) describeGrid() string {
	boundary := "a partly periodic"
	switch {
	case slices.Max(t.Dims) == 2:
		boundary = "a"
	case !slices.Contains(t.Periodic, false):
		boundary = "a periodic"
	case !slices.Contains(t.Periodic, true):
		boundary = "an open"
	}
	noun := t.size() + " grid"
	if len(t.Dims) == 1 {
		noun = "1D grid of " + t.size() + " ranks"
	}
	if t.Numbering == Morton {
		noun += " in Morton order"
	}
	if t.Neighbours == 1 {
		return fmt.Sprintf("%s %s with 1 neighbour", boundary, noun)
	}
	return fmt.Sprintf("%s %s with %d neighbours", boundary, noun, t.Neighbours)
}

func (t Term) size() string {
	var sizes []string
	for _, size := range t.Dims {
		sizes = append(sizes, strconv.Itoa(size))
	}
	return strings.Join(sizes, "×")
}

func (t Term) listLinks(number func(Link) int) string {
	var numbers []string
	for _, l := range t.Links {
		numbers = append(numbers, strconv.Itoa(number(l)))
	}
	return list(numbers)
}

func list(items []string) string {
	last := len(items) - 1
	if last == 0 {
		return items[0]
	}
	return strings.Join(items[:last], ", ") + " and " + items[last]
}
