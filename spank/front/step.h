// A profiled step in slurmstepd: the only place where Go is loaded.
#pragma once

#include <slurm/spank.h>

#include "step_library.h"

// Fills in what Slurm knows of the step. Logs any failure, and lets the step run unprofiled.
void step_begin(spank_t spank, struct commprof_step step);

void step_end(void);
