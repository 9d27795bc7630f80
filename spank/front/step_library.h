// The interface between the C front and the Go library. It holds no Slurm type, so that only the
// front must be rebuilt for a new Slurm release.
#pragma once

#include <stdbool.h>
#include <stdint.h>

struct commprof_step {
    // From the front.
    const char *config_path; // empty for the default
    const char *library_dir;
    const char *off_file;
    const char *options; // NULL if the user did not give the option
    bool whole_job;      // sbatch or salloc had the option
    bool policy_job;     // the batch step was profiled by policy
    uint32_t job_id, step_id, uid, gid;
    const uint32_t *groups;
    int group_count;
    char **arguments;
    int argument_count;
    char **environment; // ends in NULL

    // From the library. The front frees the strings.
    char *changes[16]; // "NAME=VALUE" to set, or "NAME" to remove; ends in NULL
    char *error;
    int locks[2]; // held until the step ends; -1 if none
};

typedef void commprof_begin_step_function(struct commprof_step *step);
