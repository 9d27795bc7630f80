// The probe that a step inherits from the one that started it. This is in C, so that it is shed even if Go cannot load.
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

// False for the probe of a `commprof run`, which is the user's own.
bool inherited_from_plugin(spank_t spank);

void inherited_shed(spank_t spank);
