#include "record.h"

#include "modules.h"

// How far from its first place an entry may lie. Past that it folds into "other".
enum { SEARCH_LENGTH = 24 };

// A poll is sampled after this many calls from its site, while they average under a microsecond or so.
enum { POLLS_ALWAYS_TIMED = 1024, SHORT_POLLS_PER_SECOND = 1 << 20 };

// Untimed stretches vary in length so that they cannot fall in step with the program's loop.
enum { SHORTEST_STRETCH = 16, STRETCH_SPREAD_BITS = 5 };

struct segment_cell *cell_search(uint64_t tag, word site) {
    if (this_thread.tag == CROWD_TAG) {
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
            return cell;
        }
    }
    return NULL;
}

void cell_add_slowly(uint64_t tag, word site, uint64_t bytes, uint64_t ticks) {
    struct segment_cell *cell = cell_search(tag, site);
    if (cell) {
        cell_update(cell, bytes, ticks);
        return;
    }
    cell = &segment->other_cells[(uint16_t)tag];
    FETCH_ADD(cell->count, (tag >> TAG_PIECE & 1) == 0);
    FETCH_ADD(cell->bytes, bytes);
    FETCH_ADD(cell->ticks, ticks);
}

static struct segment_peer *peer_search(int32_t peer) {
    if (peer == PEER_OUTSIDE) {
        return &segment->outside_peers;
    }
    // The crowd's entries carry thread 0, so that the unlocked path never matches them.
    uint64_t tag = (this_thread.tag == CROWD_TAG ? 0 : this_thread.tag) | (uint32_t)(peer + 1);
    uint32_t home = peer_home(peer);
    for (uint32_t step = 0; step < SEARCH_LENGTH; step++) {
        // Long steps leave the runs that neighbouring ranks make.
        struct segment_peer *entry = &segment->peers[(home + step * 1367) % MAX_PEERS];
        if (claim(&entry->tag, tag) || LOAD(entry->tag) == tag) {
            return entry;
        }
    }
    return &segment->other_peers;
}

void peer_add_slowly(int32_t peer, uint64_t bytes) {
    struct segment_peer *entry = peer_search(peer);
    FETCH_ADD(entry->messages, 1);
    FETCH_ADD(entry->bytes, bytes);
}

// The polls of the stretch that just ended are taken to have lasted as long as this one, less
// the clock's own cost, but never longer than the time that the thread has not yet accounted for.
static uint64_t estimate_untimed(const struct segment_cell *cell, uint64_t ticks, uint64_t stop) {
    uint64_t estimate = cell->skipped * ticks_between(clock_read_cost, ticks);
    uint64_t available = ticks_between(segment->header.run_begin + this_thread.slot->ticks + ticks, stop);
    return estimate < available ? estimate : available;
}

static uint32_t next_stretch(const struct segment_cell *cell) {
    uint64_t short_poll = LOAD(segment->header.ticks_per_second) / SHORT_POLLS_PER_SECOND;
    if (cell->count < POLLS_ALWAYS_TIMED || cell->ticks > cell->count * short_poll) {
        return 0;
    }
    this_thread.random = this_thread.random * 1664525 + 1013904223;
    return SHORTEST_STRETCH + (this_thread.random >> (32 - STRETCH_SPREAD_BITS));
}

void poll_add_timed(struct segment_cell *cell, uint16_t id, word site, uint64_t start, uint64_t stop) {
    uint64_t ticks = ticks_between(start, stop);
    if (cell) {
        uint64_t untimed = estimate_untimed(cell, ticks, stop);
        cell_update(cell, 0, ticks);
        cell->ticks += untimed;
        cell->skip = cell->skipped = next_stretch(cell);
        ticks += untimed;
    } else {
        cell_add_slowly(this_thread.tag | id, site, 0, ticks);
    }
    thread_leave_mpi(id, site, stop, ticks);
}
