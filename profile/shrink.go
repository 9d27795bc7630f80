package profile

import (
	"slices"
	"unsafe"
)

// Level says how much detail a section is to drop. Each level takes in those below it, and totals always stay.
type Level int

// The levels, named after what MPI worlds drop at each.
const (
	dropUnread Level = iota // only the sections that this release cannot read, which must not cost the others their detail
	DropStacks              // and timelines and traces
	DropPeers               // and regions
	DropSites               // and sizes and communicators
)

// Budget is the bytes that a profile may take. The zero value leaves only totals.
type Budget struct {
	Bytes int64
	// Leeway is how many more bytes it takes to lose each further level. Bytes is where DropStacks begins.
	// Where many parts share one room, this makes them lose their detail by degrees.
	Leeway int64
}

// Shrink drops detail from every section, level by level, until the profile's size is within the budget or only totals are left.
// The result has gaps that say what went, and why. It is the receiver itself if nothing did.
func (p *Profile) Shrink(size func(*Profile) int64, budget Budget, why Gap) *Profile {
	kept, taken := p, size(p)
	for level := dropUnread; level <= DropSites && taken > budget.Bytes+int64(level-DropStacks)*budget.Leeway; level++ {
		if lighter := p.reduced(level, why); lighter != p {
			kept, taken = lighter, size(lighter)
		}
	}
	return kept
}

// EncodeWithin is Shrink by the size of what EncodeFigures gives, which it returns too.
func (p *Profile) EncodeWithin(budget Budget, why Gap) (kept *Profile, figures []byte, err error) {
	kept = p.Shrink(func(candidate *Profile) int64 {
		if err == nil {
			figures, err = candidate.EncodeFigures()
		}
		return int64(len(figures))
	}, budget, why)
	return kept, figures, err
}

func (p *Profile) reduced(level Level, why Gap) *Profile {
	lighter := *p
	lighter.More, lighter.Gaps = nil, slices.Clone(p.Gaps)
	for _, section := range p.sections() {
		var gaps []Gap
		if _, isUnread := section.(carried); isUnread || level > dropUnread {
			section, gaps = section.Shrink(level, why)
		}
		if section != nil {
			lighter.Add(section)
		}
		lighter.Gaps = append(lighter.Gaps, gaps...)
	}
	if len(lighter.Gaps) == len(p.Gaps) {
		return p
	}
	return &lighter
}

// Weight estimates the bytes that a profile takes in memory, without its traces.
func (p *Profile) Weight() int64 {
	weight := weigh(p.Steps) + weigh(p.Gaps)
	for _, step := range p.Steps {
		for _, word := range step.Command {
			weight += int64(len(word))
		}
	}
	for _, section := range p.sections() {
		weight += section.Weight()
	}
	return weight
}

func weigh[Item any](items []Item) int64 { return int64(len(items)) * int64(unsafe.Sizeof(items[0])) }
