package main

import (
	"errors"
	"fmt"
	"os"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"commprof/analysis/placement"
	"commprof/internal/words"
	"commprof/profile"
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
			world, notes, err := flags.findWorld(command, load, arguments)
			if errors.Is(err, profile.ErrNotProfile) {
				return fmt.Errorf("%w; a CSV will not do, as it does not say which node each rank was on", err)
			}
			if err != nil {
				return err
			}
			plan := placement.Of(world)
			advice := adviceOn(plan, arguments[0], flags.number)
			if command.Flags().Changed("output") {
				if err := writeHostFile(plan, output); err != nil {
					return err
				}
				advice = "Wrote the host file. Start the program with:\n  " + plan.SrunWithHostFile(words.Shell(output), "./app") + "\n"
			}
			result := struct {
				placement.Plan
				Description string `json:"description"`
				NodeOfRank  []int  `json:"node_of_rank"`
			}{plan, plan.Description(), plan.NodeOfRank}
			return flags.printText(command, result, flags.soFar(plan.Description()+"\n"+advice), notes...)
		},
	}
	flags.addTo(command)
	command.Flags().StringVarP(&output, "output", "o", "", "inside an allocation, write each rank's host to `FILE`, for SLURM_HOSTFILE")
	return command
}

func adviceOn(plan placement.Plan, source string, world int) string {
	if plan.Distribution == "" {
		return ""
	}
	line := fmt.Sprintf("srun --nodes=%d --ntasks=%d --distribution=%s ./app", plan.Nodes, plan.Ranks, plan.Distribution)
	if plan.Distribution == placement.Arbitrary {
		if source = words.Shell(source); world > 0 {
			source += " --world " + strconv.Itoa(world)
		}
		line = strings.Join(plan.HostFileCommands(source, "./app"), " && ")
	}
	return fmt.Sprintf("\nIn the next job, with %d ranks on %d nodes as before, start the program with:\n  %s\n\n"+
		"That takes the bytes between nodes from %s to %s. Collectives are not counted.\n",
		plan.Ranks, plan.Nodes, line, words.Bytes(plan.CrossingBytes), words.Bytes(plan.BestCrossingBytes))
}

// writeHostFile writes one whatever the plan proposes, so that a script which counts on the file always works.
func writeHostFile(plan placement.Plan, path string) error {
	if path == "" || path == "-" {
		return errors.New("-o needs the name of a file, which srun then reads")
	}
	if isProfile(path) {
		return fmt.Errorf("%s is a profile, and the host file would overwrite it", path)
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
	return os.WriteFile(path, []byte(strings.Join(hosts, "\n")+"\n"), 0o666)
}
