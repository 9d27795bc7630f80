#include "overlap.h"

// The total is written only once it has grown by 5 microseconds, as every call of every thread reads it.
enum { STEPS_PER_SECOND = 200000 };

static int64_t own_ticks(const struct segment_thread *slot) {
    return (int64_t)(LOAD(slot->ticks) - LOAD(slot->paused_ticks));
}

static void raise_to(uint64_t total) {
    uint64_t *shared = &segment->header.threads_overlap;
    for (uint64_t seen = LOAD(*shared); seen < total;) {
        if (__atomic_compare_exchange_n(shared, &seen, total, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
            return;
        }
    }
}

void overlap_allow(void) {
    raise_to(1);
    if (LOAD(segment->header.threads_used) > 1) {
        overlap_gain_thread();
    }
}

void overlap_gain_thread(void) {
    if (threads_may_overlap()) {
        raise_to(2 + (uint64_t)own_ticks(&segment->threads[0]));
    }
}

void overlap_before_call(struct thread *thread) {
    int64_t lead = (int64_t)LOAD(segment->header.threads_overlap) - own_ticks(thread->slot);
    thread->lead = lead > thread->lead ? lead : thread->lead;
}

void overlap_after_call(const struct thread *thread) {
    const struct segment_header *header = &segment->header;
    uint64_t total = (uint64_t)(own_ticks(thread->slot) + thread->lead);
    if (total > LOAD(header->threads_overlap) + LOAD(header->ticks_per_second) / STEPS_PER_SECOND) {
        raise_to(total);
    }
}
