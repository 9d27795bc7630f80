// Hands the collector the user's own files that hold call sites. By the time that it names those, a file may be gone or
// replaced, and it may never have been in sight: a job's private /tmp is not the node's.
#pragma once

#include "layout_generated.h"

// Never waits. Without a collector it does nothing.
void offer_module(const struct segment_module *module);
