// The path of every call: two clock readings and one table entry, with no lock, allocation or system call.
#pragma once

#include "mpi/call.h"
#include "mpi/overlap.h"
#include "mpi/thread.h"
#include "output/segment.h"
#include "polls.h"
#include "sampling.h"
#include "stacks.h"

// The slow paths, for an entry that is new or not in its first place.
struct segment_cell *cell_search(struct thread *thread, uint64_t tag, word site);
void cell_add_slowly(struct thread *thread, uint64_t tag, word site, uint64_t bytes, uint64_t ticks);
void peer_add_slowly(struct thread *thread, int32_t peer, uint64_t bytes);

INLINE uint32_t cell_home(uint64_t tag, word site) {
    return (uint32_t)(((site + tag * 0x9e3779b97f4a7c15U) * 0xd6e8feb86659fd93U) >> 40) % MAX_CELLS;
}

INLINE struct segment_cell *cell_at_home(uint64_t tag, word site) {
    struct segment_cell *cell = &segment->cells[cell_home(tag, site)];
    return LIKELY(LOAD(cell->tag) == tag && cell->site == site) ? cell : NULL;
}

INLINE void cell_update(struct segment_cell *cell, uint64_t bytes, uint64_t ticks) {
    cell->count++;
    cell->bytes += bytes;
    cell->ticks += ticks;
    if (UNLIKELY(ticks < cell->min_ticks)) {
        cell->min_ticks = ticks;
    }
}

// One thread's peers never collide in a world of up to MAX_PEERS ranks.
INLINE uint32_t peer_home(struct thread *thread, int32_t peer) {
    return ((uint32_t)peer + (uint32_t)(thread->tag >> TAG_THREAD) * 4099) % MAX_PEERS;
}

INLINE void peer_add(struct thread *thread, int32_t peer, uint64_t bytes) {
    struct segment_peer *entry = &segment->peers[peer_home(thread, peer)];
    if (LIKELY(LOAD(entry->tag) == (thread->tag | (uint32_t)(peer + 1)))) {
        entry->messages++;
        entry->bytes += bytes;
    } else {
        peer_add_slowly(thread, peer, bytes);
    }
}

// `kind` is the call's id, with the TAG_PIECE bit for one request of MPI_Startall.
INLINE void traffic_add(struct thread *thread, uint64_t kind, word site, struct traffic traffic, uint64_t ticks) {
    uint64_t tag = thread->tag | kind | (uint64_t)traffic.size_class << TAG_CLASS | (uint64_t)traffic.comm << TAG_COMM;
    struct segment_cell *cell = cell_at_home(tag, site);
    if (LIKELY(cell)) {
        cell_update(cell, traffic.bytes, ticks);
    } else {
        cell_add_slowly(thread, tag, site, traffic.bytes, ticks);
    }
    if (traffic.peer != PEER_NONE) {
        peer_add(thread, traffic.peer, traffic.bytes);
    }
}

void thread_take_slot(struct thread *thread);

INLINE void thread_take_slot_once(struct thread *thread) {
    if (UNLIKELY(!thread->slot)) {
        thread_take_slot(thread);
    }
}

// A layer's first call is taken on trust, as nearly all make just one.
INLINE bool thread_awaits_layers_call(const struct thread *thread, word frame) {
    return thread->frame & FRAME_OF_LAYER && !thread->layer.has_called && frame < thread->frame - FRAME_OF_LAYER;
}

// Whether a wrapper with this frame and caller was called from within the one that the thread has open. If not,
// an error handler has thrown or jumped past that one, and it is closed.
bool thread_is_within_wrapper(struct thread *thread, word frame, word site);

