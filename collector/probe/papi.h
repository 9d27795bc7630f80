// PAPI, as the dictionary of this processor's events. It is loaded only for the look-ups, so it takes no
// memory during the run, and a program that loads it later finds it untouched.
#pragma once

#include "events.h"

// Loads it on the first call. Returns NULL, or one of the segment's reasons why it cannot be used.
const char *papi_load(void);

// After a papi_load that succeeded.
bool papi_look_up(const char *name, struct recipe *recipe);

void papi_unload(void);
