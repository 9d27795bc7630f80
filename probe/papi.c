#include "papi.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "apart.h"
#include "environment.h"
#include "kernel.h"
#include "papi_abi.h"
#include "symbols.h"
#include "text.h"

enum { MOST_NAMES = 64 };

// Shared with the copy.
static struct answers {
    const char *names;
    const char *obstacle;
    unsigned count;
    struct recipe recipes[MOST_NAMES];
} * answers;

static struct {
    void *(*open)(const char *name, int mode);
    void *(*symbol)(const void *library, const char *name);
} loader;

static struct {
    int (*num_components)(void);
    int (*disable_component)(int index);
    int (*library_init)(int version);
    int (*event_name_to_code)(const char *name, int *code);
    int (*event_code_to_name)(int code, char *name);
    int (*get_event_info)(int code, struct papi_event_info *info);
    int (*encode)(const char *name, int level, int system, struct pfm_encoding *encoding);
} papi;

static void *open_library(void) {
    const char *chosen = environment_value(PAPI_LIBRARY_VARIABLE);
    if (chosen && chosen[0]) {
        return loader.open(chosen, RTLD_LAZY);
    }
    const char *names = "libpapi.so libpapi.so.7.3 libpapi.so.7.2 libpapi.so.7.1 libpapi.so.7.0 libpapi.so.6.0 "
                        "libpapi.so.5.7 libpapi.so.5";
    void *handle = NULL;
    for (char name[32]; !handle && next_item(&names, " ", name, sizeof name);) {
        handle = loader.open(name, RTLD_LAZY);
    }
    return handle;
}

static bool find_functions(void *library) {
    const struct symbol_slot required[] = {
        {&papi.num_components, "PAPI_num_components"},
        {&papi.disable_component, "PAPI_disable_component"},
        {&papi.library_init, "PAPI_library_init"},
        {&papi.event_name_to_code, "PAPI_event_name_to_code"},
        {&papi.event_code_to_name, "PAPI_event_code_to_name"},
        {&papi.get_event_info, "PAPI_get_event_info"},
        {&papi.encode, "pfm_get_os_event_encoding"},
    };
    return symbols_fill(required, LENGTH(required), loader.symbol, library);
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

static const char *load(void) {
    const struct symbol_slot functions[] = {{&loader.open, "dlopen"}, {&loader.symbol, "dlsym"}};
    void *library = symbols_fill(functions, LENGTH(functions), symbol_near, libc.vsnprintf) ? open_library() : NULL;
    if (!library) {
        return environment_value(PAPI_LIBRARY_VARIABLE) ? PAPI_MISPLACED : PAPI_MISSING;
    }
    if (!find_functions(library) || !initialise()) {
        return PAPI_UNUSABLE;
    }
    // On a processor that it does not know, it refuses even the kernel's own events.
    return papi.event_name_to_code("perf::TASK-CLOCK", &(int){0}) == 0 ? NULL : PAPI_UNKNOWN_CPU;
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
    text_format(recipe->event.derivation, sizeof recipe->event.derivation, "%.23s", info->derived);
    text_format(recipe->event.postfix, sizeof recipe->event.postfix, "%.255s", info->postfix);
    for (unsigned i = 0; i < info->count; i++) {
        if (!encode((int)info->code[i], &recipe->terms[i])) {
            return false;
        }
    }
    return true;
}

static bool look_up(const char *name, struct recipe *recipe) {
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

static void look_all_up(void) {
    const char *obstacle = load();
    struct recipe *recipe = answers->recipes;
    for (const char *names = answers->names; !obstacle && recipe < answers->recipes + MOST_NAMES &&
                                             next_item(&names, "+|", recipe->event.name, sizeof recipe->event.name);) {
        if (look_up(recipe->event.name, recipe)) {
            recipe++;
        } else {
            *recipe = (struct recipe){0};
        }
    }
    answers->count = (unsigned)(recipe - answers->recipes);
    answers->obstacle = obstacle;
}

const char *papi_ask(const char *names) {
    if (!answers && (answers = kernel_map(sizeof *answers, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1))) {
        answers->names = names;
        answers->obstacle = PAPI_UNUSABLE;
        apart_run(look_all_up);
    }
    return answers ? answers->obstacle : PAPI_UNUSABLE;
}

bool papi_answer(const char *name, struct recipe *recipe) {
    for (unsigned i = 0; i < answers->count; i++) {
        if (same(answers->recipes[i].event.name, name)) {
            *recipe = answers->recipes[i];
            return true;
        }
    }
    return false;
}

void papi_forget(void) {
    if (answers) {
        KERNEL(munmap, answers, sizeof *answers);
    }
    answers = NULL;
}
