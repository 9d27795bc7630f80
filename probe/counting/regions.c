#include "regions.h"

#include "counters/counters.h"
#include "mpi/pause.h"
#include "record.h"
#include "sources/sources.h"

static bool table_lock;
static bool mismatch_is_noted;

// The counters are the whole process's, so only the thread that started MPI reads them around regions.
static struct stretch stretch;
static uint64_t paused_at_start; // of the stretch

static bool is_named(uint64_t region, const char *name) {
    return strncmp(segment->regions[region].name, name, sizeof segment->regions[region].name - 1) == 0;
}

static uint64_t find_open(const struct thread *thread, const char *name) {
    uint64_t region = thread->slot->region;
    while (region && !is_named(region, name)) {
        region = segment->regions[region].parent;
    }
    return region;
}

static uint64_t find_child(uint64_t parent, const char *name) {
    for (uint64_t region = ACQUIRE(segment->header.regions_used); region > parent; region--) {
        if (segment->regions[region].parent == parent && is_named(region, name)) {
            return region;
        }
    }
    return 0;
}

static uint64_t add_child(uint64_t parent, const char *name) {
    lock(&table_lock);
    uint64_t region = find_child(parent, name);
    if (!region && segment->header.regions_used + 1 < MAX_REGIONS) {
        region = segment->header.regions_used + 1;
        segment->regions[region].parent = parent;
        text_format(segment->regions[region].name, sizeof segment->regions[region].name, "%s", name);
        PUBLISH(segment->header.regions_used, (uint32_t)region);
    } else if (!region) {
        segment_note_limit(LIMIT_REGIONS);
    }
    unlock(&table_lock);
    return region;
}

// Each region may spend its share of its own time on readings, and of one second more, so that a rare one is measured
// too.
static bool can_afford_reading(const struct segment_region *region) {
    return region && counters_used() && !LOAD(segment->header.paused_since) &&
           region->read_cost * PERIOD_PER_COST <= region->counted_ticks + LOAD(segment->header.ticks_per_second);
}

static uint64_t paused_ticks(void) { return LOAD(segment->header.paused_ticks) + LOAD(segment->header.paused_since); }

// Returns whether it read anything.
static bool count_events(struct segment_region *left, uint64_t ticks, struct segment_region *entered) {
    if (left) {
        left->counted_ticks += ticks;
    }
    bool closing = left && stretch.is_open && paused_ticks() == paused_at_start;
    bool opening = can_afford_reading(entered);
    stretch.is_open = closing;
    if ((!closing && !opening) || !sources_take()) {
        stretch.is_open = false;
        return false;
    }
    if (closing) {
        counters_close_stretch(&stretch, ticks, &left->sampled);
    }
    if (opening) {
        uint64_t start = clock_ticks();
        paused_at_start = paused_ticks();
        counters_open_stretch(&stretch);
        entered->read_cost += ticks_between(start, clock_ticks()) * 4 / 3; // and the reading at its end
    }
    sources_release();
    return true;
}

// The region is part of the thread's tag, so it costs a call nothing.
static void move_to(struct thread *thread, uint64_t region) {
    struct segment_thread *slot = thread->slot;
    struct segment_region *left = slot->region ? &segment->regions[slot->region] : NULL;
    uint64_t now = pause_clock();
    uint64_t ticks = ticks_between(slot->region_since, now);
    if (left) {
        FETCH_ADD(left->ticks, ticks);
    }
    slot->region_since = now;
    slot->region = region;
    thread->tag = (thread->tag & ~REGION_TAG) | region << TAG_REGION;
    if (counters_are_mine() && count_events(left, ticks, region ? &segment->regions[region] : NULL)) {
        slot->region_since = pause_clock();
    }
}

// Returns the thread, or NULL if the mark is not to count.
static struct thread *admit(const char *name) {
    struct thread *thread = name && ACQUIRE(recording) && !LOAD(segment->header.run_end) ? thread_self() : NULL;
    if (!thread) {
        return NULL;
    }
    // Half of the slots are kept for threads that call MPI.
    if (!thread->slot && LOAD(segment->header.threads_used) < MAX_THREADS / 2) {
        thread_take_slot(thread);
    }
    if (!thread->slot || thread_is_in_crowd(thread)) {
        segment_note_limit(LIMIT_REGION_THREADS);
        return NULL;
    }
    return thread;
}

void commprof_begin(const char *name) {
    struct thread *thread = admit(name);
    if (!thread) {
        return;
    }
    uint64_t region = 0;
    if (!find_open(thread, name)) {
        region = find_child(thread->slot->region, name);
        region = region ? region : add_child(thread->slot->region, name);
    }
    if (!region) {
        thread->folded[thread->slot->region]++;
        return;
    }
    FETCH_ADD(segment->regions[region].visits, !LOAD(segment->header.paused_since));
    thread->folded[region] = 0;
    move_to(thread, region);
}

// Ending an outer region ends those within it, as after an early return.
void commprof_end(const char *name) {
    struct thread *thread = admit(name);
    if (!thread) {
        return;
    }
    if (thread->folded[thread->slot->region]) {
        thread->folded[thread->slot->region]--;
        return;
    }
    uint64_t region = find_open(thread, name);
    if ((!region || region != thread->slot->region) && try_lock(&mismatch_is_noted)) {
        segment_note(NOTE_REGION_UNMATCHED, name, "");
    }
    if (region) {
        move_to(thread, segment->regions[region].parent);
    }
}

void regions_leave_all(void) {
    struct thread *thread = thread_self();
    if (thread->slot && thread->slot->region) {
        move_to(thread, 0);
    }
    thread->folded[0] = 0;
}

// What regions/commprof.h and its Fortran twin pass, with a name.
enum { COMMPROF_BEGIN_LEVEL = 0x63700001, COMMPROF_END_LEVEL = 0x63700002 };

static void obey(int level) {
    struct thread *thread = ACQUIRE(recording) ? thread_self() : NULL;
    if (!thread) {
        return;
    }
    thread_take_slot_once(thread);
    if (level == 0) {
        pause_begin();
    } else if (level == 1) {
        pause_end();
    }
}

int wrap_pcontrol(word level, word first, word second, word third, word fourth, word fifth, route_register carrier,
                  double f1, double f2, double f3, double f4, double f5, double f6, double f0) {
    if (as_int(level) == COMMPROF_BEGIN_LEVEL || as_int(level) == COMMPROF_END_LEVEL) {
        (as_int(level) == COMMPROF_BEGIN_LEVEL ? commprof_begin : commprof_end)((const char *)first);
        return 0;
    }
    obey(as_int(level));
    return ((int (*)(int, ...))route_in(carrier)->function)(as_int(level), first, second, third, fourth, fifth, f0, f1,
                                                            f2, f3, f4, f5, f6);
}
