// The environment that a step will get: the job's in slurmstepd, and the command's own in srun, sbatch and salloc.
#pragma once

#include <slurm/spank.h>

// NULL if the variable is unset or empty. The value lasts until the next change.
const char *environment_get(spank_t spank, const char *name);

// An empty value removes the variable.
void environment_set(spank_t spank, const char *name, const char *value);
