// The Python lines behind a call from mpi4py, whose native stack shows only the interpreter.
#pragma once

#include "output/layout_generated.h"
#include "runtime/runtime.h"

// Fills in script frames, innermost first. Returns 0 unless `site` is in mpi4py.
uint32_t python_frames(word site, uint64_t frames[MAX_FRAMES]);
