package main

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
)

var update = flag.Bool("update", false, "rewrite docs/commands.md")

func TestCommandsPageIsCurrent(t *testing.T) {
	const path = "../../docs/commands.md"
	root := rootCommand()
	page := "# Commands\n\n<!-- Written from the commands' help by: go test ./cmd/commprof -update -->\n\n| Command | Does |\n|---|---|\n"
	for _, command := range leafCommands(root) {
		page += fmt.Sprintf("| [%s](#%s) | %s |\n", strings.TrimPrefix(command.CommandPath(), "commprof "),
			strings.ReplaceAll(command.CommandPath(), " ", "-"), command.Short)
	}
	page += "\nAll take `--help`, and this:\n" + optionTable(root.PersistentFlags())
	for _, command := range leafCommands(root) {
		page += fmt.Sprintf("\n## %s\n\n```\n%s\n```\n\n%s\n",
			command.CommandPath(), command.UseLine(), cmp.Or(command.Long, command.Short+"."))
		page += optionTable(command.LocalFlags())
		if command.Example != "" {
			page += "\n```\n" + strings.ReplaceAll("\n"+command.Example, "\n  ", "\n")[1:] + "\n```\n"
		}
	}
	if *update {
		if err := os.WriteFile(path, []byte(page), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	if written, err := os.ReadFile(path); string(written) != page {
		t.Error("docs/commands.md is out of date: run go test ./cmd/commprof -update", err)
	}
}

func leafCommands(command *cobra.Command) (leaves []*cobra.Command) {
	if !command.HasAvailableSubCommands() {
		return []*cobra.Command{command}
	}
	for _, child := range command.Commands() {
		if child.IsAvailableCommand() {
			leaves = append(leaves, leafCommands(child)...)
		}
	}
	return leaves
}

func optionTable(flags *pflag.FlagSet) string {
	var rows strings.Builder
	flags.VisitAll(func(option *pflag.Flag) {
		names := "--" + option.Name
		if option.Shorthand != "" {
			names = "-" + option.Shorthand + ", " + names
		}
		value, meaning := pflag.UnquoteUsage(option)
		if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, option.DefValue) {
			meaning += " (default " + option.DefValue + ")"
		}
		if !option.Hidden {
			fmt.Fprintf(&rows, "| `%s` | %s |\n", strings.TrimSpace(names+" "+value), strings.ReplaceAll(meaning, "|", `\|`))
		}
	})
	if rows.Len() == 0 {
		return ""
	}
	return "\n| Option | Meaning |\n|---|---|\n" + rows.String()
}
