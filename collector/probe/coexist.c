#include "coexist.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "container.h"
#include "forward.h"
#include "leave.h"
#include "segment.h"
#include "symbols.h"
#include "text.h"

// AddressSanitizer refuses to start unless it is the first library, to be sure of intercepting
// malloc. The probe defines nothing of libc's, so it may come first.
EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

static bool any_matches(const char *patterns, const char *name) {
    for (char pattern[NAME_MAX + 1]; next_item(&patterns, ": ", pattern, sizeof pattern);) {
        if (fnmatch(pattern, name, 0) == 0) {
            return true;
        }
    }
    return false;
}

void coexist_check_precedence(const char *names) {
    for (char name[64]; next_item(&names, ": ", name, sizeof name);) {
        if (symbol_is_shadowed(name)) {
            segment_mark(SUFFIX_BYPASSED);
            return;
        }
    }
}

// A program that tests a weak MPI symbol sees the probe's, and a loaded library cannot take its
// symbols back. So a program on the exclusion list is started again without it. A script's interpreter need not be.
static void leave_excluded_program(char **arguments) {
    const char *patterns = getenv(EXCLUDE_VARIABLE);
    const char *file = (const char *)getauxval(AT_EXECFN);
    bool by_name = patterns && any_matches(patterns, program_invocation_short_name);
    if (by_name || (patterns && file && any_matches(patterns, basename(file)))) {
        segment_mark(SUFFIX_EXCLUDED);
        if (leave_environment() && by_name) {
            leave_by_restarting(arguments);
        }
    }
}

// A batch script that was running when the site switched profiling off still hands the probe on.
static void leave_if_switched_off(void) {
    const char *path = getenv(OFF_FILE_VARIABLE);
    if (path && access(path, F_OK) == 0) {
        segment_mark(SUFFIX_STOPPED);
        leave_environment();
    }
}

// All that the probe does in a process that never starts MPI. A tool that takes MPI_Init keeps
// the probe from ever starting, so that must be noticed here.
__attribute__((constructor)) static void on_load(int count, char **arguments) {
    int saved = errno;
    leave_if_switched_off();
    leave_excluded_program(arguments);
    container_prepare(count, arguments);
    routes_prepare();
    coexist_check_precedence("MPI_Init MPI_Init_thread");
    errno = saved;
}
