// The kernel's event counters, over all threads of the process. One thread at a time may call these.
#pragma once

#include <linux/perf_event.h>

#include "output/layout_generated.h"
#include "runtime/runtime.h"

void counters_prepare(void);

// Opens all or none, for this thread and those that it will start. Returns 0, an errno, or E2BIG if there is no room.
int counters_add(const struct perf_event_attr *terms, unsigned count);

// Opens them all for the threads that are running already.
void counters_cover_other_threads(void);

// Whether this is the thread that started MPI, and opened them.
bool counters_are_mine(void);

unsigned counters_used(void);

// Takes a system call for each open descriptor.
bool counters_of_others_are_open(void);

// Totals count from here.
void counters_start(void);

// Brings the segment's totals up to date.
void counters_read(void);

// A stretch of one thread's time, over which the counters are read.
struct stretch {
    bool is_open;
    struct segment_count before[MAX_COUNTERS];
};

void counters_open_stretch(struct stretch *stretch);
void counters_close_stretch(struct stretch *stretch, uint64_t ticks, struct segment_stretches *sum);

void counters_close(void);
