package tomlfile

import (
	"fmt"
	"strconv"
)

// Parser checks a value and converts it.
type Parser[T any] func(value any) (T, error)

// To stores what the parser accepts.
func To[T any](target *T, parse Parser[T]) Setter {
	return func(value any) error {
		parsed, err := parse(value)
		if err == nil {
			*target = parsed
		}
		return err
	}
}

// As takes one of the library's types. The words name that in a message.
func As[T any](what string) Parser[T] {
	return func(value any) (T, error) {
		typed, ok := value.(T)
		if !ok {
			return typed, fmt.Errorf("must be %s, not %s", what, Shown(value))
		}
		return typed, nil
	}
}

// Text takes a string.
func Text(value any) (string, error) { return As[string]("text in quotes")(value) }

// ListOf takes a list whose items the parser accepts.
func ListOf[T any](parse Parser[T]) Parser[[]T] {
	return func(value any) ([]T, error) {
		items, err := As[[]any]("a list in [brackets]")(value)
		list := make([]T, len(items))
		for i := 0; i < len(items) && err == nil; i++ {
			list[i], err = parse(items[i])
		}
		return list, err
	}
}

// WithUnit also hands a bare number to the parser, which knows whether that needs a unit.
func WithUnit[T any](parse func(string) (T, error)) Parser[T] {
	return func(value any) (T, error) {
		if text, ok := value.(string); ok {
			return parse(text)
		}
		return parse(Shown(value))
	}
}

// Whole takes an integer within bounds.
func Whole(least, most int64) Parser[int] {
	return func(value any) (int, error) {
		whole, ok := value.(int64)
		if !ok || whole < least || whole > most {
			return 0, fmt.Errorf("must be a whole number from %d to %d, without quotes, not %s", least, most, Shown(value))
		}
		return int(whole), nil
	}
}

// Number takes an integer or a float within bounds.
func Number(least, most float64) Parser[float64] {
	return func(value any) (float64, error) {
		number, ok := value.(float64)
		if whole, isWhole := value.(int64); isWhole {
			number, ok = float64(whole), true
		}
		if ok && number >= least && number <= most {
			return number, nil
		}
		return 0, fmt.Errorf("must be a number from %v to %.0f, without quotes, not %s", least, most, Shown(value))
	}
}

// Shown names a value in a message.
func Shown(value any) string {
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
