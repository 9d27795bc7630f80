// A call's handles are read after it has succeeded, as only then are they known to be valid. But under
// MPI_THREAD_MULTIPLE another thread may have freed them by then. So an open call shows which it holds, and whoever
// frees one first leaves the holder what it will want to know.
#pragma once

#include "call.h"
#include "comms.h"
#include "overlap.h"

struct freed {
    struct freed *next;
    word handle;
    uint64_t type_size;
    struct comm comm;
};

// For a call with an array of datatypes.
#define EVERY_TYPE UINTPTR_MAX

void freed_forget(struct held *held);

// The program can only free a handle once it knows that the call has begun, so these need no fence.
INLINE bool handles_hold(struct thread *thread, word comm, word type, word other_type) {
    if (!threads_may_overlap()) {
        return false;
    }
    if (UNLIKELY(LOAD(thread->held.freed))) { // an error handler jumped out of the last call
        lock(&thread->held.lock);
        freed_forget(&thread->held);
        unlock(&thread->held.lock);
    }
    STORE(thread->held.comm, comm & abi.handle_mask);
    STORE(thread->held.types[0], type & abi.handle_mask);
    STORE(thread->held.types[1], other_type & abi.handle_mask);
    return true;
}

// Between these two, no other thread frees them.
INLINE void handles_read(struct thread *thread) {
    lock(&thread->held.lock);
    thread->held.is_reading = true;
}

INLINE void handles_release(struct thread *thread) {
    struct held *held = &thread->held;
    held->is_reading = false;
    STORE(held->comm, 0);
    STORE(held->types[0], 0);
    STORE(held->types[1], 0);
    if (UNLIKELY(held->freed)) {
        freed_forget(held);
    }
    unlock(&held->lock);
}

// These run before MPI has checked the argument.
void rule_free_comm(struct caller as, word comm);
void rule_free_type(word type);

// What this thread was left of a handle, or NULL.
struct freed *freed_find(word handle);
