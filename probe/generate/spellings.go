package main

import (
	"fmt"
	"slices"
	"strings"

	"commprof/probe/calls"
	"commprof/profile"
)

// argumentsInRegisters cost nothing to hand on, so one layer wrapper serves all calls with at most so many.
const argumentsInRegisters = 6

// fortranArguments ends with the error code, and then the length of each string.
func (c wrapped) fortranArguments() []string {
	var names, lengths []string
	for _, parameter := range c.Parameters {
		if !parameter.COnly {
			names = append(names, parameter.Name)
		}
		if parameter.Text {
			lengths = append(lengths, parameter.Name+"_length")
		}
	}
	return slices.Concat(names, []string{"ierror"}, lengths)
}

// layerWrapper takes the count of arguments, their declarations, their names, and the real call.
const layerWrapper = `
static __attribute__((noinline)) int slow_layer_%[1]d(%[2]s, route_register carrier, route_register caller) {
    const struct route *route = route_in(carrier);
    word site = (union carried){caller}.address;
    struct thread *thread = layer_admit(route, site, FRAME, (word[]){%[3]s});
    if (!thread) return %[4]s;
    layer_enter(thread, route, site, FRAME);
    return layer_leave(thread, %[4]s);
}

static int layer_%[1]d(%[2]s, route_register carrier) {
    const struct route *route = route_in(carrier);
    struct thread *thread = layer_admit_quickly();
    if (UNLIKELY(!thread)) return slow_layer_%[1]d(%[3]s, carrier, (union carried){.address = CALLER}.carrier);
    layer_enter(thread, route, CALLER, FRAME);
    return layer_leave(thread, %[4]s);
}
`

func writeLayerWrappers(out *strings.Builder, all []wrapped) {
	most := 0
	for _, call := range all {
		most = max(most, len(call.Parameters), len(call.fortranArguments()))
	}
	var names, wrappers []string
	for count := 1; count <= most; count++ {
		names = append(names, fmt.Sprint("a", count))
		if count < argumentsInRegisters {
			continue
		}
		wrappers = append(wrappers, fmt.Sprint("(void (*)(void))layer_", count))
		fmt.Fprintf(out, layerWrapper, count, strings.Join(declarations(names), ", "), strings.Join(names, ", "), invocation(names))
	}
	fmt.Fprintf(out, "\nvoid (*layer_wrapper(unsigned arguments))(void) {\n    static void (*const wrappers[])(void) = {%s};\n", strings.Join(wrappers, ", "))
	fmt.Fprintf(out, "    return wrappers[arguments < %d ? 0 : arguments - %[1]d];\n}\n", argumentsInRegisters)
}

// writeSpellings writes the table in which the probe looks up the names that libraries define.
func writeSpellings(out *strings.Builder, all []wrapped) {
	var rows []string
	for _, stem := range []string{"pcontrol", "type_free"} {
		rows = append(rows, fmt.Sprintf("{.stem = %q, .wrappers = {(void (*)(void))wrap_%[1]s}}", stem))
	}
	for _, call := range all {
		fortran := call.fortranArguments()
		request := slices.IndexFunc(fortran, func(name string) bool { return name == "request" || name == "requests" || name == "held" })
		wrappers := "(void (*)(void))" + call.wrapper(false)
		if call.Large {
			wrappers += ", (void (*)(void))" + call.wrapper(true)
		}
		rows = append(rows, fmt.Sprintf("{.stem = %q, %d, {%s}, %d, %d, %d, %t, %t, %t}", call.stem(), call.id, wrappers, len(call.Parameters), len(fortran),
			request+1, call.Role == calls.Starts, call.Role == calls.Ends, call.Family == profile.FamilyWait || call.Family == profile.FamilyPoll))
	}
	slices.Sort(rows) // a closing quote comes before any letter, as a string's end does in C
	fmt.Fprintf(out, "\nconst struct wrapped wrapped_calls[] = {\n    %s,\n};\n", strings.Join(rows, ",\n    "))
	out.WriteString("const uint16_t wrapped_count = LENGTH(wrapped_calls);\n_Static_assert(LENGTH(wrapped_calls) < MAX_CALLS, \"too many calls\");\n")
}
