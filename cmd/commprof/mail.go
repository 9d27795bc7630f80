package main

import (
	"errors"

	"github.com/spf13/cobra"

	"commprof/server/api"
)

func mailCommand(load loadConfig) *cobra.Command {
	var out output
	command := &cobra.Command{
		Use: "mail [on|off]", Short: "Stop or allow mail about the jobs that your site profiles by default",
		ValidArgs: []string{"on", "off"},
		RunE: func(command *cobra.Command, arguments []string) error {
			var wanted *bool
			if len(arguments) == 1 && (arguments[0] == "on" || arguments[0] == "off") {
				wanted = new(arguments[0] == "on")
			} else if len(arguments) > 0 {
				return errors.New("give on or off, or nothing to see which holds, as in: commprof mail off")
			}
			settings, err := load()
			if err != nil {
				return err
			}
			choice, err := api.ChooseMail(command.Context(), settings, wanted)
			if err != nil {
				return err
			}
			text := "You get no mail about jobs that your site profiles by default. `commprof mail on` allows it again.\n"
			if choice.Unasked {
				text = "You may get mail about a large loss in a job that your site profiles by default. `commprof mail off` stops it.\n"
			}
			return out.printText(command, choice,
				text+"A job that you give --profile-comm is mailed either way, unless you give --profile-comm=nomail.\n")
		},
	}
	out.addFormat(command)
	return command
}
