// A hot poll is timed only on a sample of its calls, and the time of the others is estimated.
#pragma once

#include "mpi/thread.h"

// Before the first timed call after untimed polls: stops the sampling if one of them may have been slow.
void poll_check_gap(struct thread *thread, uint64_t now);

// After a timed poll: returns the estimate for the untimed ones before it, and plans the next.
uint64_t poll_change_stretch(struct thread *thread, struct segment_cell *cell, uint64_t start, uint64_t stop);
