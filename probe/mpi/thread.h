// Each thread's private state. Threads share tables but never an entry, so counting takes no lock.
//
// It is found by the thread pointer, as thread-local storage would come out of a small reserve that the program's own
// libraries may need. A thread that gets a dead one's pointer carries on with its state, and so with its slot.
#pragma once

#include "counters/counters.h"
#include "output/layout_generated.h"
#include "redirect/routes.h"

// A wrapper of Fortran's bindings or of another tool, which the thread is inside.
struct layer {
    word frame; // or 0
    word site;
    const struct route *route;
    word requests; // in a trace: the program's own, where the layer makes copies for C
    bool has_called;
};

// The handles of an open call under MPI_THREAD_MULTIPLE. See freed.h.
struct held {
    word comm, types[2];
    struct freed *freed;
    bool lock, is_reading;
};

struct thread {
    word pointer;
    word frame;                  // of the innermost wrapper that this thread is inside, or 0
    struct segment_thread *slot; // NULL until the thread's first counted call
    uint64_t tag;                // its number and region, in place for a cell's or a peer's tag
    uint64_t next_check;         // leave a call the slow way when slot->ticks passes this
    struct layer layer;
    struct held held;
    int64_t lead; // see overlap.h
    struct thread *next_in_bucket, *older;
    uint64_t next_sample; // take a stack when slot->ticks passes this
    uint64_t last_sample;
    uint64_t time_all_polls_until;
    bool polled_untimed; // since the last timed call
    uint32_t random;
    struct {
        word handle;
        uint64_t epoch;
        struct comm *comm;
    } comms[8];
    struct {
        word *handles; // as they were before MPI_Startall
        int room, count;
    } started;
    struct sampling {
        uint64_t next_look;
        uint64_t cost;      // of the readings since the last look
        word heavy_site;    // of the latest stack sample, so drawn in proportion to time in MPI
        unsigned searching; // for so many more calls
        word open_site;     // of the call that is being read around
        uint64_t open_start;
        struct stretch call;
    } sampling;
    // For each open region, those begun directly within it that count as part of it: recursion, or a full table.
    uint32_t folded[MAX_REGIONS];
    struct segment_thread spare_slot; // for threads past MAX_THREADS
};

// Frames are aligned, which leaves this bit of them free.
#define FRAME_OF_LAYER 1

// Threads past MAX_THREADS all get this tag. No cell has it, so they count into the shared totals.
#define CROWD_TAG ((uint64_t)(MAX_THREADS + 1) << TAG_THREAD)

#define PAUSED_TAG ((uint64_t)1 << TAG_PAUSED)
#define REGION_TAG ((uint64_t)(MAX_REGIONS - 1) << TAG_REGION)

enum { THREAD_BUCKET_BITS = 12 };

extern HIDDEN struct thread *thread_buckets[1 << THREAD_BUCKET_BITS];

// All threads, linked by `older`.
extern HIDDEN struct thread *newest_thread;

INLINE struct thread **thread_bucket(word pointer) {
    return &thread_buckets[pointer * 0x9e3779b97f4a7c15U >> (64 - THREAD_BUCKET_BITS)];
}

struct thread *thread_search(word pointer);

// The first thread to call MPI is usually the only one. Its state has a fixed address, which saves each call a
// chain of loads.
extern HIDDEN struct thread first_thread;
extern HIDDEN word first_pointer;

// NULL unless it is the first of all, or the first in its bucket.
INLINE struct thread *thread_at_home(void) {
    if (LIKELY(LOAD(first_pointer) == thread_pointer())) {
        return &first_thread;
    }
    struct thread *thread = ACQUIRE(*thread_bucket(thread_pointer()));
    return LIKELY(thread && thread->pointer == thread_pointer()) ? thread : NULL;
}

// NULL only if there is no memory at a thread's first call, which is then not admitted.
INLINE struct thread *thread_self(void) {
    struct thread *thread = thread_at_home();
    return LIKELY(thread) ? thread : thread_search(thread_pointer());
}

INLINE void thread_leave_wrappers(struct thread *thread) {
    thread->frame = thread->layer.frame = thread->layer.requests = 0;
}

INLINE bool thread_is_in_crowd(const struct thread *thread) { return thread->slot == &thread->spare_slot; }
INLINE bool thread_is_paused(const struct thread *thread) { return thread->tag & PAUSED_TAG; }
