// The loaded files that hold call sites, so that the collector can name them after the rank is gone.
#pragma once

#include "layout_generated.h"
#include "runtime/runtime.h"

// Records the file that holds this address, unless it is known. Returns it, or NULL.
const struct segment_module *modules_note(word address);

// For a collector that has been restarted since, or was not yet listening.
void modules_offer_again(void);
