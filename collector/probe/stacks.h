// Whole call stacks, sampled in proportion to the time spent in MPI.
#pragma once

#include "machine.h"

// Loads the unwinder, which must not happen in the middle of the run.
void stacks_prepare(void);

uint64_t stacks_shortest_period(void);

// Credits this thread's MPI time since its last sample to the stack of the call that just ended.
void stacks_sample(uint16_t id, word site);

// Whether a second wrapper is on this thread's stack, beyond the one that asks.
bool stacks_hold_outer_wrapper(void);
