// Starting and ending MPI. The run lasts while MPI_COMM_WORLD or any session is open.
#pragma once

#include "mpi/call.h"

// Returns false if the probe stands aside: not asked for, nested, or unable to record.
bool startup_admit(struct call *call, word function);

// After a call that the probe stood aside from.
void startup_passed(void);
void call_passed(int error);

// Starting and ending get cells, but stay out of the thread's total: they lie outside the run.
void record_apart(const struct call *call);
void shutdown_start(struct call *call);
void shutdown_record(const struct call *call);

void rule_world_started(struct caller as);
void rule_world_ending(struct caller as);
void rule_session_started(struct caller as, word session);
void rule_session_ending(struct caller as, word session);
