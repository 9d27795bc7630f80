package main

import (
	"fmt"
	"slices"
	"strings"

	"commprof/collector/probe/allow"
	"commprof/collector/probe/calls"
)

// entry is one exported symbol of a call.
type entry struct{ symbol, binding string }

// wrapped is a call with the hooks that trace it.
type wrapped struct {
	calls.Call
	hooks [2]calls.Hook
}

func wrappersSource(table []calls.Call) string {
	var out strings.Builder
	out.WriteString(banner("collector/probe/calls/calls.txt"))
	out.WriteString("#include \"wrapper.h\"\n\nconst char call_names[] =")
	for _, call := range table {
		fmt.Fprintf(&out, "\n    \"%s \"", call.Name)
	}
	out.WriteString(";\n")
	fmt.Fprintf(&out, "_Static_assert(%d < MAX_CALLS, \"too many calls\");\n", len(table))
	out.WriteString("_Static_assert(sizeof call_names <= sizeof segment->call_names, \"names too long\");\n")
	fmt.Fprintf(&out, "const char allow_list[] = %q;\n", allow.Shipped())
	hooks := calls.Traced(table)
	for index, call := range table {
		writeC(&out, wrapped{call, hooks[call.Name]}, index+1)
		writeFortran(&out, wrapped{call, hooks[call.Name]}, index+1)
	}
	return out.String()
}

// writeC gives each C symbol a whole wrapper, so that its binding is a constant.
func writeC(out *strings.Builder, call wrapped, id int) {
	entries := []entry{{call.Name, "BINDING_C"}}
	if call.Large {
		entries = append(entries, entry{call.Name + "_c", "BINDING_LARGE"})
	}
	for _, alias := range call.Aliases {
		entries = append(entries, entry{alias, "BINDING_C"})
	}
	var names []string
	for _, parameter := range call.Parameters {
		names = append(names, parameter.Name)
	}
	forward := "error = " + invocation("int", names) + ";"
	for _, e := range entries {
		fmt.Fprintf(out, "\nEXPORT int %s(%s) {\n", e.symbol, declarations(names))
		fmt.Fprintf(out, "    static const struct route *routes;\n    const struct route *route = route_for(&routes, %q, CALLER);\n", e.symbol)
		out.WriteString("    mpi_function next = route->function;\n    if (!next) return ERROR_NO_MPI;\n    int error;\n")
		writeBody(out, call, fmt.Sprintf("%d, %s, CALLER, route", id, e.binding), forward, forward)
		out.WriteString("    return error;\n}\n")
	}
}

// writeFortran shares one body between a call's mpif.h and mpi_f08 symbols.
func writeFortran(out *strings.Builder, call wrapped, id int) {
	var names, lengths []string
	for _, parameter := range call.Parameters {
		if !parameter.COnly {
			names = append(names, parameter.Name)
		}
		if parameter.Text {
			lengths = append(lengths, parameter.Name+"_length")
		}
	}
	names = slices.Concat(names, []string{"ierror"}, lengths)
	body := "fortran_" + call.Name

	fmt.Fprintf(out, "\nSHARED_BODY void %s(%s, const struct route *route, unsigned binding, word caller) {\n", body, declarations(names))
	out.WriteString("    mpi_function next = route->function;\n    int error = 0;\n    ierror = ierror ? ierror : (word)&error; // optional in mpi_f08\n")
	out.WriteString("    if (!next) { *(int *)ierror = ERROR_NO_MPI; return; }\n")
	pass := invocation("void", names) + ";"
	// Programs pass one variable as both parent and result, so the rule gets a copy of the parent.
	if slices.Equal(call.Rule.Arguments, []string{"comm", "created"}) {
		out.WriteString("    int parent = *(int *)comm;\n")
		call.Rule.Arguments = []string{"(word)&parent", "created"}
		call.hooks[1].Arguments = call.Rule.Arguments[:len(call.hooks[1].Arguments)]
	}
	writeBody(out, call, fmt.Sprintf("%d, binding, caller, route", id), pass, pass+" error = *(int *)ierror;")
	out.WriteString("}\n")

	entries := fortranEntries(call.Call, call.Name, call.Large)
	for _, alias := range call.Aliases {
		entries = append(entries, fortranEntries(call.Call, alias, false)...)
	}
	for _, e := range entries {
		fmt.Fprintf(out, "EXPORT void %s(%s) {\n    static const struct route *routes;\n", e.symbol, declarations(names))
		fmt.Fprintf(out, "    %s(%s, route_for(&routes, %q, CALLER), %s, CALLER);\n}\n", body, strings.Join(names, ", "), e.symbol, e.binding)
	}
}

