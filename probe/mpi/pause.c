#include "pause.h"

#include "output/segment.h"

static bool pause_lock;

void pause_catch_up(struct thread *thread) {
    thread->tag = LOAD(segment->header.paused_since) ? thread->tag | PAUSED_TAG : thread->tag & ~PAUSED_TAG;
}

static void tell_threads(void) {
    uint32_t used = LOAD(segment->header.threads_used);
    for (uint32_t i = 0; i < used && i < MAX_THREADS; i++) {
        STORE(segment->threads[i].attention, 0);
    }
    pause_catch_up(thread_self());
}

void pause_begin(void) {
    lock(&pause_lock);
    if (!segment->header.paused_since) {
        STORE(segment->header.paused_since, clock_ticks());
        tell_threads();
    }
    unlock(&pause_lock);
}

void pause_end(void) {
    struct segment_header *header = &segment->header;
    lock(&pause_lock);
    if (header->paused_since) {
        FETCH_ADD(header->paused_ticks, ticks_between(header->paused_since, clock_ticks()));
        STORE(header->paused_since, 0);
        tell_threads();
    }
    unlock(&pause_lock);
}

uint64_t pause_clock(void) {
    uint64_t since = LOAD(segment->header.paused_since);
    return (since ? since : clock_ticks()) - LOAD(segment->header.paused_ticks);
}
