#include "record.h"

#include "loader/symbols.h"
#include "mpi/pause.h"
#include "output/modules.h"

// How far from its first place an entry may lie. Past that it folds into "other".
enum { SEARCH_LENGTH = 24 };

struct segment_cell *cell_search(struct thread *thread, uint64_t tag, word site) {
    if (thread_is_in_crowd(thread) || tag & PAUSED_TAG) {
        return NULL;
    }
    uint32_t home = cell_home(tag, site);
    for (uint32_t step = 0; step < SEARCH_LENGTH; step++) {
        struct segment_cell *cell = &segment->cells[(home + step) % MAX_CELLS];
        if (LOAD(cell->tag) == tag && cell->site == site) {
            return cell;
        }
        if (claim(&cell->tag, tag)) {
            cell->site = site;
            cell->min_ticks = UINT64_MAX;
            modules_note(site);
            segment_note_use(thread->layer.frame ? thread->layer.route->language : USES_C);
            return cell;
        }
    }
    return NULL;
}

void cell_add_slowly(struct thread *thread, uint64_t tag, word site, uint64_t bytes, uint64_t ticks) {
    struct segment_cell *cell = cell_search(thread, tag, site);
    if (cell) {
        cell_update(cell, bytes, ticks);
        return;
    }
    if (tag & PAUSED_TAG) {
        STORE(thread->slot->paused_ticks, thread->slot->paused_ticks + ticks);
        thread->last_sample += ticks; // so that no stack stands for this time
        return;
    }
    cell = &segment->other_cells[(uint16_t)tag];
    FETCH_ADD(cell->count, (tag >> TAG_PIECE & 1) == 0);
    FETCH_ADD(cell->bytes, bytes);
    FETCH_ADD(cell->ticks, ticks);
}

static struct segment_peer *peer_search(struct thread *thread, int32_t peer) {
    if (peer == PEER_OUTSIDE) {
        return &segment->outside_peers;
    }
    // The crowd's entries carry thread 0, so that the unlocked path never matches them.
    uint64_t tag = (thread_is_in_crowd(thread) ? 0 : thread->tag) | (uint32_t)(peer + 1);
    uint32_t home = peer_home(thread, peer);
    for (uint32_t step = 0; step < SEARCH_LENGTH; step++) {
        // Long steps leave the runs that neighbouring ranks make.
        struct segment_peer *entry = &segment->peers[(home + step * 1367) % MAX_PEERS];
        if (claim(&entry->tag, tag) || LOAD(entry->tag) == tag) {
            return entry;
        }
    }
    return &segment->other_peers;
}

void peer_add_slowly(struct thread *thread, int32_t peer, uint64_t bytes) {
    if (thread_is_paused(thread)) {
        return;
    }
    struct segment_peer *entry = peer_search(thread, peer);
    FETCH_ADD(entry->messages, 1);
    FETCH_ADD(entry->bytes, bytes);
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
