/* Marks regions of a program, so that commprof gives its figures for each.
 *
 *     commprof_begin("solve"); ... commprof_end("solve");
 *
 * Copy this file into your project. It needs only MPI, and without commprof the calls do nothing.
 * SPDX-License-Identifier: MIT
 */
#ifndef COMMPROF_H
#define COMMPROF_H

#include <mpi.h>

/* The marks travel as MPI_Pcontrol, which every MPI has and ignores, but only while it is running. */
static inline void commprof_mark(int level, const char *name) {
    int started = 0;
    int ended = 0;
    MPI_Initialized(&started);
    MPI_Finalized(&ended);
    if (started && !ended) {
        MPI_Pcontrol(level, name);
    }
}

static inline void commprof_begin(const char *name) { commprof_mark(0x63700001, name); }
static inline void commprof_end(const char *name) { commprof_mark(0x63700002, name); }

#endif
