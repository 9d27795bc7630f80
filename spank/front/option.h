// The --profile-comm option, in every context.
#pragma once

#include <slurm/spank.h>
#include <stdbool.h>

int option_register(spank_t spank);

// The option's value, which may be empty, or NULL if the option was not given.
const char *option_value(spank_t spank);

bool option_is_off(const char *value);
