#include "papi.h"

#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "loader/symbols.h"
#include "papi_abi.h"

enum { MOST_NAMES = 64 };

// The names for papi_serve_if_asked to look up.
#define QUESTION_VARIABLE "COMMPROF_PAPI_QUESTION"

// Shared with the copy.
static struct answers {
    struct recipe recipes[MOST_NAMES];
    unsigned count;
    char obstacle[16]; // last, so that it stays if the rest is cut short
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

static void look_all_up(const char *names) {
    const char *obstacle = load();
    struct recipe *recipe = answers->recipes;
    while (!obstacle && recipe < answers->recipes + MOST_NAMES &&
           next_item(&names, "+|", recipe->event.name, sizeof recipe->event.name)) {
        if (look_up(recipe->event.name, recipe)) {
            recipe++;
        } else {
            *recipe = (struct recipe){0};
        }
    }
    answers->count = (unsigned)(recipe - answers->recipes);
    text_format(answers->obstacle, sizeof answers->obstacle, "%s", obstacle ? obstacle : "");
}

// Another thread may have held a lock of libc's as the copy was made.
static const struct itimerval patience = {.it_value.tv_sec = 5};

static void set_mask(uint64_t mask, uint64_t *before) {
    KERNEL(rt_sigprocmask, SIG_SETMASK, &mask, before, sizeof mask);
}

// With the other signals blocked, a fault kills the copy, whatever handler it inherited.
static void become_quiet_and_mortal(void) {
    const word default_action[4] = {0};
    KERNEL(rt_sigaction, SIGALRM, default_action, NULL, sizeof(uint64_t));
    KERNEL(rt_sigaction, SIGABRT, default_action, NULL, sizeof(uint64_t));
    KERNEL(setitimer, ITIMER_REAL, &patience, NULL);
    KERNEL(prctl, PR_SET_DUMPABLE, 0);
    for (int fd = 0; fd < 3; fd++) {
        file_close(fd);
    }
    set_mask(~((uint64_t)1 << (SIGALRM - 1)), NULL);
}

static bool make_room_for_answers(void) {
    answers = kernel_map(sizeof *answers, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1);
    if (answers) {
        text_format(answers->obstacle, sizeof answers->obstacle, PAPI_UNUSABLE);
    }
    return answers;
}

void papi_serve_if_asked(void) {
    const char *names = environment_value(QUESTION_VARIABLE);
    if (!names) {
        return;
    }
    long out = KERNEL(fcntl, STDOUT_FILENO, F_DUPFD, 3); // out of reach of whatever PAPI prints
    become_quiet_and_mortal();
    if (make_room_for_answers()) {
        look_all_up(names);
        KERNEL(write, out, answers, sizeof *answers);
    }
    KERNEL(exit_group, 0);
}

// Any program would do, as the probe ends it before it begins. The loader takes libraries that lie beside the site's
// PAPI, as its libpfm may. Before glibc 2.34, dlopen is in libdl.
static void start_over_without_environment(const char *names) {
    enum { ROOM = PATH_MAX + 64 };
    struct loaded_file probe;
    const char *library = environment_value(PAPI_LIBRARY_VARIABLE);
    char(*entries)[ROOM] = file_holding((word)papi_ask, &probe) ? calloc(4, ROOM) : NULL;
    if (!entries) {
        return;
    }
    text_format(entries[0], ROOM, QUESTION_VARIABLE "=%s", names);
    text_format(entries[1], ROOM, "LD_PRELOAD=%s:libdl.so.2", probe.path);
    char *environment[5] = {entries[0], entries[1]};
    if (library && library[0] == '/') {
        text_format(environment[2] = entries[2], ROOM, PAPI_LIBRARY_VARIABLE "=%s", library);
        text_format(environment[3] = entries[3], ROOM, "LD_LIBRARY_PATH=%.*s", (int)(file_name_of(library) - library),
                    library);
    }
    const char *arguments[] = {"sh", "-c", ":", NULL};
    KERNEL(execve, "/bin/sh", arguments, environment);
    free(entries);
}

// A copy's loader would search the job's LD_LIBRARY_PATH and the program's own run path, for PAPI and for all that it
// needs. The copy's child starts over, and not the copy itself, which would then signal its end to the program.
static void look_all_up_at_site(const char *names) {
    int ends[2] = {0}; // the standard input and output, as the copy has closed those
    long child = KERNEL(pipe2, ends, 0) == 0 ? KERNEL(clone, SIGCHLD) : -1;
    if (child == 0) {
        KERNEL(setitimer, ITIMER_REAL, &patience, NULL);
        start_over_without_environment(names);
        KERNEL(exit_group, 0);
    }
    if (child > 0) {
        file_close(ends[1]);
        long got = 0;
        for (long more = 1; more > 0; got += more) {
            more = file_take(ends[0], (char *)answers + got, sizeof *answers - (size_t)got);
        }
        KERNEL(wait4, child, NULL, 0, NULL);
    }
}

// Waits a few seconds at most for a copy of the process. Only shared memory carries anything back.
// The program sees no SIGCHLD, none of its handlers or fork handlers run, and its waits do not find the copy.
static void look_up_in_copy(void (*look_up_all)(const char *), const char *names) {
    uint64_t programs_mask = 0;
    set_mask(UINT64_MAX, &programs_mask);
    long copy = KERNEL(clone, 0); // a fork that signals nothing when it ends
    if (copy == 0) {
        become_quiet_and_mortal();
        look_up_all(names);
        KERNEL(exit_group, 0);
    }
    set_mask(programs_mask, NULL);
    while (copy > 0 && KERNEL(wait4, copy, NULL, __WCLONE, NULL) == -EINTR) {
    }
}

const char *papi_ask(const char *names) {
    const char *chosen = environment_value(EVENTS_VARIABLE);
    bool were_named = chosen && chosen[0];
    if (!were_named && (environment_value("APPTAINER_CONTAINER") || environment_value("SINGULARITY_CONTAINER"))) {
        return PAPI_MISSING; // the job chose the image, and so every library in it
    }
    if (!answers && make_room_for_answers()) {
        look_up_in_copy(were_named ? look_all_up : look_all_up_at_site, names);
    }
    if (!answers) {
        return PAPI_UNUSABLE;
    }
    return answers->obstacle[0] ? answers->obstacle : NULL;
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
