#include "trace_steps.h"

// A unit of time is the most ticks, as a power of two, that stay under this many nanoseconds.
enum { LONGEST_UNIT = 16 };

enum { PLACES_IN_A_RUN = 8, INDEX_BITS = 12 };

struct pending pending;

static struct {
    int64_t at;
    uint64_t events;
    uint64_t now; // in units
    unsigned unit_bits;
    uint32_t history;
    uint16_t newest;
    uint16_t predicted[1 << CONTEXT_BITS];
    uint16_t by_fields[1 << INDEX_BITS], by_place[1 << INDEX_BITS]; // guesses of a slot
    struct step slots[SLOTS];
} writer;

// A loop may poll from several places in turn.
static struct polls {
    word site;
    uint16_t id;
    uint64_t count, compute, between, time;
} run[PLACES_IN_A_RUN];
static unsigned places_in_run;

void steps_begin(uint64_t ticks, uint64_t ticks_per_second) {
    while (2000000000ULL << writer.unit_bits <= LONGEST_UNIT * ticks_per_second) {
        writer.unit_bits++;
    }
    writer.now = ticks >> writer.unit_bits;
    trace_file.header->unit_bits = writer.unit_bits;
}

// Moments are rounded, and never durations, so that sums do not drift.
INLINE uint64_t units_until(uint64_t ticks) {
    uint64_t before = writer.now;
    uint64_t moment = ticks >> writer.unit_bits;
    writer.now = moment > before ? moment : before;
    return writer.now - before;
}

INLINE uint8_t *put(uint8_t *at, uint64_t number) {
    for (; UNLIKELY(number >= 0x80); number >>= 7) {
        *at++ = (uint8_t)(number | 0x80);
    }
    *at = (uint8_t)number;
    return at + 1;
}

// Field by field, as they were stored: wider loads would wait for those stores.
INLINE bool same_step(const struct step *known, const struct step *step) {
    uint64_t difference = 0;
#pragma GCC unroll 16
    for (int i = 0; i < FIELDS; i++) {
        difference |= known->fields[i] ^ LOAD(step->fields[i]);
    }
    return difference == 0;
}

static uint8_t *put_differences(uint8_t *at, const struct step *base, const struct step *step) {
    uint64_t mask = 0;
    for (int i = 0; i < FIELDS; i++) {
        mask |= (uint64_t)(step->fields[i] != base->fields[i]) << i;
    }
    for (at = put(at, mask); mask; mask &= mask - 1) {
        uint64_t delta = step->fields[__builtin_ctzll(mask)] - base->fields[__builtin_ctzll(mask)];
        at = put(at, delta << 1 ^ -(delta >> 63));
    }
    return at;
}

// A new step is told by how it differs from the last new one of its place.
static __attribute__((noinline)) uint8_t *put_slot(uint8_t *at, const struct step *step, uint16_t *prediction) {
    uint64_t hash = 0;
    for (int i = 0; i < FIELDS; i++) {
        hash = mix(hash, step->fields[i]);
    }
    uint16_t *known = &writer.by_fields[hash % LENGTH(writer.by_fields)];
    if (same_step(&writer.slots[*known], step)) {
        *prediction = *known;
        return put(at, (uint64_t)*known << 1);
    }
    uint64_t what = step->fields[FIELD_WHAT];
    word site = step->fields[FIELD_SITE];
    uint16_t *alike = &writer.by_place[mix(mix(0, what), site) % LENGTH(writer.by_place)];
    const struct step *base = &writer.slots[*alike];
    if (site && (base->fields[FIELD_SITE] != site || base->fields[FIELD_WHAT] != what)) {
        trace_file_name((uint16_t)(what >> WHAT_CALL), site);
    }
    at = put_differences(put(at, (uint64_t)*alike << 1 | 1), base, step);
    writer.newest = (writer.newest + 1) % SLOTS;
    writer.slots[writer.newest] = *step;
    *prediction = *known = *alike = writer.newest;
    return at;
}

