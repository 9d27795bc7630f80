package config

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/BurntSushi/toml"
)

// Load reads the named file. With no name it reads DefaultPath, which may be absent.
func Load(path string) (*Config, error) {
	c := Defaults()
	if path != "" {
		c.Path = path
	}
	data, err := os.ReadFile(c.Path)
	if path == "" && errors.Is(err, fs.ErrNotExist) {
		return c, nil
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read the configuration: %w", err)
	}
	return Parse(c.Path, string(data))
}

// Parse reads a file's text. The path is for messages.
func Parse(path, source string) (*Config, error) {
	c := Defaults()
	c.Path = path
	if err := c.parse(source); err != nil {
		return nil, err
	}
	return c, nil
}

// Check says what is wrong with a value for a key that exists.
func Check(key string, value any) error { return Defaults().settings()[key](value) }

// setter takes a key's value. Going through toml.Unmarshaler is what gets an error its line.
type setter func(value any) error

func (s setter) UnmarshalTOML(value any) error { return s(value) }

type reader struct {
	path     string
	document toml.MetaData
	settings map[string]setter
	problems []toml.ParseError
}

func (c *Config) parse(source string) error {
	if strings.HasPrefix(source, "\xff\xfe") || strings.HasPrefix(source, "\xfe\xff") {
		return fmt.Errorf("%s: the file is saved as UTF-16; save it as UTF-8", c.Path)
	}
	var top map[string]toml.Primitive
	document, err := toml.Decode(source, &top)
	r := reader{path: c.Path, document: document, settings: c.settings()}
	if err != nil {
		r.note("", err)
	} else {
		r.readTable("", top)
	}

	slices.SortStableFunc(r.problems, func(a, b toml.ParseError) int { return a.Position.Line - b.Position.Line })
	var all []error
	for _, problem := range r.problems {
		key := strings.TrimPrefix(problem.LastKey+": ", ": ")
		all = append(all, fmt.Errorf("%s:%d: %s%s", c.Path, problem.Position.Line, key, problem.Message))
	}
	return errors.Join(all...)
}

func (r *reader) readTable(prefix string, table map[string]toml.Primitive) {
	for _, name := range slices.Sorted(maps.Keys(table)) {
		key := prefix + name
		set, known := r.settings[key]
		// A table that only a dotted key implies has no type and no line of its own, so its keys are blamed.
		if !known && r.isTable(table[name]) && (len(r.keysBelow(key+".")) > 0 || r.document.Type(strings.Split(key, ".")...) == "") {
			var inner map[string]toml.Primitive
			r.note(key, r.document.PrimitiveDecode(table[name], &inner))
			r.readTable(key+".", inner)
			continue
		}
		if !known {
			set = func(any) error { return r.unknown(prefix, name) }
		}
		r.note(key, r.document.PrimitiveDecode(table[name], &set))
	}
}

func (r *reader) isTable(value toml.Primitive) bool {
	var plain any
	_ = r.document.PrimitiveDecode(value, &plain)
	_, isTable := plain.(map[string]any)
	return isTable
}

func (r *reader) note(key string, err error) {
	if err == nil {
		return
	}
	problem, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		problem.Message = err.Error()
	}
	if key != "" {
		problem.LastKey = key
	}
	r.problems = append(r.problems, problem)
}

// keysBelow lists what may stand directly under a prefix, with sections in brackets.
func (r *reader) keysBelow(prefix string) []string {
	var names []string
	for key := range r.settings {
		if rest, below := strings.CutPrefix(key, prefix); below {
			if section, _, nested := strings.Cut(rest, "."); nested {
				rest = "[" + section + "]"
			}
			names = append(names, rest)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (r *reader) unknown(prefix, name string) error {
	if _, topLevel := r.settings[name]; topLevel {
		return fmt.Errorf("unknown key; %s belongs above the first [section]", name)
	}
	if len(r.keysBelow(prefix+name+".")) > 0 {
		return fmt.Errorf("must be a section, written [%s]", name)
	}
	valid := r.keysBelow(prefix)
	if len(valid) == 0 {
		valid = r.keysBelow("")
	}
	return fmt.Errorf("unknown key; valid here: %s", strings.Join(valid, ", "))
}
