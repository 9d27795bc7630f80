#include "record.h"

#include "modules.h"

// How far from its first place an entry may lie. Past that it folds into "other".
enum { SEARCH_LENGTH = 24 };

// A site's polls are sampled after this many calls.
enum { POLLS_ALWAYS_TIMED = 1024 };

// A gap of over 50 microseconds between timed calls may hide a slow untimed poll. Every poll is then
// timed for 100 times as long, which keeps the time that could be misplaced near 1% of the run.
enum { LONG_GAPS_PER_SECOND = 20000, TIMED_PER_DOUBTFUL = 100 };

// Cells keep a stretch's start in coarse units, to fit it in 32 bits.
enum { COARSE_BITS = 10 };

// Untimed stretches vary in length so that they cannot fall in step with the program's loop.
enum { SHORTEST_STRETCH = 16, STRETCH_SPREAD_BITS = 5 };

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

static uint64_t long_gap(void) { return LOAD(segment->header.ticks_per_second) / LONG_GAPS_PER_SECOND; }

void poll_check_gap(struct thread *thread, uint64_t now) {
    uint64_t gap = ticks_between(thread->slot->since, now);
    uint64_t until = now + TIMED_PER_DOUBTFUL * gap;
    if (gap > long_gap() && until > thread->time_all_polls_until) {
        thread->time_all_polls_until = until;
    }
    thread->polled_untimed = false;
}

// A clock that stands still while this thread is known to be in MPI.
static uint32_t coarse_time_outside(struct thread *thread, uint64_t now, uint64_t not_yet_added) {
    return (uint32_t)((now - thread->slot->ticks - not_yet_added) >> COARSE_BITS);
}

// The polls of the stretch that just ended are taken to have lasted as long as the timed one after
// them, less the clock's own cost, but never longer than the stretch itself, or than a long gap.
static uint64_t end_stretch(struct thread *thread, const struct segment_cell *cell, uint64_t start, uint64_t ticks) {
    int32_t coarse_length = (int32_t)(coarse_time_outside(thread, start, 0) - cell->stretch_start);
    uint64_t length = (uint64_t)(coarse_length > 0 ? coarse_length : 0) << COARSE_BITS;
    length = length < long_gap() ? length : long_gap();
    uint64_t estimate = cell->skipped * ticks_between(clock_read_cost, ticks);
    return estimate < length ? estimate : length;
}

static uint16_t random_stretch(struct thread *thread) {
    thread->random = thread->random * 1664525 + 1013904223;
    return (uint16_t)(SHORTEST_STRETCH + (thread->random >> (32 - STRETCH_SPREAD_BITS)));
}

uint64_t poll_change_stretch(struct thread *thread, struct segment_cell *cell, uint64_t start, uint64_t stop) {
    uint64_t ticks = ticks_between(start, stop);
    uint64_t untimed = cell->skipped ? end_stretch(thread, cell, start, ticks) : 0;
    bool sampling = cell->count >= POLLS_ALWAYS_TIMED && stop >= thread->time_all_polls_until;
    cell->skip = cell->skipped = sampling ? random_stretch(thread) : 0;
    cell->stretch_start = coarse_time_outside(thread, stop, ticks + untimed);
    return untimed;
}
