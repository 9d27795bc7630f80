// Command generate derives files from the call table and from Go definitions. It prints the probe's wrappers, which only the build
// needs, and writes or checks the files that are committed. It runs in the repository's root.
package main

import (
	"errors"
	"fmt"
	"os"
	"regexp"
	"strings"

	"commprof/probe/calls"
	"commprof/probe/preload"
)

func main() {
	if err := run(strings.Join(os.Args[1:], " ")); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func run(action string) error {
	if action == "wrappers" {
		return writeWrappers(os.Stdout, calls.All())
	}
	if action != "write" && action != "check" {
		return errors.New("usage: generate wrappers|write|check")
	}
	script, err := os.ReadFile("etc/apptainer-env.sh")
	if err != nil {
		return err
	}
	script = regexp.MustCompile(`for narrow in [^;]*`).ReplaceAll(script, []byte("for narrow in "+preload.NarrowLoaders))
	var failures []error
	for path, text := range map[string]string{
		"etc/apptainer-env.sh":            string(script),
		"probe/output/layout_generated.h": layoutHeader(),
		"probe/output/trace_generated.h":  traceHeader(),
		"probe/output/room_generated.h":   roomHeader(),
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
