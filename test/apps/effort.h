// Ways for a test program to pass a known time.
#pragma once

#include <time.h>

static inline double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

// Uses this much CPU time, however long that takes. Reading this clock is a system call, so the long spin
// between readings is what keeps the time out of the kernel.
static inline void compute(double seconds) {
    for (double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + seconds; seconds_on(CLOCK_THREAD_CPUTIME_ID) < end;) {
        for (volatile int spin = 0; spin < 100000; spin++) {
        }
    }
}

// The same on the caller's own line. The arithmetic differs by that line, so that no compiler joins two functions.
#define SPIN(seconds)                                                                                                  \
    do {                                                                                                               \
        volatile double result = 2;                                                                                    \
        const double end = seconds_on(CLOCK_THREAD_CPUTIME_ID) + (seconds);                                            \
        while (seconds_on(CLOCK_THREAD_CPUTIME_ID) < end) {                                                            \
            double x = result;                                                                                         \
            for (int i = 0; i < 20000; i++) {                                                                          \
                x = 1 / (x + __LINE__);                                                                                \
            }                                                                                                          \
            result = x;                                                                                                \
        }                                                                                                              \
    } while (0)

static inline void rest(double seconds) {
    time_t whole = (time_t)seconds;
    nanosleep(&(struct timespec){whole, (long)((seconds - (double)whole) * 1e9)}, NULL);
}
