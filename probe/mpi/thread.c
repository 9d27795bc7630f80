#include "thread.h"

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
