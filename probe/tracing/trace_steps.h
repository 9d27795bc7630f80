// Writes events as profile/trace/format.go describes them. One thread at a time is in here.
#pragma once

#include "trace_file.h"

struct step {
    uint64_t fields[FIELDS];
};

// Where a step was written, for going back to it. `tail` is where its wildcards lie.
struct mark {
    uint32_t head, tail;
};

// The latest action waits here, as it is not yet known whether it ends its event.
extern HIDDEN struct pending {
    struct step step;
    struct mark *mark;
    bool is_busy; // with an action, or with a run of polls
} pending;

void steps_begin(uint64_t ticks, uint64_t ticks_per_second);

void steps_flush(void);

// Adds an action to the current event. The mark, if any, is filled in by the event's end.
INLINE void steps_add(struct step step, struct mark *mark) {
    if (UNLIKELY(pending.is_busy)) {
        steps_flush();
    }
    pending.step = step;
    pending.mark = mark;
    pending.is_busy = true;
}

// `kind` is KIND_COMPLETE or KIND_RELEASE.
INLINE void steps_add_end(uint64_t kind, uint32_t request) {
    uint64_t *last = pending.step.fields;
    if (last[FIELD_WHAT] == kind && last[FIELD_REQUEST] + last[FIELD_COUNT] == request) {
        last[FIELD_COUNT]++;
    } else {
        steps_add((struct step){{[FIELD_WHAT] = kind, [FIELD_REQUEST] = request, [FIELD_COUNT] = 1}}, NULL);
    }
}

void steps_end_event(uint16_t id, word site, uint64_t start, uint64_t stop);

// A poll with no action joins the current run.
void steps_end_poll(uint16_t id, word site, uint64_t start, uint64_t stop);

void steps_set_void(struct mark mark, bool is_void);

// Fills in the next wildcard of a step.
void steps_fill(struct mark *mark, int32_t value);
