#include "trace.h"

#include "trace_operations.h"

word trace_gate;

void trace_begin(uint64_t ticks) {
    struct segment_trace_header *header = trace_file.header;
    if (!header || LOAD(header->state) > TRACE_WHOLE) {
        return;
    }
    if (!header->written) {
        steps_begin(ticks, LOAD(segment->header.ticks_per_second));
    }
    STORE(header->state, TRACE_RUNNING);
    STORE(tracing, true);
}

void trace_end(uint16_t id, word site, uint64_t ticks) {
    if (trace_enter() && trace_return()) {
        steps_end_event(id, site, ticks, ticks);
        trace_stop(TRACE_WHOLE);
        PUBLISH(trace_gate, 0);
    }
    operations_forget();
}

// A thread that is only writing its event has left MPI, and is worth waiting for.
bool trace_enter_slowly(void) {
    enum { PATIENCE_NANOS = 1000000000 };
    const word self = thread_pointer();
    for (uint64_t end = clock_monotonic() + PATIENCE_NANOS; LOAD(tracing);) {
        word gate = LOAD(trace_gate);
        if ((gate & ~(word)GATE_WRITING) == self) {
            trace_stop(TRACE_CALL_FAILED); // an error handler jumped out of the last call
        } else if (gate == 0) {
            if (gate_move(0, self)) {
                return LOAD(tracing);
            }
        } else if (gate & GATE_WRITING ? clock_monotonic() > end : gate_move(gate, GATE_CLOSED)) {
            trace_stop(TRACE_THREADS_OVERLAP);
        } else {
            KERNEL(sched_yield);
        }
    }
    return false;
}

void trace_refuse(uint32_t reason) {
    if (!pending.step.fields[FIELD_WHAT] && pending.is_busy) {
        steps_flush(); // the polls before it
    }
    trace_stop(reason);
    trace_file.last_start = -1;
}
