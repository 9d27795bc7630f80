// Whole call stacks, sampled in proportion to the time spent in MPI.
#pragma once

#include "mpi/thread.h"

uint64_t stacks_shortest_period(void);

// Credits this thread's MPI time since its last sample to the stack of the call that just ended.
void stacks_sample(struct thread *thread, uint16_t id, word site);

// Whether a wrapper with this frame is on this thread's stack. Where the tables give out it is not, as to
// take it for open could hide every later call.
bool stacks_hold_wrapper_at(word frame);
