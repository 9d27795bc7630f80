#include "polls.h"

#include "output/segment.h"

// A site's polls are sampled after this many calls.
enum { POLLS_ALWAYS_TIMED = 1024 };

// A gap of over 50 microseconds between timed calls may hide a slow untimed poll. Every poll is then
// timed for 100 times as long, which keeps the time that could be misplaced near 1% of the run.
enum { LONG_GAPS_PER_SECOND = 20000, TIMED_PER_DOUBTFUL = 100 };

// Cells keep a stretch's start in coarse units, to fit it in 32 bits.
enum { COARSE_BITS = 10 };

// Untimed stretches vary in length so that they cannot fall in step with the program's loop.
enum { SHORTEST_STRETCH = 16, STRETCH_SPREAD_BITS = 5 };

static uint64_t long_gap(void) { return LOAD(segment->header.ticks_per_second) / LONG_GAPS_PER_SECOND; }

void poll_check_gap(struct thread *thread, uint64_t now) {
    uint64_t gap = ticks_between(thread->slot->since, now);
    uint64_t until = now + TIMED_PER_DOUBTFUL * gap;
    if (gap > long_gap() && until > thread->time_all_polls_until) {
        thread->time_all_polls_until = until;
    }
    thread->polled_untimed = false;
}

// A clock that stands still while this thread is known to be in MPI.
static uint32_t coarse_time_outside(struct thread *thread, uint64_t now, uint64_t not_yet_added) {
    return (uint32_t)((now - thread->slot->ticks - not_yet_added) >> COARSE_BITS);
}

// The polls of the stretch that just ended are taken to have lasted as long as the timed one after
// them, less the clock's own cost, but never longer than the stretch itself, or than a long gap.
static uint64_t end_stretch(struct thread *thread, const struct segment_cell *cell, uint64_t start, uint64_t ticks) {
    int32_t coarse_length = (int32_t)(coarse_time_outside(thread, start, 0) - cell->stretch_start);
    uint64_t length = (uint64_t)(coarse_length > 0 ? coarse_length : 0) << COARSE_BITS;
    length = length < long_gap() ? length : long_gap();
    uint64_t estimate = cell->skipped * ticks_between(clock_read_cost, ticks);
    return estimate < length ? estimate : length;
}

static uint16_t random_stretch(struct thread *thread) {
    thread->random = thread->random * 1664525 + 1013904223;
    return (uint16_t)(SHORTEST_STRETCH + (thread->random >> (32 - STRETCH_SPREAD_BITS)));
}

uint64_t poll_change_stretch(struct thread *thread, struct segment_cell *cell, uint64_t start, uint64_t stop) {
    uint64_t ticks = ticks_between(start, stop);
    uint64_t untimed = cell->skipped ? end_stretch(thread, cell, start, ticks) : 0;
    bool sampling = cell->count >= POLLS_ALWAYS_TIMED && stop >= thread->time_all_polls_until;
    cell->skip = cell->skipped = sampling ? random_stretch(thread) : 0;
    cell->stretch_start = coarse_time_outside(thread, stop, ticks + untimed);
    return untimed;
}