// Opens the call, unless it is MPI calling itself, or a callback. One that comes through a layer takes the program's
// site from that. What a tool sends as MPI starts and ends is its own.
INLINE bool call_open(struct call *call, bool starts_or_ends) {
    struct thread *thread = thread_self();
    if (UNLIKELY(!thread)) {
        return false;
    }
    if (UNLIKELY(thread->frame) &&
        (thread_awaits_layers_call(thread, call->frame) || thread_is_within_wrapper(thread, call->frame, call->site))) {
        if (!(thread->frame & FRAME_OF_LAYER) || (thread->layer.route->starts_or_ends && !starts_or_ends)) {
            return false;
        }
        thread->layer.has_called = true;
        call->site = thread->layer.site;
    }
    thread->frame = call->frame;
    call->thread = thread;
    return true;
}

INLINE void call_close(struct thread *thread) { thread->frame = thread->layer.frame; }

INLINE bool call_admit(struct call *call, bool ends) {
    if (UNLIKELY(ACQUIRE(recording) != call->library)) {
        return false;
    }
    if (!call_open(call, ends)) {
        return false;
    }
    thread_take_slot_once(call->thread);
    return true;
}

// The slot shows the open call, so a rank that is killed inside it has lost nothing.
INLINE void call_start(struct call *call) {
    struct thread *thread = call->thread;
    struct segment_thread *slot = thread->slot;
    if (overlap_is_kept()) {
        overlap_before_call(thread);
    }
    call->start = clock_ticks();
    if (UNLIKELY(call->start >= LOAD(slot->attention))) {
        call->start = sampling_before_call(thread, call->site, call->start);
    }
    slot->since = call->start;
    slot->site = call->site;
    slot->call = call->as.id;
}

// Returns false if the call forked, and this is the child, which has no segment.
INLINE bool call_stop(struct call *call) {
    call->stop = clock_ticks();
    return LIKELY(LOAD(recording));
}

INLINE void thread_leave_mpi(struct thread *thread, uint16_t id, word site, uint64_t stop, uint64_t ticks) {
    struct segment_thread *slot = thread->slot;
    slot->call = 0;
    slot->since = stop;
    STORE(slot->ticks, slot->ticks + ticks);
    if (overlap_is_kept()) {
        overlap_after_call(thread);
    }
    if (UNLIKELY(slot->ticks >= thread->next_check)) {
        sampling_after_call(thread, id, site);
    }
    call_close(thread);
}

INLINE void call_record(const struct call *call, struct traffic traffic) {
    struct thread *thread = call->thread;
    uint64_t ticks = ticks_between(call->start, call->stop);
    traffic_add(thread, call->as.id, call->site, traffic, ticks);
    thread_leave_mpi(thread, call->as.id, call->site, call->stop, ticks);
}

// A hot poll is only counted, until its cell says that the next sample is due.
INLINE void poll_start(struct call *call) {
    struct thread *thread = call->thread;
    uint64_t tag = thread->tag | call->as.id;
    struct segment_cell *cell = cell_at_home(tag, call->site);
    if (UNLIKELY(!cell)) {
        cell = cell_search(thread, tag, call->site);
    }
    call->poll_cell = cell;
    call->timed = !cell || !cell->skip;
    if (call->timed) {
        call_start(call);
    } else {
        cell->skip--;
        cell->count++;
        cell->untimed++;
        thread->polled_untimed = true;
        STORE(thread->slot->attention, 0);
    }
}

INLINE void poll_record(struct call *call) {
    struct thread *thread = call->thread;
    if (!call->timed) {
        call_close(thread);
        return;
    }
    if (!call_stop(call)) {
        return;
    }
    struct segment_cell *cell = call->poll_cell;
    uint64_t ticks = ticks_between(call->start, call->stop);
    if (UNLIKELY(!cell)) {
        cell_add_slowly(thread, thread->tag | call->as.id, call->site, 0, ticks);
    } else {
        cell_update(cell, 0, ticks);
        if (cell->skipped || call->stop >= thread->time_all_polls_until) {
            uint64_t untimed = poll_change_stretch(thread, cell, call->start, call->stop);
            cell->ticks += untimed;
            ticks += untimed;
        }
    }
    thread_leave_mpi(thread, call->as.id, call->site, call->stop, ticks);
}
