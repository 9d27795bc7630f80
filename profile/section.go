package profile

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"slices"

	"commprof/profile/reason"
)

// Section is what one source of measurements adds to a profile. It is stored as its own JSON. No method changes its receiver.
type Section interface {
	// Kind names the section. Its version is raised only by a change that an older reader would misread.
	Kind() Kind
	// Merge joins the receiver with more sections of its own type, from other nodes or later in the job.
	Merge(more []Section) Section
	// Shrink drops the detail up to a level, and says in gaps what went. With nothing to drop it gives no gap.
	Shrink(level Level, why Gap) (Section, []Gap)
	// Weight estimates its bytes in memory.
	Weight() int64
	// Validate checks what merging and analysis rely on. A section that was read may be anyone's work.
	Validate() error
}

// Kind tells sections apart.
type Kind struct {
	Name    string `json:"name"`
	Version int    `json:"version"`
}

// knownSections lists the sections that this release can read.
func knownSections() []Section { return []Section{worlds{}, nodes{}, Samples{}} }

// Add gives the profile a section of a kind that it lacks. Format 1 has keys of their own for its first two.
func (p *Profile) Add(section Section) {
	switch s := section.(type) {
	case worlds:
		p.Worlds = s
	case nodes:
		p.Nodes = s
	default:
		p.More = append(p.More, s)
	}
}

// Find returns the profile's section of a type, if it has one.
func Find[S Section](p *Profile) (found S, ok bool) {
	for _, section := range p.sections() {
		if found, ok = section.(S); ok {
			break
		}
	}
	return found, ok
}

func (p *Profile) sections() (all []Section) {
	if len(p.Worlds) > 0 {
		all = append(all, worlds(p.Worlds))
	}
	if len(p.Nodes) > 0 {
		all = append(all, nodes(p.Nodes))
	}
	return append(all, p.More...)
}

// setSections replaces the profile's sections, and merges those that are alike.
func (p *Profile) setSections(all []Section) {
	// A section that is carried unread cannot join one of its kind that is not.
	type likeness struct {
		Kind
		goType reflect.Type
	}
	var order []likeness
	alike := map[likeness][]Section{}
	for _, section := range all {
		key := likeness{section.Kind(), reflect.TypeOf(section)}
		if alike[key] == nil {
			order = append(order, key)
		}
		alike[key] = append(alike[key], section)
	}
	p.Worlds, p.Nodes, p.More = nil, nil, nil
	for _, key := range order {
		p.Add(alike[key][0].Merge(alike[key][1:]))
	}
}

// Unpack reads those carried sections that are of the known ones' kinds, or of earlier versions. Decode does so for this release's.
func (p *Profile) Unpack(known ...Section) error {
	var all []Section
	changed := false
	for _, section := range p.sections() {
		packed, isPacked := section.(carried)
		at := slices.IndexFunc(known, func(s Section) bool { return s.Kind().Name == packed.Name && s.Kind().Version >= packed.Version })
		if !isPacked || at < 0 {
			all = append(all, section)
			continue
		}
		parts, err := packed.readAs(known[at])
		if err != nil {
			return fmt.Errorf("the section %q: %w", packed.Name, err)
		}
		all, changed = append(all, parts...), true
	}
	if changed {
		p.setSections(all)
	}
	return nil
}

// Sections are stored as a list, each with its kind.
type Sections []Section

// MarshalJSON writes every section in the form in which an unknown one is carried.
func (all Sections) MarshalJSON() ([]byte, error) {
	stored := make([]carried, len(all))
	for i, section := range all {
		packed, isPacked := section.(carried)
		if !isPacked {
			data, err := json.Marshal(section)
			if err != nil {
				return nil, err
			}
			packed = carried{section.Kind().Name, section.Kind().Version, []json.RawMessage{data}}
		}
		stored[i] = packed
	}
	return json.Marshal(stored)
}

// UnmarshalJSON leaves every section unread, for Unpack.
func (all *Sections) UnmarshalJSON(data []byte) error {
	var stored []carried
	err := json.Unmarshal(data, &stored)
	for _, packed := range stored {
		*all = append(*all, packed)
	}
	return err
}

// carried is a section that this release cannot read. Its parts stay side by side, for a release that can merge them.
type carried struct {
	Name    string            `json:"name"`
	Version int               `json:"version"`
	Parts   []json.RawMessage `json:"parts"`
}

func (c carried) Kind() Kind { return Kind{c.Name, c.Version} }

func (c carried) Merge(more []Section) Section {
	c.Parts = slices.Clone(c.Parts)
	for _, other := range more {
		c.Parts = append(c.Parts, other.(carried).Parts...)
	}
	return c
}

// Shrink cannot tell totals from detail, so it leaves nothing.
func (carried) Shrink(_ Level, why Gap) (Section, []Gap) { return nil, []Gap{why.About(reason.Unread)} }

// Weight is what Decode will take it for, or parts that each pass could merge into a profile that is refused.
func (c carried) Weight() int64 {
	var weighed scales
	for _, part := range c.Parts {
		_ = weighed.add(part) // its depth was checked when it was read
	}
	return int64(len(c.Name)) + int64(1+len(c.Parts))*largestItem + weighed.text + weighed.memory
}

func (c carried) Validate() error {
	if c.Name == "" || c.Version < 1 {
		return errors.New("a section has no name or no version")
	}
	return nil
}

func (c carried) readAs(like Section) (parts []Section, err error) {
	for _, data := range c.Parts {
		into := reflect.New(reflect.TypeOf(like))
		if err := json.Unmarshal(data, into.Interface()); err != nil {
			return nil, err
		}
		part := into.Elem().Interface().(Section)
		if err := part.Validate(); err != nil {
			return nil, err
		}
		parts = append(parts, part)
	}
	return parts, nil
}

// concat merges sections that are lists.
func concat[S ~[]Item, Item any](first S, more []Section) S {
	all := slices.Clone(first)
	for _, other := range more {
		all = append(all, other.(S)...)
	}
	return all
}
