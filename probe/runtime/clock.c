#include "clock.h"

#include <string.h>

#include "files.h"
#include "libc.h"

#define NANOS_PER_SECOND 1000000000

bool clock_uses_counter;
uint64_t clock_read_cost;

static struct reading { uint64_t ticks, nanos; } anchor;

uint64_t clock_nanos(clockid_t clock) {
    struct timespec now = {0};
    libc.clock_gettime(clock, &now);
    return (uint64_t)now.tv_sec * NANOS_PER_SECOND + (uint64_t)now.tv_nsec;
}

uint64_t clock_monotonic(void) { return clock_nanos(CLOCK_MONOTONIC); }

int64_t clock_wall(void) { return (int64_t)clock_nanos(CLOCK_REALTIME); }

static bool counter_is_trusted(void) {
#if defined(__x86_64__)
    // The kernel drops "tsc" from this list when it finds the counter unstable.
    char sources[256];
    file_read("/sys/devices/system/clocksource/clocksource0/available_clocksource", sources, sizeof sources);
    return strstr(sources, "tsc ") != NULL;
#else
    return true;
#endif
}

// Pairs the two clocks, keeping the tightest of a few tries in case one is preempted.
static struct reading read_both(clockid_t clock) {
    struct reading best = {0, 0};
    uint64_t tightest = UINT64_MAX;
    for (int attempt = 0; attempt < 3; attempt++) {
        uint64_t before = clock_ticks();
        uint64_t nanos = clock_nanos(clock);
        uint64_t spread = clock_ticks() - before;
        if (spread < tightest) {
            tightest = spread;
            best = (struct reading){before + spread / 2, nanos};
        }
    }
    return best;
}

uint64_t clock_start(int64_t *wall) {
    clock_uses_counter = counter_is_trusted();
    clock_read_cost = UINT64_MAX;
    for (int attempt = 0; attempt < 4; attempt++) {
        // Some counters advance in coarse steps, so time a run of readings.
        enum { READINGS = 16 };
        uint64_t first = clock_ticks();
        uint64_t last = first;
        for (int i = 0; i < READINGS; i++) {
            last = clock_ticks();
        }
        uint64_t cost = (last - first) / READINGS;
        clock_read_cost = cost < clock_read_cost ? cost : clock_read_cost;
    }
    anchor = read_both(CLOCK_MONOTONIC);
    struct reading start = read_both(CLOCK_REALTIME);
    *wall = (int64_t)start.nanos;
    return start.ticks;
}

uint64_t clock_ticks_per_second(void) {
    if (!clock_uses_counter) {
        return NANOS_PER_SECOND;
    }
    struct reading now = read_both(CLOCK_MONOTONIC);
    return (uint64_t)((unsigned __int128)(now.ticks - anchor.ticks) * NANOS_PER_SECOND /
                      (now.nanos - anchor.nanos + 1));
}
