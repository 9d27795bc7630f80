package config

import (
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
)

// Centre says who sees every job in a summary, and how applications are named.
type Centre struct {
	StaffUsers, StaffGroups []string
	Applications            map[string][]string // patterns, by name
}

func accountName(value string) error {
	return unless(matches(`^[^\s,:@%*][^,:*]*$`, value) && value == strings.TrimSpace(value),
		"must be one name or numeric id, with no comma or pattern, and no @ or % before it")
}

func applicationPattern(value string) error {
	_, err := path.Match(value, "")
	return unless(err == nil && matches(`^(/[^,]*[^,\s]|[^/,\s]+)$`, value),
		"must be one shell pattern: for a program's or script's name, or for a path that starts with /")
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
