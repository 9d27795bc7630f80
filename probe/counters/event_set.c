#include "event_set.h"

#include <errno.h>

#include "counters.h"
#include "libraries.h"
#include "output/segment.h"
#include "papi.h"

// Of the names between bars, the first that works is taken.
#define SOFTWARE_EVENTS "perf::TASK-CLOCK+perf::PAGE-FAULTS"
#define HARDWARE_EVENTS "PAPI_TOT_INS+PAPI_L3_TCM|perf::CACHE-MISSES+PAPI_FP_OPS|PAPI_DP_OPS"

// The events that the kernel knows on every processor. They need no PAPI.
static const struct {
    const char *name;
    uint32_t type;
    uint64_t config;
} generic[] = {
    {"PAPI_TOT_CYC", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"PAPI_TOT_INS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"perf::CYCLES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES},
    {"perf::INSTRUCTIONS", PERF_TYPE_HARDWARE, PERF_COUNT_HW_INSTRUCTIONS},
    {"perf::CACHE-REFERENCES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_REFERENCES},
    {"perf::CACHE-MISSES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_CACHE_MISSES},
    {"perf::BRANCHES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_INSTRUCTIONS},
    {"perf::BRANCH-MISSES", PERF_TYPE_HARDWARE, PERF_COUNT_HW_BRANCH_MISSES},
    {"perf::TASK-CLOCK", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_TASK_CLOCK},
    {"perf::CPU-CLOCK", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_CLOCK},
    {"perf::PAGE-FAULTS", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS},
    {"perf::MINOR-FAULTS", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MIN},
    {"perf::MAJOR-FAULTS", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_PAGE_FAULTS_MAJ},
    {"perf::CONTEXT-SWITCHES", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CONTEXT_SWITCHES},
    {"perf::CPU-MIGRATIONS", PERF_TYPE_SOFTWARE, PERF_COUNT_SW_CPU_MIGRATIONS},
};

static bool find_generic(const char *name, struct recipe *recipe) {
    for (size_t i = 0; i < LENGTH(generic); i++) {
        if (same_in_any_case(name, generic[i].name)) {
            recipe->event.terms = 1;
            recipe->terms[0] =
                (struct perf_event_attr){.type = generic[i].type, .config = generic[i].config, .exclude_kernel = 1};
            return true;
        }
    }
    return false;
}

static unsigned events_used;

struct failure {
    const char *kind; // NULL if there was none
    char detail[16];
};

static struct failure add(const char *name, const char *list, struct recipe *recipe) {
    for (unsigned i = 0; i < events_used; i++) {
        if (same_in_any_case(segment->events[i].name, name)) {
            return (struct failure){0};
        }
    }
    *recipe = (struct recipe){0};
    if (!find_generic(name, recipe)) {
        struct failure failure = {.kind = NOTE_EVENT_NEEDS_PAPI};
        const char *obstacle = papi_ask(list);
        if (obstacle) {
            text_format(failure.detail, sizeof failure.detail, "%s", obstacle);
            return failure;
        }
        if (!papi_answer(name, recipe)) {
            return (struct failure){.kind = NOTE_EVENT_UNKNOWN};
        }
    }
    recipe->event.first = counters_used();
    int error = events_used < MAX_EVENTS ? counters_add(recipe->terms, recipe->event.terms) : E2BIG;
    if (error) {
        struct failure failure = {.kind = error == E2BIG ? NOTE_EVENT_NO_ROOM : NOTE_EVENT_REFUSED};
        text_format(failure.detail, sizeof failure.detail, "%d", error);
        return failure;
    }
    text_format(recipe->event.name, sizeof recipe->event.name, "%s", name);
    segment->events[events_used++] = recipe->event;
    return (struct failure){0};
}

static void add_list(const char *list, struct recipe *recipe) {
    const char *items = list;
    for (char choices[sizeof recipe->event.name]; next_item(&items, "+", choices, sizeof choices);) {
        struct failure failure = {.kind = NOTE_EVENT_UNKNOWN};
        const char *rest = choices;
        for (char name[sizeof choices]; failure.kind && next_item(&rest, "|", name, sizeof name);) {
            failure = add(name, list, recipe);
        }
        if (failure.kind) {
            choices[strcspn(choices, "|")] = '\0';
            segment_note(failure.kind, choices, failure.detail);
        }
    }
}

// Where even cycles cannot be counted, there is no point in loading PAPI.
static void add_defaults(struct recipe *recipe) {
    add_list(SOFTWARE_EVENTS, recipe);
    struct failure failure = add("PAPI_TOT_CYC", HARDWARE_EVENTS, recipe);
    if (failure.kind) {
        segment_note(failure.kind, DEFAULT_HARDWARE_EVENTS, failure.detail);
    } else {
        add_list(HARDWARE_EVENTS, recipe);
    }
}

// A PAPI that is linked statically shows only by its descriptors.
static bool rival_is_noted(const char *rival, bool check_descriptors) {
    if (rival || (check_descriptors && counters_of_others_are_open())) {
        segment_note(NOTE_EVENTS_RIVAL, rival ? rival : "", "");
        return true;
    }
    return false;
}

void event_set_open(void) {
    const char *chosen = environment_value(EVENTS_VARIABLE);
    if (same(chosen, OFF) || same(chosen, OFF_BY_SITE)) {
        segment_note(NOTE_EVENTS_OFF, "", chosen);
        return;
    }
    bool under_likwid = environment_value("LIKWID_FILEPATH") || environment_value("LIKWID_PERF_PID");
    if (rival_is_noted(under_likwid ? "LIKWID" : libraries_counter_rival(), true)) {
        return;
    }
    counters_prepare();
    struct recipe *recipe = malloc(sizeof *recipe);
    if (recipe && chosen && chosen[0]) {
        add_list(chosen, recipe);
    } else if (recipe) {
        add_defaults(recipe);
    }
    free(recipe);
    papi_forget();
    counters_cover_other_threads();
}

void event_set_yield_to_rivals(bool check_descriptors) {
    if (counters_used() && rival_is_noted(libraries_counter_rival(), check_descriptors)) {
        counters_close();
    }
}
