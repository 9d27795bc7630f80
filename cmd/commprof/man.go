package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"commprof/internal/config"
	"commprof/internal/release"
	"commprof/internal/userfile"
)

// manCommand is for `make install`. It does without cobra's doc package, which names no flag's value and links a Markdown parser.
func manCommand() *cobra.Command {
	return &cobra.Command{
		Use: "man DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(command *cobra.Command, arguments []string) error {
			date := time.Now()
			if seconds, err := strconv.ParseInt(os.Getenv("SOURCE_DATE_EPOCH"), 10, 64); err == nil {
				date = time.Unix(seconds, 0).UTC()
			}
			return writeManPages(command.Root(), arguments[0], date)
		},
	}
}

func writeManPages(command *cobra.Command, folder string, date time.Time) error {
	for _, child := range listedCommands(command) {
		if err := writeManPages(child, folder, date); err != nil {
			return err
		}
	}
	page := destination(filepath.Join(folder, pageName(command)+".1"))
	return page.stream(command, userfile.Public, userfile.Bytes([]byte(manPage(command, date))))
}

func listedCommands(command *cobra.Command) []*cobra.Command {
	return slices.DeleteFunc(slices.Clone(command.Commands()), func(child *cobra.Command) bool { return !child.IsAvailableCommand() })
}

func pageName(command *cobra.Command) string {
	return strings.ReplaceAll(command.CommandPath(), " ", "-")
}

func manPage(command *cobra.Command, date time.Time) string {
	var page strings.Builder
	write := func(format string, texts ...string) {
		values := make([]any, len(texts))
		for i, text := range texts {
			values[i] = roff(text)
		}
		fmt.Fprintf(&page, format+"\n", values...)
	}
	children, usage := listedCommands(command), command.UseLine()
	if len(children) > 0 {
		usage = command.CommandPath() + " COMMAND"
	}
	write(".TH %s 1 "+date.Format(time.DateOnly)+` "commprof %s"`+"\n.nh\n.ad l", strings.ToUpper(pageName(command)), release.Version())
	write(".SH NAME\n%s \\- %s\n.SH SYNOPSIS\n\\fB%s\\fR%s",
		pageName(command), command.Short, command.CommandPath(), strings.TrimPrefix(usage, command.CommandPath()))
	write(".SH DESCRIPTION\n%s", strings.TrimSpace(cmp.Or(command.Long, command.Short+".")))
	if len(children) > 0 {
		write(".SH COMMANDS")
	}
	for _, child := range children {
		write(".TP\n.BR %s (1)\n%s", pageName(child), child.Short)
	}
	command.InitDefaultVersionFlag()
	write(".SH OPTIONS")
	for _, flags := range []*pflag.FlagSet{command.LocalFlags(), command.InheritedFlags()} {
		flags.VisitAll(func(flag *pflag.Flag) {
			if !flag.Hidden && flag.Name != "help" {
				names, value, meaning := describeFlag(flag)
				write(".TP\n\\fB%s\\fR \\fI%s\\fR\n%s", names, value, meaning)
			}
		})
	}
	if command.Example != "" {
		write(".SH EXAMPLES\n.nf\n%s\n.fi", regexp.MustCompile(`(?m)^  `).ReplaceAllString(command.Example, ""))
	}
	write(".SH FILES\n.TP\n.I %s\nThe configuration. PREFIX/share/commprof/commprof.toml explains each key.\n.SH SEE ALSO",
		config.DefaultPath)
	if command.HasParent() {
		write(".BR %s (1).", pageName(command.Parent()))
	}
	write("The manual is in PREFIX/share/doc/commprof, where PREFIX is /usr for the packages.")
	return page.String()
}

func describeFlag(flag *pflag.Flag) (names, value, meaning string) {
	if names = "--" + flag.Name; flag.Shorthand != "" {
		names = "-" + flag.Shorthand + ", " + names
	}
	if value, meaning = pflag.UnquoteUsage(flag); !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
		meaning += " (default " + flag.DefValue + ")"
	}
	return names, value, meaning
}

// roff keeps text from being taken for a request or set as typography, so that commands can be copied from the page.
func roff(text string) string {
	text = strings.NewReplacer(`\`, `\e`, "-", `\-`, "'", `\(aq`, "~", `\(ti`, "^", `\(ha`).Replace(text)
	text = regexp.MustCompile("`([^`]*)`").ReplaceAllString(text, `\fB$1\fR`)
	return regexp.MustCompile(`(?m)^\.`).ReplaceAllString(text, `\&.`)
}
