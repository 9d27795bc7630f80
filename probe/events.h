// From an event's name to the kernel counters that make it up.
#pragma once

#include <linux/perf_event.h>

#include "layout_generated.h"
#include "machine.h"

struct recipe {
    struct segment_event event; // but for its first counter
    struct perf_event_attr terms[MAX_COUNTERS];
};

// For the events that the kernel knows on every processor. They need no PAPI.
bool events_generic(const char *name, struct recipe *recipe);
