// Package tomlfile binds the keys of a TOML file to variables. One reading names every mistake, with its line.
package tomlfile

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/BurntSushi/toml"
)

// Setter checks a key's value and stores it.
type Setter func(value any) error

// UnmarshalTOML is the library's only way to give a key's line: it puts that in the error.
func (s Setter) UnmarshalTOML(value any) error { return s(value) }

// Table is a section of a file. One that the file lacks is empty.
type Table struct {
	file     *file
	prefix   string // of its keys in messages
	line     int    // 0 if it is not known
	inArray  bool   // the library has only the lines of an array's last table
	values   map[string]toml.Primitive
	sections map[string]*Table // by each name that was asked for; nil for a plain key
}

type file struct {
	toml.MetaData
	tables   []*Table // the first is the top
	problems []problem
}

type problem struct {
	line int
	text string
}

// Read parses a file's text, and calls bind to ask for its keys. Any other key is a mistake. The path is for messages.
func Read(path, source string, bind func(top *Table)) error {
	top := &Table{sections: map[string]*Table{}}
	document, err := toml.Decode(source, &top.values)
	f := &file{MetaData: document, tables: []*Table{top}}
	if top.file = f; err != nil {
		f.problems = []problem{syntaxProblem(source, err)}
	} else {
		bind(top)
		for _, table := range f.tables {
			table.refuseUnknown()
		}
	}
	slices.SortStableFunc(f.problems, func(a, b problem) int { return a.line - b.line })
	var all []error
	for _, p := range f.problems {
		all = append(all, fmt.Errorf("%s: %s", strings.TrimSuffix(fmt.Sprintf("%s:%d", path, p.line), ":0"), p.text))
	}
	return errors.Join(all...)
}

func syntaxProblem(source string, err error) problem {
	syntax, ok := errors.AsType[toml.ParseError](err)
	if !ok {
		return problem{text: err.Error()}
	}
	line, lines := syntax.Position.Line, strings.Split(source, "\n")
	if line >= 1 && line <= len(lines) {
		if bare := regexp.MustCompile(`^[^#=]*=\s*([\d.]+ *\pL[\pL/]*)\s*(#|$)`).FindStringSubmatch(lines[line-1]); bare != nil {
			return problem{line, fmt.Sprintf("a value with a unit needs quotes: %q", bare[1])}
		}
	}
	return problem{line, strings.TrimPrefix(syntax.LastKey+": ", ": ") + syntax.Message}
}

// Has reports whether the file gives the key.
func (t *Table) Has(key string) bool {
	_, has := t.values[key]
	return has
}

// Given reports whether the file has the section.
func (t *Table) Given() bool { return t.values != nil }

// Fail notes a mistake under a key, which may be missing.
func (t *Table) Fail(key string, err error) {
	name := strconv.Quote(t.prefix + key) // an unknown key may hold a terminal's control codes
	t.file.problems = append(t.file.problems, problem{cmp.Or(t.lineOf(key), t.line), fmt.Sprintf("%s: %v", name[1:len(name)-1], err)})
}

// Bind calls the setter if the file gives the key. Dots in a key lead into sections.
func (t *Table) Bind(key string, set Setter) {
	if section, rest, nested := strings.Cut(key, "."); nested {
		t.Section(section).Bind(rest, set)
		return
	}
	if t.sections[key] = nil; t.Has(key) {
		if err := set(t.value(key)); err != nil {
			t.Fail(key, err)
		}
	}
}

// Section returns the table under a name.
func (t *Table) Section(name string) *Table {
	if t.sections[name] == nil {
		section := t.open(name)
		t.Bind(name, func(value any) error {
			if _, isTable := value.(map[string]any); !isTable {
				return fmt.Errorf("must be a section, written [%s%s]", t.prefix, name)
			}
			return t.file.PrimitiveDecode(t.values[name], &section.values)
		})
		t.sections[name] = section
	}
	return t.sections[name]
}

// Sections returns the tables of an array.
func (t *Table) Sections(name string) (tables []*Table) {
	var all []map[string]toml.Primitive
	t.Bind(name, func(value any) error {
		_, inline := ListOf(As[map[string]any]("a table"))(value)
		if _, headed := value.([]map[string]any); !headed && inline != nil {
			return fmt.Errorf("must be sections, each written [[%s%s]]", t.prefix, name)
		}
		return t.file.PrimitiveDecode(t.values[name], &all)
	})
	for i, values := range all {
		table := t.open(fmt.Sprintf("%s[%d]", name, i+1))
		table.values, table.inArray = values, true
		tables = append(tables, table)
	}
	return tables
}

func (t *Table) open(name string) *Table {
	table := &Table{file: t.file, prefix: t.prefix + name + ".", line: t.lineOf(name), inArray: t.inArray, sections: map[string]*Table{}}
	t.file.tables = append(t.file.tables, table)
	return table
}

func (t *Table) value(key string) (value any) {
	_ = t.file.PrimitiveDecode(t.values[key], &value) // anything fits
	return value
}

func (t *Table) lineOf(key string) int {
	if !t.Has(key) || t.inArray {
		return 0
	}
	refuse := Setter(func(any) error { return errors.ErrUnsupported })
	at, _ := errors.AsType[toml.ParseError](t.file.PrimitiveDecode(t.values[key], &refuse))
	return at.Position.Line
}

func (t *Table) refuseUnknown() {
	var valid []string
	for name, section := range t.sections {
		if section != nil {
			name = "[" + name + "]"
		}
		valid = append(valid, name)
	}
	slices.Sort(valid)
	for _, key := range slices.Sorted(maps.Keys(t.values)) {
		if _, known := t.sections[key]; known {
			continue
		}
		hint := "valid here: " + strings.Join(valid, ", ")
		if section, known := t.file.tables[0].sections[key]; known && section == nil {
			hint = key + " belongs above the first [section]"
		}
		t.refuse(key, errors.New("unknown key; "+hint))
	}
}

// refuse blames the keys of a table that only a dotted key implies, as that has no line of its own.
func (t *Table) refuse(key string, err error) {
	inner := t.open(key)
	if inner.line > 0 || t.file.PrimitiveDecode(t.values[key], &inner.values) != nil || len(inner.values) == 0 {
		t.Fail(key, err)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(inner.values)) {
		inner.refuse(name, err)
	}
}
