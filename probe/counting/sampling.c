#include "sampling.h"

#include "counters/counters.h"
#include "mpi/pause.h"
#include "output/segment.h"
#include "polls.h"
#include "runtime/program_state.h"
#include "sources/sources.h"
#include "stacks.h"

// The shortest periods are 8 ms and 134 ms. They grow with the run's age, to at most 128 times that.
enum { LOOK_BITS = 23, SURVEY_BITS = 27, MOST_DOUBLINGS = 7, LOOKS_PER_AGE = 512, SURVEYS_PER_AGE = 32 };

// After a look, so many calls are checked for the site where the time goes.
enum { CALLS_SEARCHED = 256 };

static uint64_t next_survey;

static uint64_t ticks_in(uint64_t nanos) { return LOAD(segment->header.ticks_per_second) / 1000 * nanos / 1000000; }

// Readings fall on multiples of a power of two on the wall clock, so all ranks of a job pause at the same moments.
// At moments of their own, one of a thousand would always be holding up the rest.
static uint64_t next_reading(uint64_t now, int shortest_bits, unsigned per_age, uint64_t cost) {
    const struct segment_header *header = &segment->header;
    uint64_t by_age = ticks_between(header->run_begin, now) / per_age;
    uint64_t wanted = cost * PERIOD_PER_COST > by_age ? cost * PERIOD_PER_COST : by_age;
    int bits = shortest_bits;
    while (bits < shortest_bits + MOST_DOUBLINGS && ticks_in(1ULL << bits) < wanted) {
        bits++;
    }
    uint64_t period = 1ULL << bits;
    return now + ticks_in(period - (uint64_t)clock_wall() % period);
}

static uint64_t survey_if_due(uint64_t now) {
    if (now < next_survey) {
        return now;
    }
    sources_survey();
    uint64_t after = clock_ticks();
    next_survey = next_reading(after, SURVEY_BITS, SURVEYS_PER_AGE, ticks_between(now, after));
    return after;
}

static uint64_t read_before(struct thread *thread, word site, uint64_t now) {
    struct sampling *own = &thread->sampling;
    if (!sources_take()) {
        return now;
    }
    now = survey_if_due(now);
    sources_read_variables();
    counters_open_stretch(&own->call);
    sources_release();
    own->open_site = site;
    thread->next_check = 0;
    own->open_start = clock_ticks();
    own->cost += ticks_between(now, own->open_start);
    return own->open_start;
}

// A look comes by the clock, and so mostly on the first call after a computation, which is seldom the one that
// waits. So the site where the time goes is read around as well.
uint64_t sampling_before_call(struct thread *thread, word site, uint64_t now) {
    struct sampling *own = &thread->sampling;
    if (thread->polled_untimed) {
        poll_check_gap(thread, now);
    }
    pause_catch_up(thread);
    if (now >= own->next_look) {
        own->next_look = next_reading(now, LOOK_BITS, LOOKS_PER_AGE, own->cost);
        own->cost = 0;
        own->searching = own->heavy_site && own->heavy_site != site ? CALLS_SEARCHED : 0;
        now = read_before(thread, site, now);
    } else if (own->searching && site == own->heavy_site) {
        own->searching = 0;
        now = read_before(thread, site, now);
    } else if (own->searching) {
        own->searching--;
    }
    STORE(thread->slot->attention, own->searching ? 0 : own->next_look);
    return now;
}

void sampling_after_call(struct thread *thread, uint16_t id, word site) {
    struct sampling *own = &thread->sampling;
    const struct segment_thread *slot = thread->slot;
    if (own->open_site == site && sources_take()) {
        counters_close_stretch(&own->call, ticks_between(own->open_start, slot->since), &segment->sampled_calls);
        sources_read_variables();
        uint64_t now = clock_ticks();
        own->cost += ticks_between(slot->since, now);
        survey_if_due(now);
        sources_release();
    }
    own->open_site = 0;
    if (thread_is_paused(thread)) {
        thread->next_sample = slot->ticks + stacks_shortest_period();
    } else if (slot->ticks >= thread->next_sample) {
        struct program_state state = program_state_save();
        own->heavy_site = site;
        stacks_sample(thread, id, site);
        program_state_restore(state);
    }
    thread->next_check = thread->next_sample;
}
