// How actions start and end, in each form of call. calls/traced.txt says which call runs which hook.
#pragma once

#include "trace.h"
#include "trace_operations.h"

// The requests of the call in progress.
extern HIDDEN struct awaited {
    word array; // the program's
    int count;
    bool only_peeks;
    word *handles;
    struct status_room *statuses; // for a program that ignores its own
} awaited;

// If a trace was asked for, makes its file and its tables. It comes before the first trace_begin.
void trace_prepare(int world_size);

// Where the program keeps a request tells apart those that share a handle.
INLINE word request_address(struct traced call, word requests, int index) {
    if (UNLIKELY(call.own_requests)) {
        return call.own_requests + (size_t)index * sizeof(int);
    }
    return requests + (size_t)index * (abi.handle_mask == UINT32_MAX ? sizeof(int) : sizeof(word));
}

// For the call's new request. Returns NULL, and ends the trace, if there are too many.
INLINE struct operation *request_new(struct traced call) {
    word handle = handle_at(call.request, 0);
    if (UNLIKELY(call.form == FORM_PERSISTENT)) {
        // Its last owner may have been freed out of our sight.
        struct operation *stale = operation_search(handle, false);
        if (stale) {
            operation_delete(stale);
        }
    }
    struct operation *operation = operation_new(handle, request_address(call, call.request, 0));
    if (UNLIKELY(!operation)) {
        trace_refuse(TRACE_TOO_MANY_REQUESTS);
    } else if (UNLIKELY(call.form == FORM_PERSISTENT)) {
        operation->is_persistent = true;
        operation->is_active = false;
        operation->step.fields[FIELD_WHAT] = 0;
    }
    return operation;
}

INLINE void request_need_status(struct operation *operation) {
    operations.need_status += !operation->needs_status;
    operation->needs_status = true;
}

INLINE void request_add_part(struct operation *operation, struct step step) {
    uint32_t number = number_take();
    if (UNLIKELY(!number)) {
        trace_refuse(TRACE_TOO_MANY_REQUESTS);
        return;
    }
    struct opened *part = &operation->parts[operation->part_count++];
    part->number = number;
    step.fields[FIELD_REQUEST] = number;
    steps_add(step, &part->mark);
    if (UNLIKELY(operation->any_source || operation->any_tag)) {
        request_need_status(operation);
    }
}

// The action happens now, or at each start of a persistent request.
INLINE void request_act(struct operation *operation, struct step step) {
    if (UNLIKELY(operation->is_persistent)) {
        operation->step = step;
    } else {
        request_add_part(operation, step);
    }
}

// For a call whose request, if it has one, stands for no action. Its handle may be shared with one that does.
void trace_nothing(struct traced call);

// Returns the call's operation, if it has one.
INLINE struct operation *trace_act(struct traced call, struct step step) {
    if (call.form == FORM_BLOCKING) {
        steps_add(step, NULL);
        return NULL;
    }
    struct operation *operation = request_new(call);
    if (LIKELY(operation)) {
        request_act(operation, step);
    }
    return operation;
}

// The same for several actions. It takes over the bundle, which is from malloc.
void trace_act_all(struct traced call, struct bundle *bundle);

// Members may start their persistent collectives in different orders, but make them in one.
INLINE uint64_t collective_id(struct traced call, struct comm *on) {
    return call.form == FORM_PERSISTENT ? mix(on->id, ~on->persistents++) : on->id;
}

void trace_start_all(struct traced call, word count, word requests);
void trace_cancel(struct traced call, word request);

// These run before MPI has checked the arguments. They keep the handles, which the call may overwrite.
word trace_await_all(struct traced call, word count, word requests, word statuses);
void trace_peek_one(struct traced call, word request);
void trace_peek_all(struct traced call, word count, word requests);
void trace_await_freeing(struct traced call, word request);
void trace_await_message(struct traced call, word message);

void trace_all_done(struct traced call, word statuses);
void trace_one_done(struct traced call, word which, word status);
void trace_some_done(struct traced call, word done, word which, word statuses);
void trace_freed(struct traced call);
void trace_take_message(struct traced call);
void trace_post_message(struct traced call);

// MPI_Wait and MPI_Test have a short way, for an ordinary request.
INLINE word trace_await_one(struct traced call, word request, word status) {
    if (UNLIKELY(operations.need_status || !request)) {
        return trace_await_all(call, 1, request, status);
    }
    awaited.array = request;
    awaited.count = 1;
    awaited.only_peeks = false;
    awaited.handles[0] = handle_at(request, 0);
    return status;
}

INLINE void trace_done(struct traced call, word status) {
    struct operation *operation = operation_at(awaited.handles[0], request_address(call, awaited.array, 0), true);
    if (UNLIKELY(!operation || operation->part_count != 1 || operation->is_persistent || operation->needs_status ||
                 operation->created)) {
        trace_all_done(call, status);
        return;
    }
    number_give_back(operation->parts[0].number);
    steps_add_end(KIND_COMPLETE, operation->parts[0].number);
    operation_delete(operation);
}
