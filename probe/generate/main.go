// Command generate writes one of the C files that are derived from Go definitions to stdout.
package main

import (
	"fmt"
	"os"

	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/probe/calls"
	"commprof/probe/preload"
	"commprof/probe/segment"
)

func main() {
	generators := map[string]func() string{
		"layout":   layoutHeader,
		"trace":    traceHeader,
		"options":  optionsHeader,
		"wrappers": func() string { return wrappersSource(calls.All()) },
	}
	if len(os.Args) != 2 || generators[os.Args[1]] == nil {
		fmt.Fprintln(os.Stderr, "usage: generate layout|trace|options|wrappers")
		os.Exit(2)
	}
	fmt.Print(generators[os.Args[1]]())
}

func banner(source string) string {
	return "// Code generated from " + source + " by `make generate`. DO NOT EDIT.\n"
}

func optionsHeader() string {
	return banner("internal/options, internal/config and collector") + fmt.Sprintf(`#pragma once

#define OPTIONS_ITEM_PATTERN %q
#define OPTIONS_VALID %q
#define OPTIONS_MAX_LENGTH %d
#define DIRECTORY_VARIABLE %q
#define OFF_FILE_VARIABLE %q
#define MOUNTED_VARIABLE %q
#define SUFFIX_CONTAINER %q
#define POLICY_JOB_VARIABLE %q
#define PROBE_NAME %q
#define DEFAULT_CONFIG %q
#define POLICY_PATTERN %q
`, options.ItemPattern, options.Valid, options.MaxLength, segment.DirectoryVariable, segment.OffFileVariable,
		segment.MountedVariable, segment.SuffixContainer, preload.PolicyJobVariable, preload.ProbeName, config.DefaultPath, config.PolicyPattern)
}
