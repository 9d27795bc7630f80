// Package allow reads allow.txt, the list of what the probe may record of MPI_T and the environment.
package allow

import (
	_ "embed"
	"strings"
)

//go:embed allow.txt
var shipped string

// Kinds of entries. The probe's notes carry them too.
const (
	Performance = "performance"
	Eager       = "eager"
	Forced      = "forced"
	Control     = "control"
	Component   = "component"
	Environment = "environment"
)

// Shipped returns the list as the probe reads it: each entry ends in a semicolon.
func Shipped() string {
	var list strings.Builder
	for line := range strings.Lines(shipped) {
		if words := strings.Fields(line); len(words) > 0 && words[0][0] != '#' {
			list.WriteString(Entries(words[0], []string{strings.Join(words[1:], " ")}))
		}
	}
	return list.String()
}

// Entries returns entries of one kind in that form. Each item is a pattern and any conditions.
func Entries(kind string, items []string) string {
	var list strings.Builder
	for _, item := range items {
		list.WriteString(kind + " " + item + ";")
	}
	return list.String()
}
