// The environment that a step will get: the job's in slurmstepd, and the command's own in srun, sbatch and salloc.
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

// NULL if the variable is unset or empty. The value lasts until the next change.
const char *environment_get(spank_t spank, const char *name);

// An empty value removes the variable.
void environment_set(spank_t spank, const char *name, const char *value);

// Whether the step inherits a probe from the one that started it. False for that of a `commprof run`, the user's own.
bool environment_has_plugins_probe(spank_t spank);

// This is in C, so that an inherited probe is shed even if Go cannot load.
void environment_shed_probe(spank_t spank);
