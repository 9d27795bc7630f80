// The --profile-comm option, in every context.
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

int option_register(spank_t spank);

// The option's value, which may be empty, or NULL if the option was not given.
const char *option_value(spank_t spank);

bool option_is_off(const char *value);
bool option_wants_mail(const char *value);

// Whether sbatch, salloc or srun has the option only from the job that it runs in.
bool option_is_inherited(void);

// Remembers the value that it is first called with, which may be NULL, and compares later ones with that.
bool option_differs_from_first(const char *value);
