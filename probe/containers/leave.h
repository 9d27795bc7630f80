// Ways for the probe to get out of a process before its program starts.
#pragma once

#include "runtime/runtime.h"

// This process then records nothing, and those that it starts have no probe. Returns false if LD_PRELOAD had none.
bool leave_environment(void);

// Starts the program again. Returns only if that cannot be done.
void leave_by_restarting(char **arguments, char **environment);
