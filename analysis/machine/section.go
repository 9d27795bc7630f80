package machine

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
)

// section is a table of a file. It notes each problem under its key, so that one reading names them all.
type section struct {
	path     string // ends in a dot, unless it is empty
	values   map[string]any
	asked    []string
	problems *[]error
}

func (s *section) fail(key string, err error) {
	*s.problems = append(*s.problems, fmt.Errorf("%s%s: %w", s.path, key, err))
}

func (s *section) has(key string) bool { return s.values[key] != nil }

// read sets the target if the key is there.
func read[T any](s *section, key string, target *T, parse func(any) (T, error)) {
	s.asked = append(s.asked, key)
	if !s.has(key) {
		return
	}
	if value, err := parse(s.values[key]); err != nil {
		s.fail(key, err)
	} else {
		*target = value
	}
}

// within reads the table under a key, if there is one.
func (s *section) within(key string, use func(*section)) {
	var values map[string]any
	read(s, key, &values, func(value any) (map[string]any, error) {
		if table, ok := value.(map[string]any); ok {
			return table, nil
		}
		return nil, fmt.Errorf("must be a section, written [%s%s]", s.path, key)
	})
	if values != nil {
		s.enter(key+".", values, use)
	}
}

// each reads the tables of an array.
func (s *section) each(key string, use func(*section)) {
	var tables []map[string]any
	read(s, key, &tables, func(value any) ([]map[string]any, error) {
		if tables, ok := value.([]map[string]any); ok {
			return tables, nil
		}
		tables, err := listOf(as[map[string]any]("a table"))(value)
		if err != nil {
			err = fmt.Errorf("must be sections, each written [[%s%s]]", s.path, key)
		}
		return tables, err
	})
	for i, values := range tables {
		s.enter(fmt.Sprintf("%s[%d].", key, i+1), values, use)
	}
}

func (s *section) enter(name string, values map[string]any, use func(*section)) {
	inner := &section{path: s.path + name, values: values, problems: s.problems}
	use(inner)
	for _, key := range slices.Sorted(maps.Keys(values)) {
		if !slices.Contains(inner.asked, key) {
			inner.fail(strings.Trim(strconv.Quote(key), `"`), errors.New("unknown key; valid here: "+strings.Join(inner.asked, ", ")))
		}
	}
}

func as[T any](what string) func(any) (T, error) {
	return func(value any) (T, error) {
		typed, ok := value.(T)
		if !ok {
			return typed, fmt.Errorf("must be %s, not %s", what, shown(value))
		}
		return typed, nil
	}
}

func shown(value any) string {
	switch value := value.(type) {
	case string:
		return strconv.Quote(value)
	case []any, []map[string]any:
		return "a list"
	case map[string]any:
		return "a table"
	}
	return fmt.Sprint(value)
}

func listOf[T any](parse func(any) (T, error)) func(any) ([]T, error) {
	return func(value any) ([]T, error) {
		items, err := as[[]any]("a list in [brackets]")(value)
		list := make([]T, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			list[i], err = parse(items[i])
		}
		return list, err
	}
}

// withUnit also hands a bare number to the parser, which knows whether that needs a unit.
func withUnit[T any](parse func(string) (T, error)) func(any) (T, error) {
	return func(value any) (T, error) {
		if text, ok := value.(string); ok {
			return parse(text)
		}
		return parse(shown(value))
	}
}

func wholeFrom(least, most int64) func(any) (int, error) {
	return func(value any) (int, error) {
		whole, ok := value.(int64)
		if !ok || whole < least || whole > most {
			return 0, fmt.Errorf("must be a whole number from %d to %d, without quotes, not %s", least, most, shown(value))
		}
		return int(whole), nil
	}
}

func asText(value any) (string, error)        { return as[string]("text in quotes")(value) }
func asTime(value any) (time.Duration, error) { return withUnit(ParseTime)(value) }
func asRate(value any) (Rate, error)          { return withUnit(ParseRate)(value) }
func asSize(value any) (uint64, error)        { return withUnit(ParseSize)(value) }
