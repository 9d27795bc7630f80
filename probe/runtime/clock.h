// Time in ticks: the cycle counter, or CLOCK_MONOTONIC where the kernel distrusts it.
#pragma once

#include <time.h>

#include "machine.h"

extern HIDDEN bool clock_uses_counter;

// What one reading adds to a measured interval.
extern HIDDEN uint64_t clock_read_cost;

uint64_t clock_nanos(clockid_t clock);
uint64_t clock_monotonic(void);

INLINE uint64_t clock_ticks(void) {
    if (UNLIKELY(!clock_uses_counter)) {
        return clock_monotonic();
    }
#if defined(__x86_64__)
    return __builtin_ia32_rdtsc();
#else
    uint64_t ticks;
    __asm__ volatile("mrs %0, cntvct_el0" : "=r"(ticks));
    return ticks;
#endif
}

// A thread that moves between cores can see the counter step back a little.
INLINE uint64_t ticks_between(uint64_t start, uint64_t stop) { return stop > start ? stop - start : 0; }

// Chooses the source and sets the anchor. Gives one moment both as ticks and as wall time.
uint64_t clock_start(int64_t *wall);

int64_t clock_wall(void);

// The rate measured since the anchor, so it grows more exact as the run goes on.
uint64_t clock_ticks_per_second(void);
