// The path of every call: two clock readings and one table entry, with no lock, allocation or system call.
#pragma once

#include "call.h"
#include "clock.h"
#include "sampling.h"
#include "segment.h"
#include "stacks.h"
#include "thread.h"

// The slow paths, for an entry that is new or not in its first place.
struct segment_cell *cell_search(uint64_t tag, word site);
void cell_add_slowly(uint64_t tag, word site, uint64_t bytes, uint64_t ticks);
void peer_add_slowly(int32_t peer, uint64_t bytes);

// Before the first timed call after untimed polls: stops the sampling if one of them may have been slow.
void poll_check_gap(uint64_t now);

// After a timed poll: returns the estimate for the untimed ones before it, and plans the next.
uint64_t poll_change_stretch(struct segment_cell *cell, uint64_t start, uint64_t stop);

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
INLINE uint32_t peer_home(int32_t peer) {
    return ((uint32_t)peer + (uint32_t)(this_thread.tag >> TAG_THREAD) * 4099) % MAX_PEERS;
}

INLINE void peer_add(int32_t peer, uint64_t bytes) {
    struct segment_peer *entry = &segment->peers[peer_home(peer)];
    if (LIKELY(LOAD(entry->tag) == (this_thread.tag | (uint32_t)(peer + 1)))) {
        entry->messages++;
        entry->bytes += bytes;
    } else {
        peer_add_slowly(peer, bytes);
    }
}

// `kind` is the call's id, with the TAG_PIECE bit for one request of MPI_Startall.
INLINE void traffic_add(uint64_t kind, word site, struct traffic traffic, uint64_t ticks) {
    uint64_t tag =
        this_thread.tag | kind | (uint64_t)traffic.size_class << TAG_CLASS | (uint64_t)traffic.comm << TAG_COMM;
    struct segment_cell *cell = cell_at_home(tag, site);
    if (LIKELY(cell)) {
        cell_update(cell, traffic.bytes, ticks);
    } else {
        cell_add_slowly(tag, site, traffic.bytes, ticks);
    }
    if (traffic.peer != PEER_NONE) {
        peer_add(traffic.peer, traffic.bytes);
    }
}

// A call from deeper in the stack than an open wrapper is MPI calling itself, as Fortran layers do all
// the time, or a callback. But an error handler may have thrown past a C wrapper and left it open.
INLINE bool call_is_nested(const struct call *call) {
    return call->frame < this_thread.frame && (this_thread.frame & FRAME_OF_FORTRAN || stacks_hold_outer_wrapper());
}

INLINE void call_open(const struct call *call) {
    this_thread.frame = call->frame | (call->as.binding & BINDING_FORTRAN ? FRAME_OF_FORTRAN : 0) |
                        (call->as.binding & BINDING_F08 ? FRAME_OF_F08 : 0);
}

INLINE bool call_admit(const struct call *call) {
    if (UNLIKELY(ACQUIRE(recording) != call->library || call_is_nested(call))) {
        return false;
    }
    if (UNLIKELY(!this_thread.slot)) {
        thread_register();
    }
    call_open(call);
    return true;
}

// With MPI_THREAD_MULTIPLE, another thread may free a blocked call's datatype or communicator.
INLINE bool handles_may_vanish(void) { return UNLIKELY(LOAD(segment->header.threads_overlap)); }

// The slot shows the open call, so a rank that is killed inside it has lost nothing.
INLINE void call_start(struct call *call) {
    struct segment_thread *slot = this_thread.slot;
    call->start = clock_ticks();
    if (UNLIKELY(call->start >= LOAD(slot->attention))) {
        call->start = sampling_before_call(call->site, call->start);
    }
    slot->since = call->start;
    slot->site = call->site;
    slot->call = call->as.id;
}

INLINE void call_stop(struct call *call) { call->stop = clock_ticks(); }

INLINE void thread_leave_mpi(uint16_t id, word site, uint64_t stop, uint64_t ticks) {
    struct segment_thread *slot = this_thread.slot;
    slot->call = 0;
    slot->since = stop;
    slot->ticks += ticks;
    if (UNLIKELY(slot->ticks >= this_thread.next_check)) {
        sampling_after_call(id, site);
    }
    this_thread.frame = 0;
}

INLINE void call_record(const struct call *call, struct traffic traffic) {
    if (UNLIKELY(!LOAD(recording))) {
        return; // the call forked, and this is the child
    }
    uint64_t ticks = ticks_between(call->start, call->stop);
    traffic_add(call->as.id, call->site, traffic, ticks);
    thread_leave_mpi(call->as.id, call->site, call->stop, ticks);
}

// A hot poll is only counted, until its cell says that the next sample is due.
INLINE void poll_start(struct call *call) {
    uint64_t tag = this_thread.tag | call->as.id;
    struct segment_cell *cell = cell_at_home(tag, call->site);
    if (UNLIKELY(!cell)) {
        cell = cell_search(tag, call->site);
    }
    call->poll_cell = cell;
    call->timed = !cell || !cell->skip;
    if (call->timed) {
        call_start(call);
    } else {
        cell->skip--;
        cell->count++;
        cell->untimed++;
        this_thread.polled_untimed = true;
        STORE(this_thread.slot->attention, 0);
    }
}

INLINE void poll_record(struct call *call) {
    if (!call->timed) {
        this_thread.frame = 0;
        return;
    }
    call_stop(call);
    struct segment_cell *cell = call->poll_cell;
    uint64_t ticks = ticks_between(call->start, call->stop);
    if (UNLIKELY(!cell)) {
        cell_add_slowly(this_thread.tag | call->as.id, call->site, 0, ticks);
    } else {
        cell_update(cell, 0, ticks);
        if (cell->skipped || call->stop >= this_thread.time_all_polls_until) {
            uint64_t untimed = poll_change_stretch(cell, call->start, call->stop);
            cell->ticks += untimed;
            ticks += untimed;
        }
    }
    thread_leave_mpi(call->as.id, call->site, call->stop, ticks);
}
