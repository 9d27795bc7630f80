package main

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"commprof/probe/allow"
	"commprof/probe/calls"
)

// wrapped is a call with its id and the hooks that trace it.
type wrapped struct {
	calls.Call
	id    int
	hooks [2]calls.Hook
}

func wrappersSource(table []calls.Call) string {
	var out strings.Builder
	out.WriteString(banner("probe/calls/calls.txt"))
	out.WriteString("#include \"wrappers/wrapper.h\"\n\nconst char call_names[] =")
	for _, call := range table {
		fmt.Fprintf(&out, "\n    \"%s \"", call.Name)
	}
	out.WriteString(";\n")
	out.WriteString("_Static_assert(sizeof call_names <= sizeof segment->call_names, \"names too long\");\n")
	fmt.Fprintf(&out, "const char allow_list[] = %q;\n", allow.Shipped())
	hooks := calls.Traced(table)
	var all []wrapped
	for index, row := range table {
		call := wrapped{row, index + 1, hooks[row.Name]}
		all = append(all, call)
		// Each form has a whole wrapper, so that the size of its counts is a constant.
		writeWrapper(&out, call, false)
		if call.Large {
			writeWrapper(&out, call, true)
		}
	}
	writeLayerWrappers(&out, all)
	writeSpellings(&out, all)
	return out.String()
}

func (c wrapped) stem() string { return strings.ToLower(strings.TrimPrefix(c.Name, "MPI_")) }

func (c wrapped) wrapper(large bool) string {
	if large {
		return "wrap_" + c.stem() + "_c"
	}
	return "wrap_" + c.stem()
}

func writeWrapper(out *strings.Builder, call wrapped, large bool) {
	var names []string
	for _, parameter := range call.Parameters {
		names = append(names, parameter.Name)
	}
	forward := "error = " + invocation(names) + ";"
	fmt.Fprintf(out, "\nstatic int %s(%s) {\n", call.wrapper(large), strings.Join(append(declarations(names), "route_register carrier"), ", "))
	out.WriteString("    const struct route *route = route_in(carrier);\n")
	fmt.Fprintf(out, "    struct call call = {.as = {%d, %t}, .library = route->library, .site = CALLER, .frame = FRAME};\n    int error;\n", call.id, large)
	if call.Rule.When == "always" {
		fmt.Fprintf(out, "    if (ACQUIRE(recording) == call.library) %s;\n", call.rule(""))
	}
	admit, passed := fmt.Sprintf("call_admit(&call, %t)", call.Role == calls.Ends), "call_passed(error);"
	if call.Role == calls.Starts {
		admit, passed = "startup_admit(&call, route->function)", "startup_passed();"
	}
	fmt.Fprintf(out, "    if (!%s) {\n        %s\n        %s\n        return error;\n    }\n", admit, forward, passed)
	for _, step := range call.steps(forward) {
		if step != "" {
			fmt.Fprintf(out, "    %s\n", step)
		}
	}
	out.WriteString("    return error;\n}\n")
}

func (c wrapped) rule(suffix string) string {
	return fmt.Sprintf("rule_%s%s(%s)", c.Rule.Name, suffix, strings.Join(append([]string{"call.as"}, c.Rule.Arguments...), ", "))
}

// steps returns the statements around the real call, once the probe has admitted it.
func (c wrapped) steps(forward string) []string {
	before, traffic := "", "no_traffic()"
	switch {
	case c.Rule.When == "before":
		before = c.rule("") + ";"
	case c.Rule.When == "around":
		before, traffic = c.rule("_before")+";", c.rule("")
	case c.Rule.When == "" && c.Rule.Name != "":
		traffic = c.rule("")
	}
	const enter, stop = "bool traced = trace_enter();", "if (!call_stop(&call)) return error;"
	hold, read, release := c.holding()
	traceBefore, traceAfter := tracing(c)
	measure := []string{hold, traceBefore, "call_start(&call);", forward, stop, read, "struct traffic traffic = error ? no_traffic() : " + traffic + ";", traceAfter, release}
	switch c.Role {
	case calls.Persistent:
		return slices.Concat([]string{enter}, measure, []string{"if (!error) request_remember(request, traffic);", "call_record(&call, no_traffic());"})
	case calls.Poll:
		return slices.Concat([]string{enter, "if (UNLIKELY(traced)) { // any poll may be the one that finds something, so all are timed"}, measure,
			[]string{"call_record(&call, traffic);", "} else {", "poll_start(&call);", forward, "poll_record(&call);", "}"})
	case calls.Starts:
		return []string{forward, "call_stop(&call);", "if (!error) " + traffic + ";", "record_apart(&call);"}
	case calls.Ends:
		return []string{before, "shutdown_start(&call);", forward, "call_stop(&call);", "shutdown_record(&call);"}
	default:
		return slices.Concat([]string{before, enter}, measure, []string{"call_record(&call, traffic);"})
	}
}

// holding returns the statements that keep another thread from freeing the handles that are read after the call.
// A trace ends when another thread enters MPI_Comm_free, so a communicator that only its hooks read is safe.
func (c wrapped) holding() (hold, read, release string) {
	var arguments []string
	if c.Rule.When == "" {
		arguments = c.Rule.Arguments
	}
	comm, types := "0", []string{}
	if slices.Contains(arguments, "comm") {
		comm = "comm"
	}
	for _, name := range slices.Concat(arguments, c.hooks[1].Arguments) {
		if strings.HasSuffix(name, "types") {
			types = slices.Insert(types, 0, "EVERY_TYPE")
		} else if strings.HasSuffix(name, "type") && !slices.Contains(types, name) {
			types = append(types, name)
		}
	}
	if comm == "0" && len(types) == 0 {
		return "", "", ""
	}
	types = append(types, "0", "0")
	return fmt.Sprintf("bool is_held = handles_hold(call.thread, %s, %s, %s);", comm, types[0], types[1]),
		"if (UNLIKELY(is_held)) handles_read(call.thread);", "if (UNLIKELY(is_held)) handles_release(call.thread);"
}

func declarations(names []string) (declared []string) {
	for _, name := range names {
		declared = append(declared, "word "+name)
	}
	return declared
}

func invocation(names []string) string {
	return fmt.Sprintf("((int (*)(%s))route->function)(%s)", cmp.Or(strings.Join(declarations(names), ", "), "void"), strings.Join(names, ", "))
}
