// What a trace knows of each request and matched message, by its handle.
// Libraries give one handle to many requests that finished at once, so a handle may have several.
#pragma once

#include "mpi/comms.h"
#include "trace_steps.h"

// The actions of a request that has any number of them.
struct bundle {
    int count;
    struct bundled {
        struct step step;
        uint32_t number; // 0 unless it is open in the trace
    } parts[];
};

struct operation {
    word handle, address; // where the program was given it
    struct operation *next, *previous;
    struct opened {
        uint32_t number;
        struct mark mark;
    } parts[2];         // that are open in the trace; MPI_Isendrecv has two
    uint8_t part_count; // 0 for what the trace does not express
    bool is_persistent, is_active;
    bool is_receive, is_cancelled, needs_status;
    bool any_source, any_tag;
    struct peers peers;    // of a receive from any source
    struct bundle *bundle; // in place of its parts and step
    word created;          // by MPI_Comm_idup
    struct step step;      // that each start repeats
};

// Sets a message's handle apart from a request's.
#define MESSAGE_MARK ((word)1 << 63)

enum { OPERATION_BUCKETS = 8192, OPERATION_HINTS = 8192 };

extern HIDDEN struct operations {
    struct operation *all, *free; // all is NULL without a trace
    uint32_t used;
    uint32_t lowest_word; // of numbers, that may have a free one
    uint32_t need_status;
    uint64_t numbers[MOST_REQUESTS / 64];
    struct operation *buckets[OPERATION_BUCKETS]; // rings, the oldest first
    struct operation *hints[OPERATION_HINTS];     // the newest by address
} operations;

bool operations_prepare(void);

// Gives back what they hold of MPI's, before it ends.
void operations_forget(void);

INLINE struct operation **bucket_of(word handle) {
    return &operations.buckets[(handle * 0x9e3779b97f4a7c15U >> 40) % OPERATION_BUCKETS];
}

INLINE struct operation **hint_of(word address) { return &operations.hints[address / sizeof(int) % OPERATION_HINTS]; }

INLINE void operation_link(struct operation *operation, word handle, word address) {
    struct operation **bucket = bucket_of(handle);
    struct operation *oldest = *bucket;
    operation->handle = handle;
    operation->address = address;
    *hint_of(address) = operation;
    if (oldest) {
        operation->next = oldest;
        operation->previous = oldest->previous;
        oldest->previous = oldest->previous->next = operation;
    } else {
        *bucket = operation->next = operation->previous = operation;
    }
}

INLINE void operation_unlink(struct operation *operation) {
    struct operation **bucket = bucket_of(operation->handle);
    operation->previous->next = operation->next;
    operation->next->previous = operation->previous;
    if (*bucket == operation) {
        *bucket = operation->next == operation ? NULL : operation->next;
    }
    operation->handle = operation->address = 0;
}

// Returns NULL if there are too many.
INLINE struct operation *operation_new(word handle, word address) {
    struct operation *operation = operations.free;
    if (LIKELY(operation)) {
        operations.free = operation->next;
    } else if (operations.used < MOST_REQUESTS) {
        operation = &operations.all[operations.used++];
    } else {
        return NULL;
    }
    operation->part_count = 0;
    operation->is_persistent = operation->is_receive = operation->is_cancelled = operation->needs_status = false;
    operation->any_source = operation->any_tag = false;
    operation->is_active = true;
    operation->created = 0;
    operation_link(operation, handle, address);
    return operation;
}

void operation_release(struct operation *operation);

INLINE void operation_delete(struct operation *operation) {
    if (UNLIKELY(operation->peers.group | (word)operation->bundle)) {
        operation_release(operation);
    }
    operation_unlink(operation);
    operation->next = operations.free;
    operations.free = operation;
}

// The oldest with a handle that is active, or else that is not.
struct operation *operation_search(word handle, bool is_active);

INLINE struct operation *operation_at(word handle, word address, bool is_active) {
    struct operation *hint = *hint_of(address);
    bool fits = hint && hint->handle == handle && hint->address == address && hint->is_active == is_active;
    return LIKELY(fits) ? hint : NULL;
}

INLINE struct operation *operation_find(word handle, word address, bool is_active) {
    struct operation *operation = operation_at(handle, address, is_active);
    return LIKELY(operation) ? operation : operation_search(handle, is_active);
}

// The lowest that is free, so that a loop repeats its numbers. 0 if there is none.
INLINE uint32_t number_take(void) {
    uint32_t index = operations.lowest_word;
    while (UNLIKELY(operations.numbers[index] == UINT64_MAX)) {
        if (++index == LENGTH(operations.numbers)) {
            return 0;
        }
    }
    uint64_t taken = operations.numbers[index];
    operations.numbers[index] = taken | (taken + 1);
    operations.lowest_word = index;
    return index * 64 + (uint32_t)__builtin_ctzll(~taken);
}

INLINE void number_give_back(uint32_t number) {
    operations.numbers[number / 64] &= ~((uint64_t)1 << number % 64);
    if (UNLIKELY(number / 64 < operations.lowest_word)) {
        operations.lowest_word = number / 64;
    }
}
