package main

import (
	"errors"
	"fmt"
	"io/fs"
	"strconv"

	"github.com/spf13/cobra"

	"commprof/analysis/replay"
	"commprof/internal/config"
	"commprof/local"
	"commprof/profile"
	"commprof/server/api"
)

// runFlag chooses among the runs of a job that was requeued.
type runFlag struct {
	run    int  // 0 for the latest
	traces bool // the command needs them, so the server is to send them too
}

func (f *runFlag) addTo(command *cobra.Command) {
	command.Flags().Func("run", "take a requeued job's `N`th run, counting from 1 (default the latest)", func(text string) error {
		if f.run, _ = strconv.Atoi(text); f.run < 1 {
			return errors.New("runs count from 1")
		}
		return nil
	})
}

// findProfile asks the server about a job id, even where a file or folder has that name, unless it holds a profile.
func (f *runFlag) findProfile(command *cobra.Command, load loadConfig, name string) (*profile.Profile, error) {
	if f.run == 0 {
		found, err := local.Load(name)
		if errors.Is(err, fs.ErrNotExist) {
			err = fmt.Errorf("%q is not a job id, and there is no such file or folder", name)
		}
		if err == nil {
			return found, replay.Annotate(command.Context(), found) // ranks that each wrote a file could not
		} else if !api.IsJobID(name) {
			return nil, err
		}
	} else if !api.IsJobID(name) {
		return nil, fmt.Errorf("--run needs a job id, and %q is not one", name)
	}
	settings, err := load()
	if err != nil {
		return nil, err
	}
	found, _, err := f.fetch(command, settings, name)
	return found, err
}

func (f *runFlag) fetch(command *cobra.Command, settings *config.Config, job string) (*profile.Profile, api.Which, error) {
	found, which, err := api.Fetch(command.Context(), settings, job, f.run, f.traces)
	if f.run == 0 && which.Of > 1 {
		command.PrintErrf("Job %s has %d runs. This is about the latest; choose another with --run N.\n", job, which.Of)
	}
	return found, which, err
}
