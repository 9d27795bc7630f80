// Steps that Slurm or Pyxis starts in a container, whose loader would miss the probe and complain in every process.
#pragma once

#include <slurm/spank.h>

// In srun, sbatch and salloc. Slurm 22.05 copies a step's environment into the bundle before slurmstepd has plugins.
void container_before_launch(spank_t spank);

// In slurmstepd, as the user. Takes the probe out of such a step, and leaves the collector a mark.
void container_before_tasks(spank_t spank);
