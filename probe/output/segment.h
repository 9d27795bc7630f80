// The rank's file-backed counters.
#pragma once

#include "layout_generated.h"
#include "runtime/runtime.h"

// NULL until MPI starts. A forked child does not inherit the mapping.
extern HIDDEN struct segment_layout *segment;

// The library whose calls count, as routes name it, from the return of MPI_Init to that of MPI_Finalize. Else 0.
extern HIDDEN uint16_t recording;

// True while calls are to be traced.
extern HIDDEN bool tracing;

// Notes where it will go, before the program can change its environment. Returns false if that is nowhere.
bool segment_find_directory(void);
extern HIDDEN char segment_directory[PATH_MAX - 256];
#define INNER_DIRECTORY "/.commprof/ranks" // in a container that the probe has bound it into

// Makes the file and maps it. On failure it leaves a marker for the report if it can.
bool segment_create(void);

// Returns the path of this rank's file of some suffix.
const char *segment_path(char path[PATH_MAX], const char *suffix);

// Tells the collector that the header is complete.
void segment_publish(void);

// Leaves an empty file whose suffix tells the report why something was not seen.
void segment_mark(const char *suffix);

// The same, under the program's name.
void segment_mark_program(const char *suffix);

// The same, under any name.
void segment_mark_as(const char *name, const char *suffix);

// Says that some of this process's use of MPI goes past the probe.
void segment_mark_unseen(void);

// Adds a fact for the report. The kinds are in the layout, and in the allow-list.
void segment_note(const char *kind, const char *subject, const char *detail);

INLINE void segment_note_limit(uint32_t limit) { __atomic_fetch_or(&segment->header.limits, limit, __ATOMIC_RELAXED); }
INLINE void segment_note_use(uint32_t use) { __atomic_fetch_or(&segment->header.uses, use, __ATOMIC_RELAXED); }
