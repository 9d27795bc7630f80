// Command generate derives files from the call table and from Go definitions. It prints the probe's wrappers, which only the build
// needs, and writes or checks the files that are committed. It runs in the repository's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/probe/calls"
	"commprof/probe/preload"
	"commprof/probe/segment"
)

func main() {
	if err := run(strings.Join(os.Args[1:], " ")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(action string) error {
	if action == "wrappers" {
		_, err := fmt.Print(wrappersSource(calls.All()))
		return err
	}
	if action != "write" && action != "check" {
		return errors.New("usage: generate wrappers|write|check")
	}
	var failures []error
	for path, text := range map[string]string{
		"probe/output/layout_generated.h": layoutHeader(),
		"probe/output/trace_generated.h":  traceHeader(),
		"spank/front/options_generated.h": optionsHeader(),
		"profile/calls_generated.go":      traitsSource(calls.All()),
	} {
		if action == "write" {
			failures = append(failures, os.WriteFile(path, []byte(text), 0o644))
		} else if stored, _ := os.ReadFile(path); string(stored) != text {
			failures = append(failures, fmt.Errorf("%s is out of date: run make generate", path))
		}
	}
	return errors.Join(failures...)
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
