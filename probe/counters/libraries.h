// Loaded libraries that matter to the report: those whose work the probe cannot see, and those that want the counters.
#pragma once

#include "runtime/runtime.h"

// Sets the header's Uses. It is cheap unless a library was loaded since the last call.
void libraries_note(void);

// Names one that reads the processor's counters. Else NULL.
const char *libraries_counter_rival(void);
