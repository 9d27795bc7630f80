package main

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"commprof/analysis/placement"
	"commprof/profile"
	"commprof/report/view/choice"
	"commprof/report/view/shape"
	"commprof/slurm"
)

func placeCommand(load loadConfig) *cobra.Command {
	var flags worldFlags
	var output string
	command := &cobra.Command{
		Use:   "place JOBID|FILE|DIR",
		Short: "Find a mapping of ranks to nodes that sends less between nodes",
		Example: `  commprof place 1234

In the next job's script:
  commprof place 1234 -o hosts && SLURM_HOSTFILE=hosts srun --distribution=arbitrary ./app`,
		RunE: func(command *cobra.Command, arguments []string) error {
			world, notes, err := flags.findMeasuredWorld(command, load, arguments[0])
			if errors.Is(err, profile.ErrNotProfile) {
				return fmt.Errorf("%w; a CSV will not do, as it does not say which node each rank was on", err)
			}
			if err != nil {
				return err
			}
			plan := shape.PlacementOf(placement.Of(world))
			text := plan.Advice(arguments[0], flags.number)
			if command.Flags().Changed("output") {
				if err := writeHostFile(command, plan.Plan, destination(output)); err != nil {
					return err
				}
				text = plan.Written(output)
			}
			return flags.printText(command, plan, flags.soFar(text), append(notes, choice.MatrixGaps(world)...)...)
		},
	}
	flags.addTo(command, "1234")
	flags.addFormat(command)
	command.Flags().StringVarP(&output, "output", "o", "", "inside an allocation, write each rank's host to `FILE`, for SLURM_HOSTFILE")
	return command
}

// writeHostFile writes one whatever the plan proposes, so that a script which counts on the file always works.
func writeHostFile(command *cobra.Command, plan placement.Plan, path destination) error {
	if !path.isFile() {
		return errors.New("-o needs the name of a file, which srun then reads")
	}
	if err := path.check(); err != nil {
		return err
	}
	allocation, err := slurm.CurrentAllocation(os.Getenv)
	if errors.Is(err, slurm.ErrNoAllocation) {
		return fmt.Errorf("%w: -o names the next job's nodes, so put this command in that job's script, before srun", err)
	} else if err != nil {
		return err
	}
	hosts, err := plan.HostOfRank(allocation.Hosts, allocation.Room)
	if err != nil {
		return err
	}
	return path.write(command, []byte(strings.Join(hosts, "\n")+"\n"))
}
