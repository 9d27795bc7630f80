// A rank's time in MPI when several threads may be in it at once. The threads' sum would count a moment twice, and the
// busiest thread's misses threads that take turns. So the header keeps the most that calls which do not overlap add up
// to: a call that starts takes over the total so far, as its thread's lead, and puts it back with its own time added.
#pragma once

#include "output/segment.h"
#include "thread.h"

INLINE bool threads_may_overlap(void) { return UNLIKELY(LOAD(segment->header.threads_overlap)); }

// The field is 1 more than the total, so that 0 can mean that threads take turns. A thread on its own leaves it at 1.
INLINE bool overlap_is_kept(void) { return UNLIKELY(LOAD(segment->header.threads_overlap) > 1); }

void overlap_allow(void);
void overlap_gain_thread(void);
void overlap_before_call(struct thread *thread);
void overlap_after_call(const struct thread *thread);
