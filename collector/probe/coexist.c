#include "coexist.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "forward.h"
#include "segment.h"
#include "symbols.h"

// AddressSanitizer refuses to start unless it is the first library, to be sure of intercepting
// malloc. The probe defines nothing of libc's, so it may come first.
EXPORT const char *__asan_default_options(void) { return "verify_asan_link_order=0"; }

// Copies the next item of a list separated by colons or spaces, and moves past it. Returns false at the end.
static bool next_item(const char **list, char *item, size_t size) {
    *list += strspn(*list, ": ");
    size_t length = strcspn(*list, ": ");
    snprintf(item, size, "%.*s", (int)length, *list);
    *list += length;
    return length > 0;
}

static bool any_matches(const char *patterns, const char *name) {
    for (char pattern[NAME_MAX + 1]; next_item(&patterns, pattern, sizeof pattern);) {
        if (fnmatch(pattern, name, 0) == 0) {
            return true;
        }
    }
    return false;
}

void coexist_check_precedence(const char *names) {
    for (char name[64]; next_item(&names, name, sizeof name);) {
        if (symbol_is_shadowed(name)) {
            segment_mark(SUFFIX_BYPASSED);
            return;
        }
    }
}

// Takes the probe out of LD_PRELOAD. Returns false if it was not there.
static bool remove_from_preload(void) {
    const char *preload = getenv("LD_PRELOAD");
    char *rest = preload ? calloc(1, strlen(preload) + 2) : NULL;
    if (!rest) {
        return false;
    }
    bool removed = false;
    size_t kept = 0;
    for (char path[PATH_MAX]; next_item(&preload, path, sizeof path);) {
        if (strcmp(basename(path), "libcommprof.so") == 0) {
            removed = true;
        } else {
            kept += (size_t)snprintf(rest + kept, strlen(path) + 2, "%s%s", kept ? ":" : "", path);
        }
    }
    removed = removed && (kept ? setenv("LD_PRELOAD", rest, 1) : unsetenv("LD_PRELOAD")) == 0;
    free(rest);
    return removed;
}

// A program that tests a weak MPI symbol sees the probe's, and a loaded library cannot take its
// symbols back. So a program on the exclusion list is started again without it.
static void leave_excluded_program(char **arguments) {
    const char *patterns = getenv(EXCLUDE_VARIABLE);
    if (!patterns || !any_matches(patterns, program_invocation_short_name)) {
        return;
    }
    char path[PATH_MAX] = {0};
    if (readlink("/proc/self/exe", path, sizeof path - 1) > 0 && remove_from_preload()) {
        segment_mark(SUFFIX_EXCLUDED);
        execv(path, arguments);
    }
}

// All that the probe does in a process that never starts MPI. A tool that takes MPI_Init keeps
// the probe from ever starting, so that must be noticed here.
__attribute__((constructor)) static void on_load(int count, char **arguments) {
    (void)count;
    leave_excluded_program(arguments);
    routes_prepare();
    coexist_check_precedence("MPI_Init MPI_Init_thread");
}
