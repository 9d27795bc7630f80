// A profiled step in slurmstepd: the only place where Go is loaded.
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

// Logs any failure, and lets the step run unprofiled.
void step_begin(spank_t spank, const char *options, bool whole_job, const char *config_path);

void step_end(void);
