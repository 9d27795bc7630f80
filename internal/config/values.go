package config

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"commprof/internal/tomlfile"
	"commprof/internal/units"
)

type setter = tomlfile.Setter

// check says what is wrong with a string, in words that follow it.
type check func(value string) error

func (valid check) parse(value any) (string, error) {
	s, err := tomlfile.Text(value)
	if err != nil {
		return "", err
	}
	if err := valid(s); err != nil {
		return "", fmt.Errorf("%q %w", s, err)
	}
	return s, nil
}

func text(target *string, valid check) setter { return tomlfile.To(target, valid.parse) }
func list(target *[]string, valid check) setter {
	return tomlfile.To(target, tomlfile.ListOf(valid.parse))
}
func count(target *int, most int64) setter { return tomlfile.To(target, tomlfile.Whole(0, most)) }
func boolean(target *bool) setter {
	return tomlfile.To(target, tomlfile.As[bool]("true or false, without quotes"))
}

func number(target *float64, least, most float64) setter {
	return tomlfile.To(target, tomlfile.Number(least, most))
}

func duration(target *time.Duration, least time.Duration) setter {
	return tomlfile.To(target, func(value any) (time.Duration, error) {
		s, _ := value.(string)
		parsed, err := time.ParseDuration(s)
		if err != nil {
			return 0, fmt.Errorf(`must be a time in quotes and with its unit, such as "90s" or "2m", not %s`, tomlfile.Shown(value))
		}
		return parsed, unless(parsed >= least, "must be at least "+least.String())
	})
}

func size(target *int64, least int64) setter      { return sizeWithin(target, least, math.MaxInt64) }
func sizeOrZero(target *int64, most int64) setter { return sizeWithin(target, 0, most) }

func sizeOrAuto(target *int64, least int64) setter { return sizeOrWord(target, least, "auto", Auto) }
func sizeOrNone(target *int64, least int64) setter { return sizeOrWord(target, least, "none", 0) }

func sizeOrWord(target *int64, least int64, word string, meaning int64) setter {
	return func(value any) error {
		if given, _ := value.(string); strings.EqualFold(given, word) {
			*target = meaning
			return nil
		}
		return size(target, least)(value)
	}
}

// sizeWithin requires a unit, because a bare number could mean anything. No setting is in bits, so case does not matter.
func sizeWithin(target *int64, least, most int64) setter {
	return tomlfile.To(target, tomlfile.WithUnit(func(given string) (int64, error) {
		upper := strings.ToUpper(given)
		bytes, err := units.ParseSize(upper)
		switch {
		case err != nil || bytes > 0 && !strings.ContainsAny(upper, "KMGTB"):
			return 0, fmt.Errorf(`must be a size in quotes and with its unit, such as "500MiB" or "20GB", not %q`, given)
		case int64(bytes) < least:
			return 0, errors.New("must be at least " + units.FormatSize(uint64(least)))
		}
		return int64(bytes), unless(int64(bytes) <= most, "must be at most "+units.FormatSize(uint64(most)))
	}))
}

// applications reads a table whose keys are the site's own. One pattern needs no list around it.
func applications(target *map[string][]string) setter {
	return func(value any) error {
		table, ok := value.(map[string]any)
		if !ok {
			return errors.New(`must be a section, [centre.applications], with lines such as VASP = ["vasp_*"]`)
		}
		for _, name := range slices.Sorted(maps.Keys(table)) {
			given := table[name]
			switch one := given.(type) {
			case string:
				given = []any{one}
			case map[string]any:
				return fmt.Errorf("%s: a name with a dot in it needs quotes", name)
			}
			if strings.TrimSpace(name) == "" {
				return errors.New("an application's name is empty")
			}
			var patterns []string
			if err := list(&patterns, applicationPattern)(given); err != nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			if *target == nil {
				*target = map[string][]string{}
			}
			(*target)[name] = patterns
		}
		return nil
	}
}
