// Parts of the program that it names. Each thread has its own nest of them.
#pragma once

#include "machine.h"

EXPORT void commprof_begin(const char *name);
EXPORT void commprof_end(const char *name);

// Ends this thread's open regions, as the run ends.
void regions_leave_all(void);
