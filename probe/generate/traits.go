package main

import (
	"fmt"
	"slices"
	"strings"

	"commprof/probe/calls"
	"commprof/profile"
)

// traitsSource writes profile.TraitsOf, with one case for each set of calls that are alike.
func traitsSource(table []calls.Call) string {
	var kinds []string
	names := map[string][]string{}
	for _, call := range table {
		kind := traitsOf(call)
		if names[kind] == nil {
			kinds = append(kinds, kind)
		}
		names[kind] = append(names[kind], fmt.Sprintf("%q", call.Name))
	}
	var out strings.Builder
	out.WriteString(banner("probe/calls/calls.txt") + `
package profile

// TraitsOf returns the traits of a call such as "MPI_Send". Any other name has none.
func TraitsOf(call string) Traits {
	switch call {
`)
	for _, kind := range kinds {
		var lines []string
		for line := range slices.Chunk(names[kind], 4) {
			lines = append(lines, strings.Join(line, ", "))
		}
		fmt.Fprintf(&out, "\tcase %s:\n\t\treturn Traits{%s}\n", strings.Join(lines, ",\n\t\t"), kind)
	}
	return out.String() + "\t}\n\treturn Traits{}\n}\n"
}

func traitsOf(call calls.Call) string {
	traits, collective := slices.Clone(call.Traits), call.Family == profile.FamilyCollective
	for trait, has := range map[string]bool{
		"StartsMPI":   call.Starts,
		"EndsMPI":     call.Ends,
		"Persistent":  call.Persistent,
		"Nonblocking": !call.Persistent && call.MakesRequest(),
		"ReadsFile":   call.Rule.Name == "read",
		"Rooted":      collective && call.Takes("root"),
		"Reduces":     collective && call.Takes("op"),
	} {
		if has {
			traits = append(traits, trait)
		}
	}
	slices.Sort(traits)
	fields := []string{fmt.Sprintf("Family: %q", call.Family)}
	for _, trait := range traits {
		fields = append(fields, trait+": true")
	}
	return strings.Join(fields, ", ")
}
