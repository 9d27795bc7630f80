// Package calls reads calls.txt, the table of the MPI calls that the probe wraps.
package calls

import (
	_ "embed"
	"fmt"
	"path"
	"regexp"
	"slices"
	"strings"
)

//go:embed calls.txt
var table string

// Role says which kind of wrapper a call gets.
type Role int

// The roles, as the table's forms r, t, s and e select them.
const (
	Plain Role = iota
	Persistent
	Poll
	Starts
	Ends
)

// Parameter is one argument of a call.
type Parameter struct {
	Name  string
	Text  bool // Fortran appends its length to the arguments
	COnly bool
}

// Rule is the probe function that works out a call's traffic.
type Rule struct {
	Name      string // empty if the call has none
	Arguments []string
	When      string // "before", "around", "always" or empty
}

// Call is one MPI function. Its large-count and Fortran forms count under the same name.
type Call struct {
	Name       string // "MPI_Send"
	Family     string
	Role       Role
	Large      bool
	Parameters []Parameter
	Rule       Rule
	Row        string   // the name in its row: "Bcast" for MPI_Ibcast
	Traits     []string // from the table's last section
}

// Takes reports whether the call has a parameter of that name.
func (c Call) Takes(name string) bool {
	return slices.ContainsFunc(c.Parameters, func(p Parameter) bool { return p.Name == name })
}

// All returns the table's calls, with non-blocking and persistent forms spelt out.
func All() []Call {
	calls, err := parse(table)
	if err != nil {
		panic(err) // the table is compiled in, and the build reads it first
	}
	return calls
}

func parse(text string) ([]Call, error) {
	var calls []Call
	var family string
	for index, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		var err error
		switch {
		case line == "" || line[0] == '#':
		case line[0] == '[':
			family = strings.Trim(line, "[]")
		case family == "traits":
			trait, names, _ := strings.Cut(line, "|")
			err = each(calls, names, func(call *Call) { call.Traits = append(call.Traits, strings.TrimSpace(trait)) })
		default:
			var forms []Call
			forms, err = parseRow(family, line)
			calls = append(calls, forms...)
		}
		if err != nil {
			return nil, fmt.Errorf("calls.txt:%d: %w", index+1, err)
		}
	}
	return calls, nil
}

// each visits every form of the rows that match a list of patterns.
func each(calls []Call, patterns string, visit func(*Call)) error {
	for pattern := range strings.FieldsSeq(patterns) {
		found := false
		for i := range calls {
			if matches, _ := path.Match(pattern, calls[i].Row); matches {
				visit(&calls[i])
				found = true
			}
		}
		if !found {
			return fmt.Errorf("no call is named %s", pattern)
		}
	}
	return nil
}

func parseRow(family, line string) ([]Call, error) {
	columns := strings.Split(line, "|")
	if len(columns) != 4 {
		return nil, fmt.Errorf("want 4 columns, found %d", len(columns))
	}
	name, forms := strings.TrimSpace(columns[0]), strings.TrimSpace(columns[1])
	if unknown := strings.Trim(forms, "ciprtse"); unknown != "" {
		return nil, fmt.Errorf("unknown form %q", unknown)
	}
	call := Call{Name: "MPI_" + name, Row: name, Family: family, Large: strings.Contains(forms, "c")}
	for form, role := range map[string]Role{"r": Persistent, "t": Poll, "s": Starts, "e": Ends} {
		if strings.Contains(forms, form) {
			call.Role = role
		}
	}
	for word := range strings.FieldsSeq(columns[2]) {
		call.Parameters = append(call.Parameters, Parameter{
			Name: strings.TrimLeft(word, `"^`), Text: word[0] == '"', COnly: word[0] == '^',
		})
	}
	var err error
	if call.Rule, err = parseRule(strings.TrimSpace(columns[3]), call.Parameters); err != nil {
		return nil, err
	}

	calls := []Call{call}
	if strings.Contains(forms, "i") {
		calls = append(calls, call.variant("MPI_I"+strings.ToLower(name), Plain, "request"))
	}
	if strings.Contains(forms, "p") {
		calls = append(calls, call.variant(call.Name+"_init", Persistent, "info", "request"))
	}
	return calls, nil
}

func parseRule(text string, parameters []Parameter) (Rule, error) {
	if text == "" {
		return Rule{}, nil
	}
	match := regexp.MustCompile(`^(?:(before|around|always) )?(\w+)\((.*)\)$`).FindStringSubmatch(text)
	if match == nil {
		return Rule{}, fmt.Errorf("cannot read the rule %q", text)
	}
	rule := Rule{When: match[1], Name: match[2], Arguments: strings.Fields(strings.ReplaceAll(match[3], ",", " "))}
	for _, argument := range rule.Arguments {
		if !slices.ContainsFunc(parameters, func(p Parameter) bool { return p.Name == argument }) {
			return Rule{}, fmt.Errorf("the rule uses %q, which is not a parameter", argument)
		}
	}
	return rule, nil
}

func (c Call) variant(name string, role Role, added ...string) Call {
	c.Name, c.Role, c.Parameters = name, role, slices.Clone(c.Parameters)
	for _, parameter := range added {
		c.Parameters = append(c.Parameters, Parameter{Name: parameter})
	}
	return c
}