func fortranEntries(call calls.Call, name string, large bool) []entry {
	stem := strings.ToLower(name)
	modern := []entry{{stem + "_f08_", "BINDING_FORTRAN | BINDING_F08"}}
	if slices.ContainsFunc(call.Parameters, func(p calls.Parameter) bool { return p.Buffer }) {
		modern = append(modern, entry{stem + "_f08ts_", "BINDING_FORTRAN | BINDING_F08 | BINDING_DESCRIPTOR"})
	}
	entries := append([]entry{{stem + "_", "BINDING_FORTRAN"}}, modern...)
	if large {
		for _, e := range modern {
			entries = append(entries, entry{e.symbol + "large_", e.binding + " | BINDING_LARGE"})
		}
	}
	return entries
}

// writeBody writes the statements around the real call: pass when the probe
// stands aside, and forward, which also sets error, when it records.
func writeBody(out *strings.Builder, call wrapped, identity, pass, forward string) {
	before, traffic := "", "no_traffic()"
	if rule := call.Rule; rule.Name != "" {
		function, arguments := "rule_"+rule.Name, "("+strings.Join(append([]string{"call.as"}, rule.Arguments...), ", ")+")"
		switch rule.When {
		case "before":
			before = function + arguments + ";"
		case "early":
			before = "bool early = handles_may_vanish(); struct traffic known = early ? " + function + "_early" + arguments + " : no_traffic();"
			traffic = "early ? known : " + function + arguments
		default:
			traffic = function + arguments
		}
	}
	enter := "bool traced = trace_enter();"
	traceBefore, traceAfter := tracing(call)
	measure := []string{traceBefore, "call_start(&call);", forward, "call_stop(&call);", "struct traffic traffic = error ? no_traffic() : " + traffic + ";", traceAfter}
	var admit string
	var steps []string
	switch call.Role {
	case calls.Plain:
		admit = "call_admit(&call)"
		steps = slices.Concat([]string{before, enter}, measure, []string{"call_record(&call, traffic);"})
	case calls.Persistent:
		admit = "call_admit(&call)"
		steps = slices.Concat([]string{enter}, measure, []string{"if (!error) request_remember(call.as, request, traffic);", "call_record(&call, no_traffic());"})
	case calls.Poll:
		admit = "call_admit(&call)"
		steps = slices.Concat([]string{enter, "if (UNLIKELY(traced)) { // any poll may be the one that finds something, so all are timed"}, measure,
			[]string{"call_record(&call, traffic);", "} else {", "poll_start(&call);", forward, "poll_record(&call);", "}"})
	case calls.Starts:
		admit = "startup_admit(&call)"
		steps = []string{forward, "call_stop(&call);", "if (!error) " + traffic + ";", "startup_record(&call);"}
	case calls.Ends:
		admit = "call_admit(&call)"
		steps = []string{before, "shutdown_start(&call);", forward, "call_stop(&call);", "shutdown_record(&call);"}
	}
	fmt.Fprintf(out, "    struct call call = call_of(%s);\n    if (%s) {\n", identity, admit)
	for _, step := range steps {
		if step != "" {
			fmt.Fprintf(out, "        %s\n", step)
		}
	}
	fmt.Fprintf(out, "    } else {\n        %s\n    }\n", pass)
}

func declarations(names []string) string {
	if len(names) == 0 {
		return "void"
	}
	return "word " + strings.Join(names, ", word ")
}

func invocation(result string, names []string) string {
	return fmt.Sprintf("((%s (*)(%s))next)(%s)", result, declarations(names), strings.Join(names, ", "))
}
