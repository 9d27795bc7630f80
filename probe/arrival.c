// All that the probe does in a process that never loads MPI.
#include <unistd.h>

#include "containers/container.h"
#include "containers/leave.h"
#include "counters/papi.h"
#include "loader/find_libc.h"
#include "loader/patch.h"
#include "output/segment.h"
#include "redirect/lookups.h"
#include "redirect/redirect.h"
#include "redirect/static_mpi.h"

static enum { NO_LIBC, LIBC_FOUND, WATCHING, STANDING_ASIDE } stage;

// AddressSanitizer refuses to start unless it is the first library, to be sure of intercepting
// malloc. The probe exports nothing of libc's, so it may come first.
EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

static bool is_excluded(const char *name) {
    const char *patterns = environment_value(EXCLUDE_VARIABLE);
    for (char pattern[NAME_MAX + 1]; patterns && next_item(&patterns, ": ", pattern, sizeof pattern);) {
        if (text_matches(pattern, name)) {
            return true;
        }
    }
    return false;
}

// Exclusion is the remedy for any trouble, so the program is started again without the probe, before any of it has run.
// A script goes by its own name too, and its interpreter need not be started again.
static bool leave_if_excluded(void) {
    const char *file = (const char *)libc.getauxval(AT_EXECFN);
    bool by_name = is_excluded(program_name());
    if (!by_name && !(file && is_excluded(file_name_of(file)))) {
        return false;
    }
    segment_mark(SUFFIX_EXCLUDED);
    char **arguments = leave_environment() && by_name ? program_arguments() : NULL;
    if (arguments) {
        leave_by_restarting(arguments, *libc.environment);
    }
    return true;
}

// A batch script that was running when the site switched profiling off still hands the probe on.
static bool leave_if_switched_off(void) {
    const char *path = environment_value(OFF_FILE_VARIABLE);
    if (!path || !file_allows(path, F_OK)) {
        return false;
    }
    segment_mark(SUFFIX_STOPPED);
    leave_environment();
    return true;
}

static void on_announcement(void);
static void (*programs_gmon_start)(void);

// A program that is built for gprof has its own, which comes first. Libraries that it loads later get ours.
static bool take_over_announcements(const struct loaded_file *file, UNUSED void *state) {
    programs_gmon_start = (void (*)(void))patch_definition(file, "__gmon_start__", (word)on_announcement);
    return programs_gmon_start;
}

static bool begin_watching(void) {
    bool is_wanted = segment_find_directory() || environment_value(LIST_VARIABLE);
    container_note_arrival();
    if (leave_if_switched_off() || leave_if_excluded()) {
        return false;
    }
    container_prepare();
    if (!is_wanted || same(program_name(), CALIBRATOR_NAME)) {
        return false;
    }
    if (static_mpi_is_linked_in()) {
        segment_mark_program(SUFFIX_STATIC);
    }
    if (libc.is_glibc) {
        files_visit(take_over_announcements, NULL);
    } else {
        lookups_watch();
    }
    return true;
}

static void look_around(word in_loader) {
    if (stage == NO_LIBC && libc_find(in_loader)) {
        stage = LIBC_FOUND;
    }
    if (stage == LIBC_FOUND && *libc.environment) {
        stage = begin_watching() ? WATCHING : STANDING_ASIDE;
        papi_serve_if_asked();
    }
    if (stage == WATCHING) {
        redirect_new_files();
    }
}

// glibc gives every library an _init that calls this function if there is one, for gprof's sake. That is the very
// moment that the probe needs: all the new files are relocated, and none has run. No dlopen has to be wrapped.
static void on_announcement(void) {
    const word *frame_of_init = __builtin_dwarf_cfa();
    look_around(without_signature(frame_of_init[1])); // where _init returns to
    if (programs_gmon_start) {
        programs_gmon_start();
    }
}

EXPORT void __gmon_start__(void) __attribute__((alias("on_announcement")));

__attribute__((constructor)) static void on_load(void) { look_around((word)__builtin_return_address(0)); }
