#include "thread.h"

#include <stdlib.h>

#include "abi.h"
#include "overlap.h"
#include "pause.h"
#include "segment.h"
#include "stacks.h"
#include "symbols.h"

struct thread *thread_buckets[1 << THREAD_BUCKET_BITS];
struct thread *newest_thread;
struct thread first_thread __attribute__((aligned(64))); // its busiest fields share a cache line
word first_pointer;

static void push(struct thread **list, struct thread *thread, struct thread **link) {
    *link = ACQUIRE(*list);
    while (!__atomic_compare_exchange_n(list, link, thread, false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE)) {
    }
}

static struct thread *new_state(word pointer) {
    word none = 0;
    bool is_first =
        __atomic_compare_exchange_n(&first_pointer, &none, pointer, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
    return is_first ? &first_thread : calloc(1, sizeof(struct thread));
}

struct thread *thread_search(word pointer) {
    struct thread *thread = ACQUIRE(*thread_bucket(pointer));
    while (thread && thread->pointer != pointer) {
        thread = thread->next_in_bucket;
    }
    if (!thread && (thread = new_state(pointer))) {
        thread->pointer = pointer;
        push(&newest_thread, thread, &thread->older);
        push(thread_bucket(pointer), thread, &thread->next_in_bucket);
    }
    return thread;
}

void thread_take_slot(struct thread *thread) {
    uint64_t index = FETCH_ADD(segment->header.threads_used, 1);
    bool has_slot = index < MAX_THREADS;
    thread->slot = has_slot ? &segment->threads[index] : &thread->spare_slot;
    thread->tag = has_slot ? (index + 1) << TAG_THREAD : CROWD_TAG;
    thread->random = (uint32_t)index;
    thread->next_check = thread->next_sample = stacks_shortest_period();
    pause_catch_up(thread);
    if (index > 0) {
        overlap_gain_thread();
    }
}

// MPI calls itself all the time, and that needs no look at the stack.
bool thread_is_within_wrapper(struct thread *thread, word frame, word site) {
    word outer = thread->frame & ~(word)FRAME_OF_LAYER;
    if (frame < outer && (thread_awaits_layers_call(thread, frame) || abi_is_librarys_code(site) ||
                          symbol_is_ours(site) || stacks_hold_wrapper_at(outer))) {
        return true;
    }
    thread_leave_wrappers(thread);
    return false;
}
