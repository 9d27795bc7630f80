package main

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"

	"commprof/collector/preload"
	"commprof/collector/rundir"
	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/internal/profile"
)

// Slurm's ids for the steps that it names.
const (
	batchStep       = 0xfffffffb
	interactiveStep = 0xfffffffa
)

// How much of a step's command line is kept.
const maxWords, maxWordLength = 32, 1024

// step is what the front knows of the step that is about to start.
type step struct {
	configPath, libraryDir  string
	options                 string
	wholeJob                bool
	jobID, stepID, uid, gid uint32
	groups                  []uint32
	arguments               []string
	environment             map[string]string
}

// begin records the step for the collector and returns the changes to its environment.
// It touches only local files, and never waits for anyone.
//
// A step that is not profiled, even through an error, sheds any probe that it
// inherited. Otherwise its ranks would write into the job that submitted it.
func (s step) begin() (changes []preload.Change, locks []int, err error) {
	getenv := func(name string) string { return s.environment[name] }
	off := preload.Off(getenv)
	chosen, err := options.Parse(s.options)
	if err != nil || chosen.Off && !s.wholeJob {
		return off, nil, err
	}
	settings, err := config.Load(s.configPath)
	if err != nil {
		return off, nil, err
	}
	probe := filepath.Join(s.libraryDir, preload.ProbeName)
	if err := checkProbe(probe); err != nil {
		return off, nil, err
	}
	job := rundir.Job{Root: settings.RunDir, ID: s.jobID, UID: s.uid}
	held, err := job.Begin(s.record())
	switch {
	case err != nil:
		return off, nil, err
	case chosen.Off:
		return off, held[:], nil
	default:
		return preload.On(getenv, probe, job.Ranks(), settings.Probe.Exclude), held[:], nil
	}
}

// checkProbe keeps the loader from complaining in every process of the job.
func checkProbe(probe string) error {
	if !preload.CanLoad(probe) {
		return fmt.Errorf("LD_PRELOAD cannot name %s: install commprof under a path with no space, colon or dollar sign", probe)
	}
	for path, needed := probe, os.FileMode(0o004); path != "/"; path, needed = filepath.Dir(path), 0o001 {
		info, err := os.Stat(path)
		if err != nil {
			return err
		}
		if info.Mode()&needed == 0 {
			return fmt.Errorf("users cannot load the probe, because %s is closed to them", path)
		}
	}
	return nil
}

func (s step) record() rundir.Record {
	node := os.Getenv("SLURMD_NODENAME") // slurmstepd's own, not the user's
	if node == "" {
		node, _ = os.Hostname()
	}
	record := rundir.Record{
		Step: profile.Step{
			ID: strconv.FormatUint(uint64(s.stepID), 10), Node: node, Start: time.Now().UTC(), Options: s.options, WholeJob: s.wholeJob,
		},
		GID: s.gid, Groups: s.groups, Directory: s.environment["PWD"], Path: s.environment["PATH"],
	}
	switch s.stepID {
	case batchStep:
		record.ID = "batch"
	case interactiveStep:
		record.ID = "interactive"
	default:
		for _, word := range s.arguments[:min(len(s.arguments), maxWords)] {
			record.Command = append(record.Command, word[:min(len(word), maxWordLength)])
		}
	}
	return record
}
