package calls

import (
	_ "embed"
	"fmt"
	"regexp"
	"slices"
	"strings"
)

//go:embed traced.txt
var tracedTable string

// Hook is a probe function that a traced call runs. Its Name is empty if there is none.
type Hook struct {
	Name      string
	Arguments []string
	Replaces  string // the parameter that takes its result
	Flag      string // the parameter that must be true
}

// MakesRequest reports whether the call returns a new request.
func (c Call) MakesRequest() bool {
	return len(c.Parameters) > 0 && c.Parameters[len(c.Parameters)-1].Name == "request"
}

// Traced returns a call's hooks before and after it, by the call's name.
func Traced(table []Call) map[string][2]Hook {
	hooks, err := parseTraced(tracedTable, table)
	if err != nil {
		panic(err) // only the build reads it
	}
	return hooks
}

func parseTraced(text string, table []Call) (map[string][2]Hook, error) {
	hooks := map[string][2]Hook{}
	for index, line := range strings.Split(text, "\n") {
		if line == "" || line[0] == '#' {
			continue
		}
		columns := strings.Split(line, "|")
		for name := range strings.FieldsSeq(columns[0]) {
			at := slices.IndexFunc(table, func(call Call) bool { return call.Name == "MPI_"+name })
			if at < 0 || len(columns) != 3 {
				return nil, fmt.Errorf("traced.txt:%d: want 3 columns, and names from calls.txt", index+1)
			}
			var pair [2]Hook
			for i := range pair {
				var err error
				if pair[i], err = parseHook(strings.TrimSpace(columns[i+1])); err != nil {
					return nil, fmt.Errorf("traced.txt:%d: %w", index+1, err)
				}
			}
			hooks["MPI_"+name] = pair
			if table[at].Family == "collective" {
				hooks["MPI_I"+strings.ToLower(name)], hooks["MPI_"+name+"_init"] = pair, pair
			}
		}
	}
	return hooks, nil
}

func parseHook(text string) (Hook, error) {
	if text == "" {
		return Hook{}, nil
	}
	match := regexp.MustCompile(`^(?:(\w+) = )?(\w+)\((.*)\)(?: if (\w+))?$`).FindStringSubmatch(text)
	if match == nil {
		return Hook{}, fmt.Errorf("cannot read %q", text)
	}
	return Hook{Replaces: match[1], Name: match[2], Arguments: strings.Fields(strings.ReplaceAll(match[3], ",", " ")), Flag: match[4]}, nil
}
