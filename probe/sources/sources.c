#include "sources.h"

#include "counters/counters.h"
#include "counters/event_set.h"
#include "counters/libraries.h"
#include "mpit.h"
#include "output/segment.h"
#include "runtime/program_state.h"
#include "settings.h"
#include "usage.h"
#include "variables.h"

static bool sources_lock;
static bool has_started, is_running, world_has_ended, mpit_is_wanted, mpit_is_open;
static unsigned long surveys;

static struct program_state state_at_lock;

static bool take_lock(void) {
    if (!try_lock(&sources_lock)) {
        return false;
    }
    state_at_lock = program_state_save();
    return true;
}

void sources_release(void) {
    program_state_restore(state_at_lock);
    unlock(&sources_lock);
}

bool sources_take(void) {
    if (!take_lock()) {
        return false;
    }
    if (!is_running) {
        sources_release();
        return false;
    }
    return true;
}

// A signal handler may call MPI_Finalize in the middle of a reading, and must not wait for itself.
static bool wait_for_lock(void) {
    enum { PATIENCE_NANOS = 200000000 };
    for (uint64_t end = clock_monotonic() + PATIENCE_NANOS; !take_lock();) {
        if (clock_monotonic() > end) {
            return false;
        }
    }
    return true;
}

static bool has_gpus(void) {
    const char *names = GPU_VARIABLES;
    for (char name[32]; next_item(&names, " ", name, sizeof name);) {
        const char *value = environment_value(name);
        if (value && value[0] && !list_has(NO_GPUS, value)) {
            return true;
        }
    }
    return false;
}

void sources_prepare(void) {
    mpit_is_wanted = !same(environment_value(MPIT_VARIABLE), OFF);
    segment_note_use(has_gpus() ? USES_GPU : 0);
    settings_note_environment();
    libraries_note();
    event_set_open();
}

static void with_allow_list(void (*action)(struct allow_list)) {
    if (mpit_is_open) {
        struct allow_list list = allow_list_read();
        mpit_enter();
        action(list);
        mpit_leave();
        allow_list_free(list);
    }
}

static void with_mpit(void (*action)(void)) {
    if (mpit_is_open) {
        mpit_enter();
        action();
        mpit_leave();
    }
}

void sources_start(void) {
    if (!wait_for_lock()) {
        return;
    }
    if (!has_started) {
        mpit_is_open = mpit_is_wanted && mpit_start();
        if (!mpit_is_open) {
            segment_note(mpit_is_wanted ? NOTE_MPIT_UNAVAILABLE : NOTE_MPIT_OFF, "", "");
        }
        with_allow_list(settings_note_controls);
        usage_start();
        counters_start();
    }
    has_started = is_running = true;
    sources_release();
}

void sources_world_starts(void) {
    segment_note_use(USES_WORLD);
    if (wait_for_lock()) {
        with_allow_list(variables_open);
        sources_release();
    }
}

void sources_read_variables(void) { with_mpit(variables_read); }

void sources_survey(void) {
    usage_read();
    libraries_note();
    surveys++;
    // Going through the descriptors takes milliseconds if there are many, so it comes ever more rarely.
    event_set_yield_to_rivals(!is_running || (surveys & (surveys - 1)) == 0);
}

void sources_world_ends(void) {
    if (wait_for_lock()) {
        with_mpit(variables_read);
        with_mpit(variables_close);
        world_has_ended = true;
        sources_release();
    }
}

void sources_stop(void) {
    if (wait_for_lock()) {
        is_running = false;
        counters_read();
        sources_survey();
        if (world_has_ended) {
            counters_close(); // or else another session may follow
        }
        sources_release();
    }
}
