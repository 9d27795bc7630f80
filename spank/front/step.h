// Hands a step to the plugin's Go program.
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

struct commprof_step {
    const char *config_path; // empty for the default
    const char *off_file;
    const char *options; // NULL if the user did not give the option
    bool whole_job;      // sbatch or salloc had the option
    bool policy_job;     // the batch step was profiled by policy
};

// Records the step and changes its environment. On any failure it logs why, and the step runs unprofiled.
void step_begin(spank_t spank, struct commprof_step step);

// Marks the step's end for the collector.
void step_end(void);
