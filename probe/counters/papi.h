// PAPI, as the dictionary of this processor's events. It is asked in a short-lived copy of the process, so that the
// program's own memory, libraries and dlerror stay as they are, and a crash of PAPI's costs only the answer.
// A user who names events gets the PAPI that their environment finds. For the default events only the site's is run.
#pragma once

#include <linux/perf_event.h>

#include "output/layout_generated.h"
#include "runtime/runtime.h"

// The kernel counters that make up an event.
struct recipe {
    struct segment_event event; // but for its first counter
    struct perf_event_attr terms[MAX_COUNTERS];
};

// Looks up all the names of a list, which has + or | between them. The first call's answers stand.
// Returns NULL, or one of the segment's reasons why PAPI cannot be used.
const char *papi_ask(const char *names);

// After a papi_ask that succeeded.
bool papi_answer(const char *name, struct recipe *recipe);

void papi_forget(void);

// In the process that papi_ask starts for the site's PAPI, gives the answers and exits. In any other, does nothing.
void papi_serve_if_asked(void);
