#include "papi.h"

#include <stdio.h>
#include <stdlib.h>

#include "papi_abi.h"
#include "symbols.h"
#include "text.h"

static void *library;
static const char *obstacle;

static struct {
    int (*num_components)(void);
    int (*disable_component)(int index);
    int (*library_init)(int version);
    int (*event_name_to_code)(const char *name, int *code);
    int (*event_code_to_name)(int code, char *name);
    int (*get_event_info)(int code, struct papi_event_info *info);
    void (*shutdown)(void);
    int (*encode)(const char *name, int level, int system, struct pfm_encoding *encoding);
} papi;

static void *open_library(void) {
    const char *chosen = getenv(PAPI_LIBRARY_VARIABLE);
    if (chosen && chosen[0]) {
        return library_load(chosen);
    }
    const char *names = "libpapi.so libpapi.so.7.3 libpapi.so.7.2 libpapi.so.7.1 libpapi.so.7.0 libpapi.so.6.0 "
                        "libpapi.so.5.7 libpapi.so.5";
    void *handle = NULL;
    for (char name[32]; !handle && next_item(&names, " ", name, sizeof name);) {
        handle = library_load(name);
    }
    return handle;
}

static bool find_functions(void) {
    const struct symbol_slot required[] = {
        {&papi.num_components, "PAPI_num_components"},
        {&papi.disable_component, "PAPI_disable_component"},
        {&papi.library_init, "PAPI_library_init"},
        {&papi.event_name_to_code, "PAPI_event_name_to_code"},
        {&papi.event_code_to_name, "PAPI_event_code_to_name"},
        {&papi.get_event_info, "PAPI_get_event_info"},
        {&papi.shutdown, "PAPI_shutdown"},
        {&papi.encode, "pfm_get_os_event_encoding"},
    };
    void *function = library_symbol(library, "PAPI_library_init");
    return function && symbols_fill(required, LENGTH(required), function);
}

// It accepts only its own version, and has no way to ask for that. Only releases whose layout is known are tried.
static bool initialise(void) {
    // All but the processor's. Those for GPUs start the drivers, and crash where these are absent.
    for (int component = 1; component < papi.num_components(); component++) {
        papi.disable_component(component);
    }
    for (int major = 7; major >= 5; major--) {
        for (int minor = 0; minor < 10; minor++) {
            int version = major << 24 | minor << 16;
            int answer = papi.library_init(version);
            if (answer != PAPI_WRONG_VERSION) {
                return answer == version;
            }
        }
    }
    return false;
}

const char *papi_load(void) {
    if (library || obstacle) {
        return obstacle;
    }
    int code = 0;
    if (!(library = open_library())) {
        obstacle = getenv(PAPI_LIBRARY_VARIABLE) ? PAPI_MISPLACED : PAPI_MISSING;
    } else if (!find_functions() || !initialise()) {
        obstacle = PAPI_UNUSABLE;
        papi.shutdown = NULL;
    } else if (papi.event_name_to_code("perf::TASK-CLOCK", &code) != 0) {
        obstacle = PAPI_UNKNOWN_CPU; // it then refuses even the kernel's own events
    }
    return obstacle;
}

static bool encode(int code, struct perf_event_attr *attributes) {
    char name[PAPI_NAME_SIZE] = "";
    *attributes = (struct perf_event_attr){.size = sizeof *attributes};
    struct pfm_encoding encoding = {.attributes = attributes, .size = sizeof encoding};
    return papi.event_code_to_name(code, name) == 0 &&
           papi.encode(name, PFM_USER_LEVEL, PFM_FOR_PERF_EVENT, &encoding) == 0;
}

static bool take_terms(const struct papi_event_info *info, struct recipe *recipe) {
    if (info->count > LENGTH(info->code)) {
        return false;
    }
    recipe->event.terms = info->count;
    snprintf(recipe->event.derivation, sizeof recipe->event.derivation, "%.23s", info->derived);
    snprintf(recipe->event.postfix, sizeof recipe->event.postfix, "%.255s", info->postfix);
    for (unsigned i = 0; i < info->count; i++) {
        if (!encode((int)info->code[i], &recipe->terms[i])) {
            return false;
        }
    }
    return true;
}

bool papi_look_up(const char *name, struct recipe *recipe) {
    enum { ROOM_FOR_ANY_RELEASE = 1 << 17 };
    int code = 0;
    struct papi_event_info *info = calloc(1, ROOM_FOR_ANY_RELEASE);
    bool found = info && papi.event_name_to_code(name, &code) == 0 && papi.get_event_info(code, info) == 0;
    if (found && info->count > 0) {
        found = take_terms(info, recipe);
    } else if (found) {
        // A native event, or a preset that this processor lacks, which libpfm will refuse.
        recipe->event.terms = 1;
        found = encode(code, &recipe->terms[0]);
    }
    free(info);
    return found;
}

void papi_unload(void) {
    if (library) {
        if (papi.shutdown) {
            papi.shutdown();
        }
        library_unload(library);
    }
    library = NULL;
}
