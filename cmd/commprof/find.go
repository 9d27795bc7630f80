package main

import (
	"errors"
	"strconv"

	"github.com/spf13/cobra"

	"commprof/local"
	"commprof/profile"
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

func (f *runFlag) finder(command *cobra.Command, load loadConfig) local.Finder {
	return local.Finder{Run: f.run, Traces: f.traces, Settings: load, Log: command.ErrOrStderr()}
}

func (f *runFlag) findProfile(command *cobra.Command, load loadConfig, name string) (*profile.Profile, error) {
	return f.finder(command, load).Find(command.Context(), name)
}
