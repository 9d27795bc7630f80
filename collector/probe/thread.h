// Each thread's private state. Threads share tables but never an entry, so counting takes no lock.
#pragma once

#include "layout_generated.h"
#include "machine.h"

struct comm;

struct thread {
    word frame;                  // of the wrapper that this thread is inside, or 0
    struct segment_thread *slot; // NULL until the thread's first call
    uint64_t tag;                // its number and region, in place for a cell's or a peer's tag
    uint64_t next_check;         // leave a call the slow way when slot->ticks passes this
    uint64_t next_sample;        // take a stack when slot->ticks passes this
    uint64_t last_sample;
    uint64_t time_all_polls_until;
    bool polled_untimed; // since the last timed call
    bool started_mpi;
    uint32_t random;
    struct {
        word handle;
        uint64_t epoch;
        struct comm *comm;
    } comms[8];
    struct segment_thread spare_slot; // for threads past MAX_THREADS
};

// Frames are aligned, which leaves these bits of thread.frame free.
#define FRAME_OF_FORTRAN 1
#define FRAME_OF_F08 2

// Threads past MAX_THREADS all get this tag. No cell has it, so they count into the shared totals.
#define CROWD_TAG ((uint64_t)(MAX_THREADS + 1) << TAG_THREAD)

#define PAUSED_TAG ((uint64_t)1 << TAG_PAUSED)
#define REGION_TAG ((uint64_t)(MAX_REGIONS - 1) << TAG_REGION)

extern HIDDEN __thread struct thread this_thread __attribute__((tls_model("initial-exec")));

void thread_register(void);

INLINE bool thread_is_in_crowd(void) { return this_thread.slot == &this_thread.spare_slot; }
INLINE bool thread_is_paused(void) { return this_thread.tag & PAUSED_TAG; }
