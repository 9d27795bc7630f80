// Living beside programs and tools that a preloaded library would disturb, or that hide calls from it.
#pragma once

// Leaves a marker for the report if another file's definition of any of these space-separated
// functions comes before the probe's.
void coexist_check_precedence(const char *names);
