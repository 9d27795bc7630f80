package main

import (
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"math"
	"reflect"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/internal/release"
	"commprof/probe/preload"
	"commprof/probe/segment"
	"commprof/profile/reason"
	"commprof/profile/trace"
)

const structsPreamble = "#pragma once\n\n#include <stddef.h>\n#include <stdint.h>\n\n"

func layoutHeader() string {
	const source = "probe/segment/layout.go"
	var out strings.Builder
	out.WriteString(banner(source) + structsPreamble)
	writeConstants(&out, source)
	define(&out, map[string]any{
		"PROBE_NAME": preload.ProbeName, "OTHER_RUNTIMES": reason.OtherRuntimes,
		"GPU_VARIABLES": segment.GPUVariables, "NO_GPUS": segment.NoGPUs,
	})
	writeStruct(&out, reflect.TypeFor[segment.Layout](), map[reflect.Type]bool{})
	return out.String()
}

func traceHeader() string {
	const layout, format = "probe/segment/trace_layout.go", "profile/trace/format.go"
	var out strings.Builder
	out.WriteString(banner(layout+" and profile/trace") + structsPreamble)
	writeConstants(&out, layout)
	writeConstants(&out, format)
	numbers := map[string]any{
		"KIND_SEND": trace.Send, "KIND_RECEIVE": trace.Receive, "KIND_PROBE": trace.Probe,
		"KIND_COLLECTIVE": trace.Collective, "KIND_COMPLETE": trace.Complete, "KIND_RELEASE": trace.Release,
		"MODE_STANDARD": trace.Standard, "MODE_SYNCHRONOUS": trace.Synchronous, "MODE_BUFFERED": trace.Buffered,
		"NO_PEER": trace.NoPeer, "NO_TAG": trace.NoTag,
	}
	for number, name := range trace.Operations() {
		numbers["OPERATION_"+strings.ToUpper(name)] = number
	}
	define(&out, numbers)
	writeStruct(&out, reflect.TypeFor[segment.TraceHeader](), map[reflect.Type]bool{})
	return out.String()
}

func roomHeader() string {
	const source = "probe/segment/room.go"
	var out strings.Builder
	out.WriteString(banner(source) + "#pragma once\n\n")
	writeConstants(&out, source)
	return out.String()
}

func optionsHeader() string {
	var out strings.Builder
	out.WriteString(banner("internal/options, internal/config and probe") + "#pragma once\n\n")
	define(&out, map[string]any{
		"OPTIONS_ITEM_PATTERN": options.ItemPattern, "OPTIONS_VALID": options.Valid, "OPTIONS_MAX_LENGTH": options.MaxLength,
		"DIRECTORY_VARIABLE": segment.DirectoryVariable, "OFF_FILE_VARIABLE": segment.OffFileVariable,
		"MOUNTED_VARIABLE": segment.MountedVariable, "SUFFIX_CONTAINER": segment.SuffixContainer,
		"POLICY_JOB_VARIABLE": preload.PolicyJobVariable, "PROBE_NAME": preload.ProbeName,
		"STEP_PROGRAM": release.StepProgram, "DEFAULT_CONFIG": config.DefaultPath, "POLICY_PATTERN": config.PolicyPattern,
	})
	return out.String()
}

// define writes a macro for each string or integer.
func define(out *strings.Builder, values map[string]any) {
	for _, name := range slices.Sorted(maps.Keys(values)) {
		format := "#define %s (%d)\n"
		if _, isText := values[name].(string); isText {
			format = "#define %s %q\n"
		}
		fmt.Fprintf(out, format, name, values[name])
	}
}

// writeConstants defines each constant of a Go file that imports nothing, so that no list of them can fall behind.
func writeConstants(out *strings.Builder, path string) {
	positions := token.NewFileSet()
	file, err := parser.ParseFile(positions, path, nil, 0)
	if err != nil {
		panic(err) // make runs this from the repository's root
	}
	checked, err := new(types.Config).Check("segment", positions, []*ast.File{file}, nil)
	if err != nil {
		panic(err)
	}
	for _, name := range checked.Scope().Names() {
		if constant, ok := checked.Scope().Lookup(name).(*types.Const); ok {
			value := constant.Val().ExactString()
			if number, err := strconv.ParseUint(value, 10, 64); err == nil && number > math.MaxInt32 {
				value = fmt.Sprintf("%#xU", number)
			}
			if value[0] == '-' {
				value = "(" + value + ")"
			}
			fmt.Fprintf(out, "#define %s %s\n", strings.ToUpper(snakeCase(name)), value)
		}
	}
}

// writeStruct declares a struct after the ones it contains, and asserts Go's offsets.
func writeStruct(out *strings.Builder, record reflect.Type, written map[reflect.Type]bool) {
	if record.Kind() != reflect.Struct || written[record] {
		return
	}
	written[record] = true
	var members, assertions strings.Builder
	for field := range record.Fields() {
		name, element, extent := snakeCase(field.Name), field.Type, ""
		if element.Kind() == reflect.Array {
			element, extent = element.Elem(), fmt.Sprintf("[%d]", element.Len())
		}
		writeStruct(out, element, written)
		fmt.Fprintf(&members, "    %s %s%s;\n", cType(element), name, extent)
		fmt.Fprintf(&assertions, "_Static_assert(offsetof(%s, %s) == %d, \"differs from Go\");\n", cType(record), name, field.Offset)
	}
	fmt.Fprintf(out, "\n%s {\n%s};\n%s", cType(record), members.String(), assertions.String())
	fmt.Fprintf(out, "_Static_assert(sizeof(%s) == %d, \"differs from Go\");\n", cType(record), record.Size())
}

func cType(goType reflect.Type) string {
	switch goType.Kind() {
	case reflect.Struct:
		return "struct segment_" + snakeCase(goType.Name())
	case reflect.Float64:
		return "double"
	case reflect.Uint8:
		return "char"
	default:
		return goType.Kind().String() + "_t"
	}
}

func snakeCase(name string) string {
	name = regexp.MustCompile(`([A-Z])([A-Z][a-z])`).ReplaceAllString(name, "${1}_${2}")
	return strings.ToLower(regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "${1}_${2}"))
}
