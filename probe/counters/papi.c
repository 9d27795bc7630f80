#include "papi.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>

#include "loader/symbols.h"
#include "papi_abi.h"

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

// Another thread may have held a lock of libc's as the copy was made.
enum { PATIENCE_SECONDS = 5 };

static void set_mask(uint64_t mask, uint64_t *before) {
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, before, sizeof mask);
}

// With the other signals blocked, a fault kills the copy, whatever handler it inherited.
static void become_quiet_and_mortal(void) {
    const word default_action[4] = {0};
    KERNEL(rt_sigaction, SIGALRM, default_action, NULL, sizeof(uint64_t));
    KERNEL(rt_sigaction, SIGABRT, default_action, NULL, sizeof(uint64_t));
    KERNEL(setitimer, ITIMER_REAL, &(struct itimerval){.it_value.tv_sec = PATIENCE_SECONDS}, NULL);
    KERNEL(prctl, PR_SET_DUMPABLE, 0);
    for (int fd = 0; fd < 3; fd++) {
        file_close(fd);
    }
    set_mask(~((uint64_t)1 << (SIGALRM - 1)), NULL);
}

// Waits a few seconds at most for a copy of the process. Only shared memory carries anything back.
// The program sees no SIGCHLD, none of its handlers or fork handlers run, and its waits do not find the copy.
static void look_all_up_in_copy(void) {
    uint64_t programs_mask = 0;
    set_mask(UINT64_MAX, &programs_mask);
    long copy = KERNEL(clone, 0); // a fork that signals nothing when it ends
    if (copy == 0) {
        become_quiet_and_mortal();
        look_all_up();
        KERNEL(exit_group, 0);
    }
    set_mask(programs_mask, NULL);
    while (copy > 0 && KERNEL(wait4, copy, NULL, __WCLONE, NULL) == -EINTR) {
    }
}

const char *papi_ask(const char *names) {
    if (!answers && (answers = kernel_map(sizeof *answers, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1))) {
        answers->names = names;
        answers->obstacle = PAPI_UNUSABLE;
        look_all_up_in_copy();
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
