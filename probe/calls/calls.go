// Package calls reads calls.txt and traced.txt, the tables of the MPI calls that the probe wraps. Their heads explain the columns.
package calls

import (
	_ "embed"
	"errors"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	//go:embed calls.txt
	callsTable string
	//go:embed traced.txt
	tracedTable string
)

// Call is one MPI function. Its large-count and Fortran forms count under the same name.
type Call struct {
	Name          string // "MPI_Ibcast"
	row           string // "Bcast"
	Family        string
	Parameters    []Parameter
	Traits        []string // from the table's last section
	Rule          Hook     // works out its traffic
	Before, After Hook     // trace it

	Large, Persistent, Poll, Starts, Ends bool // the forms c, r, t, s and e
}

// Parameter is one argument of a call.
type Parameter struct {
	Name  string
	Text  bool // Fortran appends its length to the arguments
	COnly bool
}

// Hook is a function of the probe that a wrapper runs. Its Name is empty if there is none.
type Hook struct {
	Name      string
	Arguments []string
	When      string // of a rule: "before", "around", "always" or empty
	Replaces  string // the parameter that takes its result
	Flag      string // the parameter that must be true
}

// Takes reports whether the call has a parameter of that name.
func (c Call) Takes(name string) bool {
	return slices.ContainsFunc(c.Parameters, func(p Parameter) bool { return p.Name == name })
}

// MakesRequest reports whether the call returns a new request.
func (c Call) MakesRequest() bool {
	return len(c.Parameters) > 0 && c.Parameters[len(c.Parameters)-1].Name == "request"
}

// All returns the calls, with non-blocking and persistent forms spelt out.
func All() []Call {
	calls, err := parse(callsTable, tracedTable)
	if err != nil {
		panic(err) // the tables are compiled in, and the build reads them first
	}
	return calls
}

func parse(callsText, tracedText string) (calls []Call, err error) {
	err = eachRow("calls.txt", callsText, func(section string, columns []string) error {
		if section == "traits" && len(columns) == 2 {
			return eachNamed(calls, columns[1], func(call *Call) error {
				call.Traits = append(call.Traits, columns[0])
				return nil
			})
		}
		forms, err := parseCall(section, columns)
		calls = append(calls, forms...)
		return err
	})
	if err != nil {
		return nil, err
	}
	return calls, eachRow("traced.txt", tracedText, func(_ string, columns []string) error {
		if len(columns) != 3 {
			return fmt.Errorf("want 3 columns, found %d", len(columns))
		}
		return eachNamed(calls, columns[0], func(call *Call) error {
			return errors.Join(call.Before.parse(columns[1], call), call.After.parse(columns[2], call))
		})
	})
}

func eachRow(file, text string, visit func(section string, columns []string) error) error {
	var section string
	for index, line := range strings.Split(text, "\n") {
		switch line = strings.TrimSpace(line); {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			section = strings.Trim(line, "[]")
		default:
			if err := visit(section, regexp.MustCompile(` *\| *`).Split(line, -1)); err != nil {
				return fmt.Errorf("%s:%d: %w", file, index+1, err)
			}
		}
	}
	return nil
}

// eachNamed visits every form of the rows that match a list of patterns.
func eachNamed(calls []Call, patterns string, visit func(*Call) error) error {
	for pattern := range strings.FieldsSeq(patterns) {
		err := fmt.Errorf("calls.txt has no %s", pattern)
		for i := range calls {
			if matches, _ := path.Match(pattern, calls[i].row); matches {
				if err = visit(&calls[i]); err != nil {
					break
				}
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func parseCall(family string, columns []string) ([]Call, error) {
	if len(columns) != 4 {
		return nil, fmt.Errorf("want 4 columns, found %d", len(columns))
	}
	name, has := columns[0], func(form string) bool { return strings.Contains(columns[1], form) }
	if unknown := strings.Trim(columns[1], "ciprtse"); unknown != "" {
		return nil, fmt.Errorf("unknown form %q", unknown)
	}
	call := Call{
		Name: "MPI_" + name, row: name, Family: family,
		Large: has("c"), Persistent: has("r"), Poll: has("t"), Starts: has("s"), Ends: has("e"),
	}
	for word := range strings.FieldsSeq(columns[2]) {
		parameter := Parameter{Name: strings.TrimLeft(word, `"^`), Text: word[0] == '"', COnly: word[0] == '^'}
		call.Parameters = append(call.Parameters, parameter)
	}
	err := call.Rule.parse(columns[3], &call)
	calls := []Call{call}
	if has("i") {
		calls = append(calls, call.form("MPI_I"+strings.ToLower(name), Parameter{Name: "request"}))
	}
	if has("p") {
		call.Persistent = true
		calls = append(calls, call.form(call.Name+"_init", Parameter{Name: "info"}, Parameter{Name: "request"}))
	}
	return calls, err
}

func (c Call) form(name string, added ...Parameter) Call {
	c.Name, c.Parameters = name, slices.Concat(c.Parameters, added)
	return c
}

func (h *Hook) parse(text string, call *Call) error {
	if text == "" {
		return nil
	}
	match := regexp.MustCompile(`^(?:(before|around|always) |(\w+) = )?(\w+)\((.*)\)(?: if (\w+))?$`).FindStringSubmatch(text)
	if match == nil {
		return fmt.Errorf("cannot read %q", text)
	}
	*h = Hook{When: match[1], Replaces: match[2], Name: match[3], Flag: match[5]}
	for argument := range strings.FieldsSeq(strings.ReplaceAll(match[4], ",", " ")) {
		if isConstant := argument == strings.ToUpper(argument); !isConstant && argument != "traffic" && !call.Takes(argument) {
			return fmt.Errorf("%s uses %q, which is not a parameter", h.Name, argument)
		}
		h.Arguments = append(h.Arguments, argument)
	}
	return nil
}
