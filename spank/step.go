package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"time"
	"unicode/utf8"

	"commprof/collector/rundir"
	"commprof/internal/config"
	"commprof/internal/options"
	"commprof/probe/preload"
	"commprof/probe/segment"
	"commprof/profile"
)

// Slurm's ids for the steps that it names.
const (
	batchStep       = 0xfffffffb
	interactiveStep = 0xfffffffa
)

// inheritedVariable is set by the front, at submission.
const inheritedVariable = "SLURM_SPANK_COMMPROF_INHERITED"

// How much of a step's command line is kept.
const maxWords, maxWordLength = 32, 1024

// step is what the front knows of the step that is about to start.
type step struct {
	configPath, libraryDir  string
	node                    string
	offFile, options        string
	hasOption               bool
	wholeJob, policyJob     bool // the job has the option, or is profiled by policy
	jobID, stepID, uid, gid uint32
	groups                  []uint32
	arguments               []string
	environment             map[string]string
}

// begin records the step for the collector and returns the changes to its environment.
// The front has already taken out any probe that the step inherited from the plugin.
func (s step) begin() (changes []preload.Change, locks []int, err error) {
	settings, err := config.Load(s.configPath)
	if err != nil {
		return nil, nil, err
	}
	if !s.hasOption && !s.policyJob {
		if covered, err := s.coveredBy(settings.Policy); !covered {
			return nil, nil, err
		}
		s.policyJob = s.leadsJob()
	}
	// The step is inside a `commprof run`, which would see nothing if policy took it.
	if !s.hasOption && s.environment[segment.DirectoryVariable] != "" {
		s.options = "off"
	}
	chosen, err := options.Parse(s.options)
	if err != nil || chosen.Off && !s.wholeJob && !s.policyJob {
		return nil, nil, err
	}
	return s.join(settings, chosen)
}

// join is begin for a step that is to be recorded.
func (s step) join(settings *config.Config, chosen options.Options) (changes []preload.Change, locks []int, err error) {
	probe := filepath.Join(s.libraryDir, preload.ProbeName)
	if err := preload.CheckProbe(probe); err != nil {
		return nil, nil, err
	}
	byPolicy := !s.wholeJob && (!s.hasOption || chosen.Off)
	job := rundir.Job{Root: settings.RunDir, ID: s.jobID, UID: s.uid}
	cgroupName, err := leaveJob(job.ID)
	if err := cmp.Or(err, rundir.Prepare(job.Root)); err != nil {
		return nil, nil, err
	}
	record, quota := s.record(byPolicy), rundir.QuotaFor(settings)
	if !chosen.Off {
		record.Process = os.Getppid()
	}
	held, err := job.Begin(record, quota)
	if err != nil {
		return nil, nil, err
	}
	if !chosen.Off {
		if err := startKeeper(job, quota, cgroupName); err != nil {
			job.Mark(segment.SuffixNoKeeper)
			return nil, held[:], fmt.Errorf("cannot start the job's keeper: %w", err)
		}
		plan := preload.Plan{Options: chosen, Settings: settings, ByPolicy: byPolicy, OffFile: s.offFile}
		changes = preload.On(func(name string) string { return s.environment[name] }, probe, job.Ranks(), plan)
	}
	if s.policyJob && s.leadsJob() {
		changes = append(changes, preload.Change{Name: preload.PolicyJobVariable, Value: s.environment["SLURM_JOB_ID"]})
	}
	return changes, held[:], nil
}

// leadsJob reports whether the job's other steps start from this one.
func (s step) leadsJob() bool { return s.stepID == batchStep || s.stepID == interactiveStep }

func (s step) record(byPolicy bool) rundir.Record {
	node := s.node
	if node == "" {
		node, _ = os.Hostname()
	}
	record := rundir.Record{
		Step: profile.Step{
			ID: strconv.FormatUint(uint64(s.stepID), 10), Node: node, Start: time.Now().UTC(), Options: s.options,
			WholeJob: s.wholeJob || s.policyJob, ByPolicy: byPolicy,
			Inherited: s.wholeJob && s.environment[inheritedVariable] == "1",
		},
		GID: s.gid, Groups: s.groups, Directory: s.environment["PWD"], Path: s.environment["PATH"], Layout: segment.Version,
	}
	if name := s.environment["SLURM_JOB_NAME"]; (s.leadsJob() || utf8.RuneCountInString(name) < len(name)) && len(name) <= maxWordLength {
		record.JobName = name
	}
	switch s.stepID {
	case batchStep:
		record.ID = "batch"
		if task := s.environment["SLURM_ARRAY_JOB_ID"] + "_" + s.environment["SLURM_ARRAY_TASK_ID"]; profile.IsArrayTask(task) {
			record.ArrayTask = task
		}
	case interactiveStep:
		record.ID = "interactive"
	default:
		for _, word := range s.arguments[:min(len(s.arguments), maxWords)] {
			record.Command = append(record.Command, word[:min(len(word), maxWordLength)])
		}
	}
	return record
}
