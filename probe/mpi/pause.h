// MPI_Pcontrol's pause. Calls still pass through the probe, which must keep track of communicators and
// persistent requests, but they find no cell.
#pragma once

#include "thread.h"

// Either does nothing if it is so already.
void pause_begin(void);
void pause_end(void);

// Brings a thread's tag into line with the process.
void pause_catch_up(struct thread *thread);

// Ticks that stand still during pauses.
uint64_t pause_clock(void);
