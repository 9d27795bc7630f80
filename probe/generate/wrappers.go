package main

import (
	"cmp"
	_ "embed"
	"fmt"
	"io"
	"slices"
	"strings"
	"text/template"

	"commprof/probe/allow"
	"commprof/probe/calls"
)

//go:embed wrappers.c.tmpl
var wrappersTemplate string

// argumentsInRegisters cost nothing to hand on, so one layer wrapper serves all calls with at most so many.
const argumentsInRegisters = 6

// wrapper is one form of a call, as the template sees it.
type wrapper struct {
	calls.Call
	ID      int // 0 for a call that is not counted, whose wrapper is written by hand
	IsLarge bool
}

func writeWrappers(out io.Writer, table []calls.Call) error {
	var all []wrapper
	most := 0
	for index, call := range table {
		if call.After.Name == "" && call.MakesRequest() {
			call.After.Name = "nothing"
		}
		all = append(all, wrapper{Call: call, ID: index + 1})
		most = max(most, len(call.Parameters), len(all[index].FortranNames()))
	}
	var names []string
	var layers [][]string
	for count := 1; count <= most; count++ {
		if names = append(names, fmt.Sprint("a", count)); count >= argumentsInRegisters {
			layers = append(layers, names)
		}
	}
	byStem := append([]wrapper{{Call: calls.Call{Name: "MPI_Pcontrol"}}, {Call: calls.Call{Name: "MPI_Type_free"}}}, all...)
	slices.SortFunc(byStem, func(a, b wrapper) int { return cmp.Compare(a.Stem(), b.Stem()) })
	source := template.New("wrappers").Funcs(template.FuncMap{"forward": forward, "join": strings.Join})
	source = template.Must(source.Parse(banner("probe/calls") + wrappersTemplate))
	return source.Execute(out, map[string]any{"Calls": all, "ByStem": byStem, "Layers": layers, "AllowList": allow.Shipped()})
}

// forward is the call of the function that a route leads to.
func forward(names []string) string {
	types := strings.Join(slices.Repeat([]string{"word"}, len(names)), ", ")
	return fmt.Sprintf("((int (*)(%s))route->function)(%s)", cmp.Or(types, "void"), strings.Join(names, ", "))
}

func (w wrapper) Forms() []wrapper {
	if w.Large {
		return []wrapper{w, {w.Call, w.ID, true}}
	}
	return []wrapper{w}
}

func (w wrapper) Stem() string { return strings.ToLower(strings.TrimPrefix(w.Name, "MPI_")) }

func (w wrapper) Symbol() string {
	if w.IsLarge {
		return "wrap_" + w.Stem() + "_c"
	}
	return "wrap_" + w.Stem()
}

func (w wrapper) Names() (names []string) {
	for _, parameter := range w.Parameters {
		names = append(names, parameter.Name)
	}
	return names
}

// FortranNames ends with the error code, and then the length of each string.
func (w wrapper) FortranNames() []string {
	var names, lengths []string
	for _, parameter := range w.Parameters {
		if !parameter.COnly {
			names = append(names, parameter.Name)
		}
		if parameter.Text {
			lengths = append(lengths, parameter.Name+"_length")
		}
	}
	return slices.Concat(names, []string{"ierror"}, lengths)
}

// FortranRequest says which argument holds the call's requests, from 1.
func (w wrapper) FortranRequest() int {
	holdsRequests := func(name string) bool { return name == "request" || name == "requests" || name == "held" }
	return 1 + slices.IndexFunc(w.FortranNames(), holdsRequests)
}

// Counting is the call of the rule, or of its twin with a suffix.
func (w wrapper) Counting(suffix string) string {
	return fmt.Sprintf("rule_%s%s(%s)", w.Rule.Name, suffix, strings.Join(append([]string{"call.as"}, w.Rule.Arguments...), ", "))
}

// Traffic is that of a call that has succeeded.
func (w wrapper) Traffic() string {
	if w.Rule.Name == "" || w.Rule.When == "before" || w.Rule.When == "always" {
		return "no_traffic()"
	}
	return w.Counting("")
}

// Tracing is the call of a hook.
func (w wrapper) Tracing(hook calls.Hook) string {
	form := "FORM_BLOCKING, 0"
	if w.Persistent {
		form = "FORM_PERSISTENT, request"
	} else if w.MakesRequest() {
		form = "FORM_IMMEDIATE, request"
	}
	traced := "(struct traced){call.as, " + form + ", call.thread->layer.requests}"
	return fmt.Sprintf("trace_%s(%s)", hook.Name, strings.Join(append([]string{traced}, hook.Arguments...), ", "))
}

// Held lists the communicator and two types that are read after the call, which no other thread may free meanwhile. It is empty for none.
// A trace ends when another thread enters MPI_Comm_free, so a communicator that only its hooks read is safe.
func (w wrapper) Held() string {
	var arguments []string
	if w.Rule.When == "" {
		arguments = w.Rule.Arguments
	}
	comm, types := "0", []string{}
	if slices.Contains(arguments, "comm") {
		comm = "comm"
	}
	for _, name := range slices.Concat(arguments, w.After.Arguments) {
		if strings.HasSuffix(name, "types") {
			types = slices.Insert(types, 0, "EVERY_TYPE")
		} else if strings.HasSuffix(name, "type") && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	if comm == "0" && len(types) == 0 {
		return ""
	}
	return comm + ", " + strings.Join(append(types, "0", "0")[:2], ", ")
}
