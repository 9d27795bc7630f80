// A rank's trace is one sequence, so it takes calls from any thread, but stops when two are in MPI at once.
// A wrapper runs trace_enter, its "before" hook, the call, trace_return, its "after" hook, and trace_leave.
#pragma once

#include "mpi/call.h"
#include "mpi/overlap.h"
#include "trace_steps.h"

enum form { FORM_BLOCKING, FORM_IMMEDIATE, FORM_PERSISTENT };

// What a hook knows of its call.
struct traced {
    struct caller as;
    enum form form;
    word request;      // where the call put its new one
    word own_requests; // where the program keeps its requests, if Fortran's bindings pass copies
};

// 0, or the thread that is in a traced call, with GATE_WRITING once MPI has returned.
extern HIDDEN word trace_gate;
enum { GATE_WRITING = 1, GATE_CLOSED = 2 };

// At the start of the first run, and of any that a later session begins.
void trace_begin(uint64_t ticks);

// On entering the call that ends the run.
void trace_end(uint16_t id, word site, uint64_t ticks);

bool trace_enter_slowly(void);

// Below MPI_THREAD_MULTIPLE the program keeps its threads apart, and the gate only catches one that does not.
INLINE bool gate_move(word from, word to) {
    if (threads_may_overlap()) {
        return __atomic_compare_exchange_n(&trace_gate, &from, to, false, __ATOMIC_ACQ_REL, __ATOMIC_RELAXED);
    }
    if (UNLIKELY(LOAD(trace_gate) != from)) {
        return false;
    }
    STORE(trace_gate, to);
    return true;
}

INLINE bool trace_enter(void) {
    return UNLIKELY(LOAD(tracing)) && (LIKELY(gate_move(0, thread_pointer())) || trace_enter_slowly());
}

// A child that the call forked has no trace.
INLINE bool trace_return(void) { return LOAD(tracing) && gate_move(thread_pointer(), thread_pointer() | GATE_WRITING); }

INLINE void trace_leave(const struct call *call) {
    steps_end_event(call->as.id, call->site, call->start, call->stop);
    PUBLISH(trace_gate, 0);
}

INLINE void trace_leave_poll(const struct call *call) {
    steps_end_poll(call->as.id, call->site, call->start, call->stop);
    PUBLISH(trace_gate, 0);
}

// For a call that the trace cannot express: it ends before that call.
void trace_refuse(uint32_t reason);
