// A call's handles are read after it has succeeded, as only then are they known to be valid. But under
// MPI_THREAD_MULTIPLE another thread may have freed them by then. So an open call shows which it holds, and whoever
// frees one first leaves the holder what it will want to know.
#pragma once

#include "call.h"
#include "comm_record.h"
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

// What a thread, or this one, was left of a handle. Else NULL.
struct freed *freed_among(const struct held *held, word handle);
struct freed *freed_find(word handle);

// Of handles that were freed under an open call.
extern HIDDEN uint32_t freed_count;
uint64_t freed_or_living_type_size(word type);

INLINE uint64_t living_type_size(word type) {
    int64_t size = 0;
    pmpi.type_size(type, &size);
    return size > 0 ? (uint64_t)size : 0;
}

INLINE uint64_t size_of_type(word type) {
    return UNLIKELY(LOAD(freed_count)) ? freed_or_living_type_size(type) : living_type_size(type);
}

// With a count of 0 the type may be MPI_DATATYPE_NULL, and asking its size would abort the program.
INLINE uint64_t bytes_of(int64_t count, word type) {
    return count > 0 ? (uint64_t)count * size_of_type(as_handle(type)) : 0;
}
