// Package mpit asks an MPI library, through its launcher, what its tool interface offers.
package mpit

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"commprof/internal/config"
	"commprof/local/launcher"
	"commprof/probe/allow"
	"commprof/probe/preload"
	"commprof/probe/segment"
	"commprof/profile"
)

// Listing is what a library offers with the transport that it chose.
type Listing struct {
	Library     string     `json:"library"`
	Performance []Variable `json:"performance"`
	Control     []Variable `json:"control"`
}

// Variable is one MPI_T variable.
type Variable struct {
	Name        string `json:"name"`
	Class       string `json:"class,omitempty"` // of a performance variable
	Value       string `json:"value,omitempty"` // of a control variable
	Allowed     bool   `json:"allowed"`         // it is on the allow-list
	Description string `json:"description"`
}

// Values returns the control variables by name.
func (l *Listing) Values() map[string]string {
	values := map[string]string{}
	for _, variable := range l.Control {
		values[variable.Name] = variable.Value
	}
	return values
}

// Request says whom to ask.
type Request struct {
	Launcher  []string
	Library   string // empty for the launcher's own
	Libraries string // commprof's folder
	Settings  *config.Config
}

// List starts MPI once. The launcher's words may end in a program of the user's, which is then stopped in MPI_Init.
func List(ctx context.Context, request Request) (*Listing, error) {
	path, err := exec.LookPath(request.Launcher[0])
	if err != nil {
		return nil, fmt.Errorf("%s: command not found", request.Launcher[0])
	}
	words := request.Launcher
	switch {
	case slices.Contains(words, "--format") || slices.Contains(words, "--library"):
		return nil, errors.New("commprof's own options go before the launcher, as in: commprof mpit --format json -- mpirun -n 2")
	case launcher.EndsInProgram(words) && request.Library != "":
		return nil, errors.New("the line ends in a program, which has a library of its own: leave out one of the two")
	case !launcher.EndsInProgram(words):
		words = slices.Concat(words, []string{filepath.Join(request.Libraries, segment.StarterName)},
			launcher.Libraries(path, request.Library))
	}
	command := exec.CommandContext(ctx, words[0], words[1:]...)
	changes := preload.On(os.Getenv, filepath.Join(request.Libraries, preload.ProbeName), "", preload.Plan{Settings: request.Settings})
	command.Env = preload.Apply(os.Environ(), append(changes, preload.Change{Name: segment.ListVariable, Value: "1"}))
	var problems bytes.Buffer
	command.Stderr = &problems
	output, err := command.Output()
	if listing := Parse(string(output)); listing.Library != "" {
		return listing, nil
	}
	return nil, fmt.Errorf("no MPI started under %s (%w); name its library with --library FILE, "+
		"or end the line with a program that uses it\n%s",
		words[0], cmp.Or(err, errors.New("it exited normally")), strings.TrimSpace(problems.String()))
}

// Parse takes the probe's lines out of whatever else was printed. A launcher may put a label before each.
func Parse(output string) *Listing {
	listing := &Listing{Performance: []Variable{}, Control: []Variable{}}
	for line := range strings.Lines(strings.ToValidUTF8(output, "?")) {
		_, record, _ := strings.Cut(line, segment.ListMark+"\t")
		fields := strings.Split(strings.TrimRight(record, "\r\n"), "\t")
		if len(fields) != 5 {
			continue
		}
		variable := Variable{Name: fields[1], Allowed: fields[3] != "", Description: strings.Join(strings.Fields(fields[4]), " ")}
		switch fields[0] {
		case allow.Performance:
			class, _ := strconv.ParseUint(fields[2], 10, 64)
			variable.Class = cmp.Or(segment.ClassName(class), "other")
			listing.Performance = append(listing.Performance, variable)
		case allow.Control:
			variable.Value = fields[2]
			listing.Control = append(listing.Control, variable)
		default:
			listing.Library = strings.TrimSpace(profile.LibraryName(fields[1]) + " " + fields[2])
		}
	}
	for _, variables := range [][]Variable{listing.Performance, listing.Control} {
		slices.SortStableFunc(variables, func(a, b Variable) int { return cmp.Compare(a.Name, b.Name) })
	}
	return listing
}

// Text gives each variable one line, for grep.
func (l *Listing) Text() string {
	var text strings.Builder
	fmt.Fprintf(&text, "%s has %d performance and %d control variables. * marks those on commprof's allow-list.\n",
		l.Library, len(l.Performance), len(l.Control))
	mark := map[bool]string{true: "*", false: " "}
	if len(l.Performance) > 0 {
		text.WriteString("\nPerformance variables\n")
	}
	for _, variable := range l.Performance {
		fmt.Fprintf(&text, "%s %s (%s): %s\n", mark[variable.Allowed], variable.Name, variable.Class, variable.Description)
	}
	text.WriteString("\nControl variables (--format json describes each)\n")
	for _, variable := range l.Control {
		fmt.Fprintf(&text, "%s %s = %s\n", mark[variable.Allowed], variable.Name, variable.Value)
	}
	return text.String()
}
