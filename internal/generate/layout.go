package main

import (
	"fmt"
	"reflect"
	"regexp"
	"strings"

	"commprof/collector/segment"
)

func layoutHeader() string {
	var out strings.Builder
	out.WriteString(banner("collector/segment/layout.go"))
	out.WriteString("#pragma once\n\n#include <stddef.h>\n#include <stdint.h>\n\n")
	for _, constant := range []struct {
		name  string
		value any
	}{
		{"SEGMENT_MAGIC", uint64(segment.Magic)}, {"SEGMENT_VERSION", segment.Version},
		{"MAX_CALLS", segment.MaxCalls}, {"MAX_THREADS", segment.MaxThreads}, {"MAX_COMMS", segment.MaxComms},
		{"MAX_MODULES", segment.MaxModules}, {"MAX_CELLS", segment.MaxCells}, {"MAX_PEERS", segment.MaxPeers},
		{"MAX_STACKS", segment.MaxStacks}, {"MAX_FRAMES", segment.MaxFrames},
		{"SUFFIX_STARTING", segment.SuffixStarting}, {"SUFFIX_RECORDING", segment.SuffixRecording},
		{"SUFFIX_UNKNOWN_ABI", segment.SuffixUnknownABI}, {"SUFFIX_NO_SPACE", segment.SuffixNoSpace},
		{"SUFFIX_EXCLUDED", segment.SuffixExcluded}, {"SUFFIX_BYPASSED", segment.SuffixBypassed},
		{"DIRECTORY_VARIABLE", segment.DirectoryVariable}, {"EXCLUDE_VARIABLE", segment.ExcludeVariable},
		{"LIMIT_REQUESTS", segment.LimitRequests}, {"LIMIT_STACKS", segment.LimitStacks},
		{"LIMIT_MODULES", segment.LimitModules}, {"LIMIT_COMMS", segment.LimitComms},
		{"TAG_CALL", segment.TagCall}, {"TAG_CLASS", segment.TagClass}, {"TAG_PIECE", segment.TagPiece},
		{"TAG_COMM", segment.TagComm}, {"TAG_THREAD", segment.TagThread},
		{"SCRIPT_FRAME", uint64(segment.ScriptFrame)},
	} {
		fmt.Fprintf(&out, "#define %s %#v\n", constant.name, constant.value)
	}
	writeStruct(&out, reflect.TypeFor[segment.Layout](), map[reflect.Type]bool{})
	return out.String()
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
		if name == "_" {
			name = "padding"
		}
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
	case reflect.Uint8:
		return "char"
	default:
		return goType.Kind().String() + "_t"
	}
}

func snakeCase(name string) string {
	name = strings.ReplaceAll(name, "ID", "Id")
	return strings.ToLower(regexp.MustCompile(`([a-z])([A-Z])`).ReplaceAllString(name, "${1}_${2}"))
}
