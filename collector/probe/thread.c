#include "thread.h"

#include "pause.h"
#include "segment.h"
#include "stacks.h"

__thread struct thread this_thread;

void thread_register(void) {
    uint64_t index = FETCH_ADD(segment->header.threads_used, 1);
    bool has_slot = index < MAX_THREADS;
    this_thread.slot = has_slot ? &segment->threads[index] : &this_thread.spare_slot;
    this_thread.tag = has_slot ? (index + 1) << TAG_THREAD : CROWD_TAG;
    this_thread.random = (uint32_t)index;
    this_thread.next_check = this_thread.next_sample = stacks_shortest_period();
    pause_catch_up();
}
