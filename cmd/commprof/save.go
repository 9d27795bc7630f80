package main

import (
	"errors"
	"fmt"

	"commprof/server/query"

	"github.com/spf13/cobra"
)

func saveCommand(load loadConfig) *cobra.Command {
	var out output
	run := runFlag{traces: true}
	var folder string
	command := &cobra.Command{
		Use:   "save JOBID",
		Short: "Write a job's profile and reports to a folder, to keep or share",
		Long: `Write a job's profile.commprof and report.{txt,html,pdf} to a folder. Every command that takes a
job id takes that folder too, on any machine. The folder and its files are private to you.`,
		Example: `  commprof save 1234
  commprof save 1234_7 -o before-tuning`,
		RunE: func(command *cobra.Command, arguments []string) error {
			if len(arguments) != 1 || !query.IsJobID(arguments[0]) {
				return errors.New("give one job id, as in: commprof save 1234")
			}
			saved, err := run.finder(command, load).Save(command.Context(), arguments[0], folder)
			if err != nil {
				return err
			}
			var notes []string
			if saved.Running {
				notes = append(notes, "The job has not ended, so this is what is known so far. Save it again afterwards.")
			}
			text := fmt.Sprintf("The profile and report.{txt,html,pdf} of job %s are in %s\n", saved.JobID, saved.Folder)
			return out.printText(command, saved, text, notes...)
		},
	}
	command.Flags().StringVarP(&folder, "output", "o", "", "write to `DIR` (default commprof-JOBID)")
	run.addTo(command)
	out.addFormat(command)
	return command
}
