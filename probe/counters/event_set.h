// Chooses the events, and opens their counters.
#pragma once

#include "runtime/runtime.h"

// Before MPI starts, so that its threads inherit the counters.
void event_set_open(void);

// Gives the counters up for good if the program or another tool turns out to want them.
void event_set_yield_to_rivals(bool check_descriptors);