// Returns NULL once the trace is full.
INLINE uint8_t *put_step(const struct step *step, uint64_t compute) {
    if (UNLIKELY(writer.at > trace_file.last_start) && !trace_file_grow(writer.at)) {
        return NULL;
    }
    uint16_t *prediction = &writer.predicted[writer.history * CONTEXT_FACTOR >> (32 - CONTEXT_BITS)];
    uint16_t slot = *prediction;
    uint8_t *at = trace_file.steps + writer.at;
    if (LIKELY(same_step(&writer.slots[slot], step))) {
        at = put(at, compute << HEAD_BITS);
    } else {
        at = put_slot(put(at, compute << HEAD_BITS | HEAD_SURPRISE), step, prediction);
        slot = *prediction;
    }
    writer.history = (writer.history << SLOT_BITS | slot) & HISTORY_MASK;
    return at;
}

// A wildcard is void until it has matched.
INLINE uint8_t *mark_pending(uint8_t *at) {
    if (pending.mark) {
        *pending.mark = (struct mark){(uint32_t)writer.at, (uint32_t)(at - trace_file.steps)};
        int wildcards = (pending.step.fields[FIELD_PEER] == (uint64_t)WILDCARD) +
                        (pending.step.fields[FIELD_TAG] == (uint64_t)WILDCARD);
        if (UNLIKELY(wildcards)) {
            trace_file.steps[writer.at] |= HEAD_VOID;
            at += sizeof(int32_t) * (size_t)wildcards;
        }
    }
    return at;
}

// One store makes the event part of the trace, whenever the rank is killed.
INLINE void publish(const uint8_t *end) {
    writer.at = end - trace_file.steps;
    PUBLISH(trace_file.header->written, ++writer.events << 32 | (uint64_t)writer.at);
}

static void flush_run(void) {
    for (const struct polls *polls = run; polls < run + places_in_run; polls++) {
        struct step step = {{[FIELD_WHAT] = KIND_POLLS | (uint64_t)polls->id << WHAT_CALL, [FIELD_SITE] = polls->site}};
        uint8_t *at = put_step(&step, polls->compute);
        if (at) {
            publish(put(put(put(at, polls->time), polls->count), polls->between));
        }
    }
    places_in_run = 0;
}

void steps_flush(void) {
    if (places_in_run) {
        flush_run();
        return;
    }
    uint8_t *at = put_step(&pending.step, 0);
    if (at) {
        writer.at = mark_pending(at) - trace_file.steps;
    }
}

void steps_end_event(uint16_t id, word site, uint64_t start, uint64_t stop) {
    if (!pending.step.fields[FIELD_WHAT]) {
        steps_add((struct step){{0}}, NULL);
    }
    pending.step.fields[FIELD_WHAT] |= (uint64_t)id << WHAT_CALL;
    pending.step.fields[FIELD_SITE] = site;
    uint64_t compute = units_until(start);
    uint64_t time = units_until(stop);
    uint8_t *at = put_step(&pending.step, compute);
    if (LIKELY(at)) {
        publish(mark_pending(put(at, time)));
    }
    pending.step.fields[FIELD_WHAT] = 0;
    pending.is_busy = false;
}

void steps_end_poll(uint16_t id, word site, uint64_t start, uint64_t stop) {
    if (pending.step.fields[FIELD_WHAT]) {
        steps_end_event(id, site, start, stop);
        return;
    }
    struct polls *polls = run;
    while (polls < run + places_in_run && (polls->site != site || polls->id != id)) {
        polls++;
    }
    if (UNLIKELY(polls == run + PLACES_IN_A_RUN)) {
        flush_run();
        polls = run;
    }
    uint64_t compute = units_until(start);
    uint64_t between = places_in_run ? compute : 0;
    if (polls == run + places_in_run) {
        *polls = (struct polls){.site = site, .id = id};
        places_in_run++;
        pending.is_busy = true;
    }
    polls->count++;
    polls->compute += compute;
    polls->between += between;
    polls->time += units_until(stop);
}

void steps_set_void(struct mark mark, bool is_void) {
    uint8_t *head = &trace_file.steps[mark.head];
    PUBLISH(*head, (uint8_t)(is_void ? *head | HEAD_VOID : *head & ~HEAD_VOID));
}

void steps_fill(struct mark *mark, int32_t value) {
    memcpy(&trace_file.steps[mark->tail], &value, sizeof value);
    mark->tail += sizeof value;
}
