// All that is read beside MPI calls: MPI_T, the event counters and the kernel's usage.
#pragma once

#include "runtime/runtime.h"

// Around MPI's start, and before its end. With sessions, a run can start again.
void sources_prepare(void);
void sources_start(void);
void sources_world_starts(void);
void sources_world_ends(void);
void sources_stop(void);

// Readings lie between these two. The first fails if another thread is reading, or the run is over.
bool sources_take(void);
void sources_release(void);

void sources_read_variables(void);

// Reads the usage, and looks at what else is in the process.
void sources_survey(void);
