// Package shape puts into words the pattern of a run's traffic, and how its ranks lie on the nodes.
package shape

import (
	"fmt"
	"math/bits"
	"slices"
	"strconv"
	"strings"

	"commprof/analysis/pattern"
	"commprof/internal/words"
	"commprof/report/document"
)

// Pattern is a recognised matrix with its words, as JSON has it.
type Pattern struct {
	pattern.Result
	Terms       []Term `json:"terms"`
	Description string `json:"description"`
}

// Term is a part of a pattern, with its words.
type Term struct {
	pattern.Term
	Description string `json:"description"`
}

// PatternOf words a result.
func PatternOf(result pattern.Result) Pattern {
	p := Pattern{Result: result, Terms: make([]Term, len(result.Terms))}
	for i, term := range result.Terms {
		p.Terms[i].Term = term
		p.Terms[i].Description = p.Terms[i].describe(result.Ranks)
	}
	p.Description = p.describe()
	return p
}

func (p Pattern) describe() string {
	switch {
	case p.Name == pattern.Unknown:
		return "Too few of the ranks were measured to name a pattern."
	case p.TotalBytes == 0:
		return "No point-to-point bytes went from one rank to another."
	case len(p.Terms) == 0:
		return "The traffic is irregular: no grid or other known pattern fits it."
	case p.Irregular:
		_, _, hasGrid := p.Grid()
		return fmt.Sprintf("The traffic is irregular: no %sknown pattern fits it, "+
			"and the closest match leaves %s of the bytes unexplained.", document.OnlyIf(!hasGrid, "grid or other "), share(p.Residual))
	}
	var names []string
	carried := p.Coverage
	for i, term := range p.Terms {
		if i == 0 || term.Share >= pattern.NotableShare {
			names = append(names, term.Description)
		} else {
			carried -= term.Share
		}
	}
	return fmt.Sprintf("%s %s %s of the bytes%s.", document.Capitalised(words.Listed("and", names...)),
		document.Pick(len(names), "carries", "carry"), share(carried), document.OnlyIf(p.IsUneven(), ", very unevenly"))
}

func (t Term) describe(ranks int) string {
	switch t.Kind {
	case pattern.KindGrid:
		return t.describeGrid()
	case pattern.KindSweep:
		if len(t.Dims) == 1 {
			return fmt.Sprintf("a sweep from rank %d along a line of %d ranks", *t.Root, ranks)
		}
		return fmt.Sprintf("a sweep from rank %d across a grid of %s", *t.Root, Dimensions(t.Dims))
	case pattern.KindRing:
		return "a one-way ring"
	case pattern.KindShift:
		return "a shift by " + t.listLinks(func(l pattern.Link) int { return l.Offset[0] }) + " ranks"
	case pattern.KindButterfly:
		if len(t.Links) == bits.Len(uint(t.Group-1)) {
			return fmt.Sprintf("a butterfly of %d ranks", t.Group)
		}
		return "a partial butterfly (rank XOR " + t.listLinks(func(l pattern.Link) int { return l.XOR }) + ")"
	case pattern.KindTranspose:
		if t.Group > 1 {
			return fmt.Sprintf("a transpose of %s pairs of ranks", Dimensions(t.Dims))
		}
		return fmt.Sprintf("a transpose of %s ranks", Dimensions(t.Dims))
	case pattern.KindOneToMany:
		return fmt.Sprintf("a fan-out from rank %d to all others", *t.Root)
	case pattern.KindManyToOne:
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
	noun := Dimensions(t.Dims) + " grid"
	if len(t.Dims) == 1 {
		noun = "1D grid of " + Dimensions(t.Dims) + " ranks"
	}
	if t.Numbering == pattern.Morton {
		noun += " in Morton order"
	}
	return fmt.Sprintf("%s %s with %s", boundary, noun, words.Counted(t.Neighbours, "neighbour"))
}

// Dimensions writes a grid's size.
func Dimensions(dims []int) string {
	var sizes []string
	for _, size := range dims {
		sizes = append(sizes, strconv.Itoa(size))
	}
	return strings.Join(sizes, "×")
}

func (t Term) listLinks(number func(pattern.Link) int) string {
	var numbers []string
	for _, l := range t.Links {
		numbers = append(numbers, strconv.Itoa(number(l)))
	}
	return words.Listed("and", numbers...)
}

// share words a part of the bytes, from 0 to 1. It never rounds one to none or all.
func share(part float64) string {
	switch {
	case part <= 0:
		return "none"
	case part >= 1:
		return "all"
	default:
		return strings.NewReplacer("<", "under ", ">", "over ").Replace(words.Percent(part))
	}
}
