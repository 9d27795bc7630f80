// The slow ways into and out of a call, which read the sources at a bounded rate.
#pragma once

#include "mpi/thread.h"

// Returns the call's start.
uint64_t sampling_before_call(struct thread *thread, word site, uint64_t now);
void sampling_after_call(struct thread *thread, uint16_t id, word site);

// A reading may take one part in this many of the time.
enum { PERIOD_PER_COST = 1000 };
