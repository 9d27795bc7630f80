package main

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"commprof/probe/calls"
	"commprof/probe/segment"
	"commprof/profile/trace"
)

func traceHeader() string {
	const layout, format = "probe/segment/trace_layout.go", "profile/trace/format.go"
	var out strings.Builder
	out.WriteString(banner(layout + " and profile/trace"))
	out.WriteString("#pragma once\n\n#include <stddef.h>\n#include <stdint.h>\n\n")
	writeConstants(&out, layout)
	writeConstants(&out, format)
	fmt.Fprintf(&out, "#define KIND_SEND %d\n#define KIND_RECEIVE %d\n#define KIND_PROBE %d\n#define KIND_COLLECTIVE %d\n#define KIND_COMPLETE %d\n#define KIND_RELEASE %d\n",
		trace.Send, trace.Receive, trace.Probe, trace.Collective, trace.Complete, trace.Release)
	fmt.Fprintf(&out, "#define MODE_STANDARD %d\n#define MODE_SYNCHRONOUS %d\n#define MODE_BUFFERED %d\n#define NO_PEER (%d)\n#define NO_TAG (%d)\n",
		trace.Standard, trace.Synchronous, trace.Buffered, trace.NoPeer, trace.NoTag)
	for number, name := range trace.Operations() {
		fmt.Fprintf(&out, "#define OPERATION_%s %d\n", strings.ToUpper(name), number)
	}
	writeStruct(&out, reflect.TypeFor[segment.TraceHeader](), map[reflect.Type]bool{})
	return out.String()
}

// tracing returns the statements that trace a call: those that run before it, and those after it that need `error` and `traffic`.
func tracing(call wrapped) (before, after string) {
	form := "FORM_BLOCKING, 0"
	if call.Role == calls.Persistent {
		form = "FORM_PERSISTENT, request"
	} else if call.MakesRequest() {
		form = "FORM_IMMEDIATE, request"
	}
	invoke := func(hook calls.Hook) string {
		return fmt.Sprintf("trace_%s(%s);", hook.Name, strings.Join(slices.Concat([]string{"(struct traced){call.as, " + form + ", call.thread->layer.requests}"}, hook.Arguments), ", "))
	}
	first, second := call.hooks[0], call.hooks[1]
	if second.Name == "" && call.MakesRequest() {
		second.Name = "nothing"
	}
	if second.Flag != "" {
		after = fmt.Sprintf("if (!error && *(const int *)%s) %s ", second.Flag, invoke(second))
	} else if second.Name != "" {
		after = "if (!error) " + invoke(second) + " "
	}
	if first.Name != "" {
		before, after = invoke(first), after+"if (error) trace_refuse(TRACE_CALL_FAILED); "
	}
	if first.Replaces != "" {
		before = first.Replaces + " = " + before
	}
	leave := "trace_leave(&call);"
	if call.Role == calls.Poll {
		leave = "trace_leave_poll(&call);"
	}
	if before != "" {
		before = "if (traced) " + before
	}
	return before, "if (UNLIKELY(traced) && trace_return()) { " + after + leave + " }"
}
