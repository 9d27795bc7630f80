// What `commprof mpit` asks of the probe.
#pragma once

#include "runtime/runtime.h"

// If a listing was asked for: starts the library, prints its MPI_T variables on rank 0, and ends the process.
void listing_run_if_asked(const void *library, const char *name);

// The same for a library that cannot be listed: says so, and ends the process.
void listing_refuse_if_asked(void);
