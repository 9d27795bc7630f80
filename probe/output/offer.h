// Hands the collector those files with call sites that are the user's own, or a container's. By the time that it names
// the sites, such a file may be gone or replaced, and it may never have been in sight, as in a job's private /tmp.
#pragma once

#include "layout_generated.h"

// Never waits. Without a collector it does nothing.
void offer_module(const struct segment_module *module);
